import type { Parameter } from './parameter.ts';
import type { Facet, Reading } from './reading.ts';
import { type Comparison, compares, type Span } from './values/span.ts';

export interface TextCondition {
  /** `leads`: the resource's value is the start of `text`. */
  readonly kind: 'equals' | 'starts' | 'contains' | 'leads';
  readonly facet: Facet<string>;
  readonly text: string;
}

export interface RangeCondition extends Comparison {
  readonly kind: 'range';
  readonly facet: Facet<Span>;
}

/** Its components hold together, on one repeat. */
interface CompositeCondition {
  readonly kind: 'composite';
  readonly facet: Facet<Reading>;
  readonly components: readonly Condition[];
}

/** One value of the criteria. It holds if any of the facet's values fits. */
export type Condition = TextCondition | RangeCondition | CompositeCondition;

/** One `name=value,value` of the criteria. */
export interface Clause {
  /** As it was written. */
  readonly part: string;
  readonly parameter: Parameter;
  readonly alternatives: readonly Condition[];
  /** The clause holds if none of its alternatives does. */
  readonly isNegated: boolean;
}

export const equals = (facet: Facet<string>, text: string): TextCondition => ({ kind: 'equals', facet, text });

const holds = (condition: Condition, reading: Reading): boolean => {
  switch (condition.kind) {
    case 'equals':
      return reading.get(condition.facet).includes(condition.text);
    case 'starts':
      return reading.get(condition.facet).some((value) => value.startsWith(condition.text));
    case 'contains':
      return reading.get(condition.facet).some((value) => value.includes(condition.text));
    case 'leads':
      return reading.get(condition.facet).some((value) => condition.text.startsWith(value));
    case 'range':
      return reading.get(condition.facet).some((span) => compares(span, condition));
    case 'composite':
      return reading.get(condition.facet).some((repeat) => condition.components.every((each) => holds(each, repeat)));
  }
};

export const satisfies = (reading: Reading, { alternatives, isNegated }: Clause): boolean =>
  alternatives.some((condition) => holds(condition, reading)) !== isNegated;

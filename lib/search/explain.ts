import type { JsonObject } from '../fhir/json.ts';
import { type Clause, satisfies } from './condition.ts';
import { type Criteria, coversType } from './criteria.ts';
import type { Path } from './definitions.ts';
import { Reading, textOf } from './reading.ts';

/**
 * Why one part of the criteria holds, or does not.
 *
 * @example
 * for (const { part, matches, reason } of explanation.reasons) if (!matches) console.log(`${part}: ${reason}`);
 */
export interface Reason {
  /** The resource type or one parameter, as the criteria have it. */
  readonly part: string;
  readonly matches: boolean;
  /** Quotes nothing from the resource. */
  readonly reason: string;
  /** The elements that were searched, if asked for. They are patient data. */
  readonly found?: readonly unknown[];
}

/**
 * What `explain` gives: whether the whole criteria match, and a reason for each part.
 *
 * @example
 * const { matches, reasons } = explain(criteria, resource);
 */
export interface Explanation {
  readonly matches: boolean;
  readonly reasons: readonly Reason[];
}

const placeOf = (resourceType: string, { steps, target, type }: Path): string => {
  const along = steps.map((step) => {
    if (typeof step === 'string') return `.${step}`;
    return typeof step === 'number' ? `[${step}]` : `.where(${step[0]}='${step[1]}')`;
  });
  return `${resourceType}${type === 'deceased' ? '.deceased[x]' : along.join('')}${target ? ` (a ${target})` : ''}`;
};

const verdict = ({ part, isNegated }: Clause, holds: boolean, count: number, place: string): string => {
  const fits = holds !== isNegated;
  if (/^[^=]*missing=/.test(part)) return `there is ${fits ? 'a' : 'no'} value at ${place}`;
  if (!count) return `there is no value at ${place}`;
  if (count > 1)
    return `${fits ? 'one' : 'none'} of the ${count} values at ${place} ${isNegated ? 'is excluded' : 'fits'}`;
  if (isNegated) return `the value at ${place} is ${fits ? '' : 'not '}excluded`;
  return `the value at ${place} ${fits ? 'fits' : 'does not fit'}`;
};

const isInOtherUnit = ({ parameter, alternatives }: Clause, reading: Reading): boolean =>
  parameter.definition.type === 'quantity' &&
  alternatives.every((each) => each.kind === 'range' && !reading.get(each.facet).length);

/**
 * Says of each part of the criteria whether the resource satisfies it, and why.
 *
 * @example
 * explain(parseCriteria('Patient?gender=female'), { resourceType: 'Patient' }).reasons[1]?.reason;
 * // 'there is no value at Patient.gender'
 */
export const explain = (criteria: Criteria, resource: object, { showValues = false } = {}): Explanation => {
  const resourceType = textOf((resource as JsonObject).resourceType) ?? 'missing';
  const isCovered = coversType(criteria, resourceType);
  const [head = ''] = criteria.text.split('?', 1);
  const reasons: Reason[] = [{ part: head, matches: isCovered, reason: `the resource's type is ${resourceType}` }];
  const reading = new Reading(resource as JsonObject);
  for (const clause of isCovered ? criteria.clauses : []) {
    const { paths, definition } = clause.parameter;
    const found = reading.collect<unknown>(paths, (element, elements) => elements.push(element));
    const declared = 'expression' in definition ? definition.expression : undefined;
    const place = declared ?? paths.map((path) => placeOf(resourceType, path)).join(' or ');
    const holds = satisfies(reading, clause);
    const reason =
      found.length && isInOtherUnit(clause, reading)
        ? `nothing at ${place} is a number in this unit, or in one that converts to it`
        : verdict(clause, holds, found.length, place);
    const showsPart = showValues && !found.includes(resource);
    reasons.push({ part: clause.part, matches: holds, reason, ...(showsPart && { found }) });
  }
  return { matches: reasons.every((reason) => reason.matches), reasons };
};

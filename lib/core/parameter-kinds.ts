// What an entry of the tables in parameters.ts can say.
import { z } from 'zod';

export interface Parameter {
  /** @default its key, with a capital */
  readonly name?: string;
  readonly description: string;
  /** CloudFormation's. @default `Number` where there is a `min`, else `String` */
  readonly type?: string;
  /** Without one, each deployment must give a value. */
  readonly default?: string | number;
  readonly min?: number;
  readonly max?: number;
  /** The only values that are allowed. */
  readonly values?: readonly (string | number)[];
  readonly maxLength?: number;
  readonly pattern?: string;
  /** What `pattern` allows, in words that complete "must be". */
  readonly expected?: string;
}

export interface SettingParameter extends Parameter {
  /** How a function parses the value from its environment. */
  readonly schema: z.ZodType;
  /** Functions by name, or a kind of them, such as `every route`. The stack's types refuse an unknown one. */
  readonly readBy: readonly string[];
}

export type ParameterGroup<Entry = Parameter> = Readonly<Record<string, Entry>>;

export const text = z.string();
export const url = z.url();
const positive = z.coerce.number().positive();
// CloudFormation cannot hold a parameter to whole numbers.
export const count = positive.transform(Math.ceil);
export const list = text.transform((value) => value.split(/[\s,]+/).filter(Boolean));

type Bounds = Readonly<Record<'default' | 'min' | 'max', number>>;

export const wholeNumber = (bounds: Bounds) => ({ ...bounds, schema: count.default(bounds.default) });

export const fractionalNumber = (bounds: Bounds) => ({ ...bounds, schema: positive.default(bounds.default) });

/** The first value is the default. */
export const choice = <const Value extends string>(first: Value, ...others: Value[]) => {
  const values = [first, ...others];
  return { default: first, values, schema: z.literal(values).default(first as z.util.NoUndefined<Value>) };
};

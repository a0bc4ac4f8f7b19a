/**
 * An Avro schema in its JSON form.
 *
 * @example
 * const schema = { type: 'array', items: 'string' } as const satisfies AvroSchema;
 */
export type AvroSchema =
  string | readonly AvroSchema[] | { readonly type: AvroSchema; readonly [more: string]: unknown };

type Direction = 'read' | 'written';

interface Primitives {
  null: null;
  boolean: boolean;
  int: number;
  long: number;
  float: number;
  double: number;
  bytes: Buffer;
  string: string;
}

interface Field {
  readonly name: string;
  readonly type: unknown;
}

type Values<Fields extends Field, Way extends Direction> = {
  [Each in Fields as Each['name']]: AvroValue<Each['type'], Way>;
};

/** A writer may leave out a field that has a default. */
type RecordOf<Fields extends Field, Way extends Direction> = Way extends 'read'
  ? Values<Fields, Way>
  : Values<Exclude<Fields, { default: unknown }>, Way> & Partial<Values<Extract<Fields, { default: unknown }>, Way>>;

/**
 * The values of a schema that is written as a literal. A type that is referred to by name is `unknown`.
 *
 * @example
 * type Names = AvroValue<{ type: 'array'; items: 'string' }>; // A list of strings.
 */
export type AvroValue<Schema, Way extends Direction = 'read'> = AvroSchema extends Schema
  ? unknown
  : Schema extends keyof Primitives
    ? Primitives[Schema]
    : Schema extends readonly (infer Branch)[]
      ? AvroValue<Branch, Way>
      : Schema extends { type: 'record'; fields: readonly (infer Fields extends Field)[] }
        ? RecordOf<Fields, Way>
        : Schema extends { type: 'enum'; symbols: readonly (infer Name)[] }
          ? Name
          : Schema extends { type: 'array'; items: infer Item }
            ? AvroValue<Item, Way>[]
            : Schema extends { type: 'map'; values: infer Item }
              ? Record<string, AvroValue<Item, Way>>
              : Schema extends { type: 'fixed' }
                ? Buffer
                : Schema extends { type: infer Inner }
                  ? AvroValue<Inner, Way>
                  : unknown;

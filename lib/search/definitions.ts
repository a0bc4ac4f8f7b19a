import generated from './parameters.generated.json' with { type: 'json' };

export type ValueType = 'token' | 'string' | 'reference' | 'uri' | 'date' | 'number' | 'quantity';

/** A property, a position in a list, or a filter that keeps elements whose property has a value. */
export type Step = string | number | readonly [property: string, value: string];

/** One place where a parameter's values lie, with any choice of type already resolved to its JSON name. */
export interface Path {
  readonly steps: readonly Step[];
  /** The FHIR data type found there. */
  readonly type: string;
  /** The code systems that a plain `code` belongs to by its binding. */
  readonly systems?: readonly string[];
  /** Only references to this type count. */
  readonly target?: string;
  /** In a composite's component: starts at the resource, not at the repeat. */
  readonly fromRoot?: boolean;
}

export interface ValueDefinition {
  readonly type: ValueType;
  readonly paths: readonly Path[];
  /** For a parameter that the configuration declares: how explanations name its paths. */
  readonly expression?: string;
}

/**
 * What `compileSearchParameters` gives: definitions by resource type and name. It is plain JSON.
 *
 * @example
 * const searchParameters: CustomParameters = compileSearchParameters(config.searchParameters);
 */
export type CustomParameters = Readonly<Record<string, Readonly<Record<string, ValueDefinition>>>>;

export type Definition =
  | ValueDefinition
  | { readonly type: 'composite'; readonly paths: readonly Path[]; readonly components: readonly ValueDefinition[] }
  | { readonly type: 'unsupported'; readonly reason: string };

export interface Definitions {
  readonly source: string;
  /** The parameters of every resource type. */
  readonly common: Readonly<Record<string, Definition>>;
  readonly resources: Readonly<Record<string, Readonly<Record<string, Definition>>>>;
}

const { common, resources } = generated as unknown as Definitions;

export const resourceTypes: ReadonlySet<string> = new Set(Object.keys(resources));

export const definitionsOf = (resourceType: string): ReadonlyMap<string, Definition> =>
  new Map(Object.entries({ ...common, ...resources[resourceType] }));

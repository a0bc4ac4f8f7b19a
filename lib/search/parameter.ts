import { type CustomParameters, type Definition, definitionsOf, type Path } from './definitions.ts';
import type { Facet, ReadElement } from './reading.ts';

/** A search parameter of one resource type, or a component of one, with the facets made for it so far. */
export class Parameter {
  readonly name: string;
  readonly definition: Definition;
  readonly paths: readonly Path[];
  readonly components: readonly Parameter[];
  readonly #facets = new Map<string, Facet<unknown>>();

  constructor(name: string, definition: Definition) {
    this.name = name;
    this.definition = definition;
    this.paths = 'paths' in definition ? definition.paths : [];
    this.components = 'components' in definition ? definition.components.map((each) => new Parameter(name, each)) : [];
  }

  /** `key` must tell apart every way of reading, since the first `read` given for it is kept. */
  facet<Value>(key: string, read: ReadElement<Value>): Facet<Value> {
    let facet = this.#facets.get(key);
    if (!facet) {
      facet = (reading) => reading.collect(this.paths, read);
      this.#facets.set(key, facet);
    }
    return facet as Facet<Value>;
  }

  holdsOnly(...types: string[]): boolean {
    return this.paths.every(({ type }) => types.includes(type));
  }
}

type Parameters = ReadonlyMap<string, Parameter>;

const toParameters = (definitions: Iterable<[string, Definition]>): Parameters =>
  new Map([...definitions].map(([name, definition]) => [name, new Parameter(name, definition)]));

// Criteria must share a Parameter to share its facets, and with them the branches of the index.
const standard = new Map<string, Parameters>();
const extended = new WeakMap<object, Parameters>();

export const parametersOf = (resourceType: string, custom?: CustomParameters): Parameters => {
  const ofR4 = standard.get(resourceType) ?? toParameters(definitionsOf(resourceType));
  standard.set(resourceType, ofR4);
  const declared = custom?.[resourceType];
  if (!declared) return ofR4;
  const all = extended.get(declared) ?? new Map([...ofR4, ...toParameters(Object.entries(declared))]);
  extended.set(declared, all);
  return all;
};

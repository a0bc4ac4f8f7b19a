// `node scripts/search-parameters/generate.ts` compiles R4's elements and search parameters, so that no specification is loaded at
// run time. It fails on any parameter that it can neither compile nor find in UNSUPPORTED.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { SearchParameter } from 'fhir/r4.d.ts';
import { packageRoot } from '../../lib/core/paths.ts';
import type { Definition, Definitions, ValueType } from '../../lib/search/definitions.ts';
import type { Place } from '../../lib/search/expression.ts';
import { elements, resourceTypes } from './elements.ts';
import { PACKAGE, readBundle } from './specification.ts';

const UNSUPPORTED: Readonly<Record<string, string>> = {
  _text: 'R4 leaves the rules of full-text search to each server',
  _content: 'R4 leaves the rules of full-text search to each server',
  _query: 'it names a query that a server defines',
  phonetic: 'R4 leaves the phonetic algorithm to each server',
  near: 'R4 leaves the meaning of "near" to each server',
};

const write = (name: string, text: string) =>
  writeFileSync(join(packageRoot, `lib/search/${name}.generated.json`), `${text}\n`);

// A line for each type keeps a diff readable.
write('elements', JSON.stringify(elements).replace(/"[A-Z]\w+":\{/g, '\n$&'));
// Imported only now, since it reads the file above.
const { branchesOf, definitionOf, startAt, toPath, walk } = await import('../../lib/search/expression.ts');

const parameters = readBundle('searchParams', 'SearchParameter');

/** Where `expression` leads from `start`, leaving out its branches for other resource types. */
const resolve = (expression: string, start: Place, resourceType: string): Place[] =>
  branchesOf(expression).flatMap(([first = '', ...rest]) => {
    if (first === '%resource') return walk({ ...startAt(resourceType), fromRoot: true }, rest);
    if (first === resourceType) return walk(start, rest);
    return resourceTypes.includes(first) ? [] : walk(start, [first, ...rest]);
  });

const compileComponents = ({ id, component = [] }: SearchParameter, repeat: Place, base: string) => {
  const expressions = component.map(({ expression }) => expression);
  // R4 gives each of these two components the other's expression.
  if (id === 'DocumentReference-relationship') expressions.reverse();
  return component.map(({ definition }, position) => {
    const parameter = parameters.find(({ url }) => url === definition);
    if (!parameter) throw new Error(`${id} refers to the unknown ${definition}`);
    return definitionOf(
      parameter.type as ValueType,
      resolve(`${expressions[position]}`, startAt(repeat.definedAt), base),
    );
  });
};

const compile = (parameter: SearchParameter, base: string): Definition => {
  const { id, code, type, expression = '' } = parameter;
  const reason = UNSUPPORTED[code];
  if (reason) return { type: 'unsupported', reason };
  // The one expression that computes its value: `lib/search/values/token.ts` does so for this type.
  if (id === 'Patient-deceased') return { type: 'token', paths: [{ steps: [], type: 'deceased' }] };
  const places = resolve(expression, startAt(base), base);
  if (type !== 'composite') return definitionOf(type as ValueType, places);
  if (!places[0]) throw new Error(`${id} finds nothing in ${base}`);
  return { type, paths: places.map(toPath), components: compileComponents(parameter, places[0], base) };
};

const compileAll = (base: string): Record<string, Definition> =>
  Object.fromEntries(
    parameters
      .filter((parameter) => (parameter.base as string[]).includes(base))
      .map((parameter) => [parameter.code, compile(parameter, base)]),
  );

const definitions: Definitions = {
  source: `${parameters.length} search parameters of HL7 FHIR R4, compiled from ${PACKAGE} (CC0-1.0, HL7 International)`,
  common: { ...compileAll('Resource'), ...compileAll('DomainResource') },
  resources: Object.fromEntries(resourceTypes.map((type) => [type, compileAll(type)])),
};
write('parameters', JSON.stringify(definitions).replace(/"(?:common|[A-Z]\w+)":\{/g, '\n$&'));
console.log(definitions.source);

// `node scripts/search-parameters/generate.ts` compiles R4's search parameters, so that no specification is loaded at
// run time. It fails on any parameter that it can neither compile nor find in UNSUPPORTED.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { SearchParameter } from 'fhir/r4.d.ts';
import { packageRoot } from '../../lib/core/paths.ts';
import type { Definition, Definitions, Path, ValueDefinition, ValueType } from '../../lib/search/definitions.ts';
import { type Place, resolve, resourceTypes, startAt } from './expressions.ts';
import { PACKAGE, readBundle } from './specification.ts';

const UNSUPPORTED: Readonly<Record<string, string>> = {
  _text: 'R4 leaves the rules of full-text search to each server',
  _content: 'R4 leaves the rules of full-text search to each server',
  _query: 'it names a query that a server defines',
  phonetic: 'R4 leaves the phonetic algorithm to each server',
  near: 'R4 leaves the meaning of "near" to each server',
};

/** The data types that each kind of parameter searches. A choice's other types hold no value for it. */
const SEARCHED: Readonly<Record<ValueType, readonly string[]>> = {
  token: ['CodeableConcept', 'Coding', 'Identifier', 'ContactPoint', 'code', 'boolean', 'id', 'string', 'uri'],
  string: ['string', 'markdown', 'HumanName', 'Address'],
  reference: ['Reference', 'canonical', 'uri', 'Resource'],
  uri: ['uri', 'url', 'canonical'],
  date: ['date', 'dateTime', 'instant', 'Period', 'Timing'],
  number: ['decimal', 'integer', 'Range'],
  quantity: ['Quantity', 'Age', 'Duration', 'Money', 'Range', 'SampledData'],
};

const parameters = readBundle('searchParams', 'SearchParameter');
const toPath = ({ definedAt: _, ...path }: Place): Path => path;

const compileValue = ({ id, type }: SearchParameter, places: Place[]): ValueDefinition => {
  const paths = places.filter((place) => SEARCHED[type as ValueType].includes(place.type)).map(toPath);
  if (!paths.length) throw new Error(`${id} finds no ${type} among ${places.map((place) => place.type)}`);
  return { type: type as ValueType, paths };
};

const compileComponents = ({ id, component = [] }: SearchParameter, repeat: Place, base: string) => {
  const expressions = component.map(({ expression }) => expression);
  // R4 gives each of these two components the other's expression.
  if (id === 'DocumentReference-relationship') expressions.reverse();
  return component.map(({ definition }, position) => {
    const parameter = parameters.find(({ url }) => url === definition);
    if (!parameter) throw new Error(`${id} refers to the unknown ${definition}`);
    return compileValue(parameter, resolve(`${expressions[position]}`, startAt(repeat.definedAt), base));
  });
};

const compile = (parameter: SearchParameter, base: string): Definition => {
  const { id, code, type, expression = '' } = parameter;
  const reason = UNSUPPORTED[code];
  if (reason) return { type: 'unsupported', reason };
  // The one expression that computes its value: `lib/search/values/token.ts` does so for this type.
  if (id === 'Patient-deceased') return { type: 'token', paths: [{ steps: [], type: 'deceased' }] };
  const places = resolve(expression, startAt(base), base);
  if (type !== 'composite') return compileValue(parameter, places);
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
// A line for each resource type keeps a diff readable.
const text = JSON.stringify(definitions).replace(/"(?:common|[A-Z]\w+)":\{/g, '\n$&');
writeFileSync(join(packageRoot, 'lib/search/parameters.generated.json'), `${text}\n`);
console.log(definitions.source);

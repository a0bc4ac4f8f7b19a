// Resolves the small part of FHIRPath that search parameters use, against R4's elements. R4's own parameters are
// resolved ahead of time, and a configuration's when it is loaded, so no function holds the table of elements.
import type { Path, Step, ValueDefinition, ValueType } from './definitions.ts';
import generated from './elements.generated.json' with { type: 'json' };
import { suggestion } from './suggestion.ts';
import { refuse } from './syntax.ts';

/**
 * By data type, resource type or path of a nested part: the types of each element, between spaces. A choice's name
 * ends in `[x]`. After the type `code` come the code systems of its binding.
 */
export type Elements = Readonly<Record<string, Readonly<Record<string, string>>>>;

/** A path, and the name under which its children are defined. */
export interface Place extends Path {
  readonly definedAt: string;
}

/** The data types that each kind of parameter searches. A choice's other types hold no value for it. */
export const SEARCHED: Readonly<Record<ValueType, readonly string[]>> = {
  token: ['CodeableConcept', 'Coding', 'Identifier', 'ContactPoint', 'code', 'boolean', 'id', 'string', 'uri'],
  string: ['string', 'markdown', 'HumanName', 'Address'],
  reference: ['Reference', 'canonical', 'uri', 'Resource'],
  uri: ['uri', 'url', 'canonical'],
  date: ['date', 'dateTime', 'instant', 'Period', 'Timing'],
  number: ['decimal', 'integer', 'positiveInt', 'unsignedInt', 'Range'],
  quantity: ['Quantity', 'Age', 'Duration', 'Money', 'Range', 'SampledData'],
};

const elements = generated as Elements;

/** Each choice on the way multiplies the places, and an extension's value has fifty types. */
const MAX_PLACES = 1000;

export const startAt = (type: string): Place => ({ steps: [], type, definedAt: type });

const capitalised = (name: string) => name.charAt(0).toUpperCase() + name.slice(1);

/** JSON keeps the extensions of a plain value, such as `birthDate`, beside it under `_birthDate`. */
const stepsToChildren = ({ steps, type }: Place): readonly Step[] => {
  const last = steps.findLastIndex((step) => typeof step === 'string');
  return /^[a-z]/.test(type) ? steps.with(last, `_${steps[last]}`) : steps;
};

const children = (parent: Place, name: string): Place[] => {
  const own = new Map(Object.entries({ extension: 'Extension', ...elements[parent.definedAt] }));
  const isChoice = own.has(`${name}[x]`);
  const listed = own.get(isChoice ? `${name}[x]` : name)?.split(' ') ?? [];
  const [types, systems] = isChoice ? [listed, []] : [listed.slice(0, 1), listed.slice(1)];
  return types.map((definedAt) => ({
    steps: [...stepsToChildren(parent), isChoice ? name + capitalised(definedAt) : name],
    type: definedAt.includes('.') ? 'BackboneElement' : definedAt,
    definedAt,
    ...(systems.length > 0 && { systems }),
    ...(parent.fromRoot && { fromRoot: true }),
  }));
};

const childrenOfAny = (places: readonly Place[], name: string): Place[] => {
  const found = places.flatMap((place) => children(place, name));
  if (found.length > MAX_PLACES) refuse(`it leads to too many places: narrow each ${name} with ofType(TYPE)`);
  if (found.length || !places[0]) return found;
  const names = Object.keys(elements[places[0].definedAt] ?? {}).map((each) => each.replace('[x]', ''));
  const choice = names.find((each) => name.startsWith(each) && /[A-Z]/.test(name.charAt(each.length)));
  const hint = choice ? `; write ${choice}.ofType(${name.slice(choice.length)})` : suggestion(name, names);
  return refuse(`${places[0].definedAt} has no element ${name}${hint}`);
};

const narrowed = (places: readonly Place[], step: Step): Place[] =>
  places.map((place) => ({ ...place, steps: [...place.steps, step] }));

const follow = (places: readonly Place[], term: string): Place[] => {
  const [, cast] = term.match(/^(?:as|ofType)\((\w+)\)$/) ?? [];
  if (cast) return places.filter(({ type }) => capitalised(type) === capitalised(cast));
  const [, target] = term.match(/^where\(resolve\(\) is (\w+)\)$/) ?? [];
  if (target) return places.map((place) => ({ ...place, target }));
  const [, url] = term.match(/^extension\('([^']+)'\)$/) ?? [];
  if (url) return narrowed(childrenOfAny(places, 'extension'), ['url', url]);
  const [, property, value] = term.match(/^where\((\w+) *= *'([^']+)'\)$/) ?? [];
  if (property && value) {
    const isText = ({ type, steps }: Place) => /^(code|string|uri|id)$/.test(type) && steps.at(-1) === property;
    if (!childrenOfAny(places, property).every(isText)) refuse(`where() compares plain text, and ${property} is none`);
    return narrowed(places, [property, value]);
  }
  const [, name = '', position] =
    term.match(/^(\w+)(?:\[(\d+)\])?$/) ??
    refuse(`"${term}" is not an element's name, extension('URL'), where(NAME='TEXT') or ofType(TYPE)`);
  return position ? narrowed(childrenOfAny(places, name), Number(position)) : childrenOfAny(places, name);
};

/** Splits at each `separator` that stands outside quotes. */
const splitBare = (text: string, separator: '.' | '|'): string[] =>
  text.split(new RegExp(`\\${separator}(?=[^']*(?:'[^']*'[^']*)*$)`)).map((piece) => piece.trim());

/** The terms of each alternative of an expression. The first is where it starts. */
export const branchesOf = (expression: string): string[][] =>
  splitBare(expression, '|').map((branch) =>
    splitBare(branch.replace(/^\((.+) as (\w+)\)/, '$1.as($2)').replace(/ as (\w+)$/, '.as($1)'), '.'),
  );

export const walk = (start: Place, terms: readonly string[]): Place[] => terms.reduce(follow, [start]);

export const toPath = ({ definedAt: _, ...path }: Place): Path => path;

/** What a parameter of this type searches among the places. An extension stands for its value. */
export const definitionOf = (type: ValueType, places: readonly Place[]): ValueDefinition => {
  const values = places.flatMap((place) => (place.type === 'Extension' ? children(place, 'value') : place));
  const paths = values.filter((place) => SEARCHED[type].includes(place.type)).map(toPath);
  if (paths.length) return { type, paths };
  const found = [...new Set(values.map((place) => place.type))].join(' or ') || 'nothing';
  return refuse(`it leads to ${found}, and a ${type} parameter searches ${SEARCHED[type].join(', ')}`);
};

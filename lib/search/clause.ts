import { isObject } from '../fhir/json.ts';
import { type Clause, equals } from './condition.ts';
import { type Parameter, parametersOf } from './parameter.ts';
import { type ReadElement, Reading } from './reading.ts';
import { suggestion } from './suggestion.ts';
import { type CriteriaOptions, type ParseValue, percentDecoded, refuse, refuseModifier, split } from './syntax.ts';
import { parseDate } from './values/date.ts';
import { parseNumber, parseQuantity } from './values/quantity.ts';
import { parseReference } from './values/reference.ts';
import { parseString } from './values/string.ts';
import { parseToken } from './values/token.ts';
import { parseUri } from './values/uri.ts';

/** These shape a page of search results, and say nothing of which resources match. */
const IGNORED = new Set(['_format', '_pretty', '_count', '_sort', '_total']);

const NEEDS_OTHERS = 'it needs other resources than the one that changed';
const CHANGES_CONTENT = 'a notification holds the whole resource, and only that';
const REFUSED = new Map([
  ['_has', NEEDS_OTHERS],
  ['_list', NEEDS_OTHERS],
  ['_filter', 'write the filter as ordinary parameters'],
  ['_type', 'name several types as [Patient,Encounter]'],
  ...['_include', '_revinclude', '_elements', '_summary', '_contained', '_containedType'].map(
    (name) => [name, CHANGES_CONTENT] as const,
  ),
]);

const readRepeats: ReadElement<Reading> = (element, repeats, _, root) => repeats.push(new Reading(root, element));

const parseComposite: ParseValue = (value, context) => {
  const { parameter, modifier } = context;
  if (modifier) refuse('a composite parameter takes no modifier');
  const values = split(value, '$');
  if (values.length !== parameter.components.length || values.includes(''))
    refuse(`the value must be ${parameter.components.map(({ definition }) => definition.type).join('$')}`);
  const components = parameter.components.map((component, position) =>
    parseValue(values[position] as string, { ...context, parameter: component }),
  );
  return { kind: 'composite', facet: parameter.facet('repeats', readRepeats), components };
};

const PARSERS = {
  token: parseToken,
  string: parseString,
  reference: parseReference,
  uri: parseUri,
  date: parseDate,
  number: parseNumber,
  quantity: parseQuantity,
  composite: parseComposite,
};

const parseValue: ParseValue = (value, context) => {
  const { definition } = context.parameter;
  return definition.type === 'unsupported' ? refuse(definition.reason) : PARSERS[definition.type](value, context);
};

/** An element that holds only an extension, such as the reason for its absence, has no value. */
const readPresence: ReadElement<string> = (element, marks) => {
  const hasValue = isObject(element)
    ? Object.keys(element).some((name) => name !== 'id' && name !== 'extension' && !name.startsWith('_'))
    : element !== '';
  if (hasValue) marks.push('present');
};

const findParameter = (resourceType: string, key: string, name: string, options: CriteriaOptions): Parameter => {
  const reason = REFUSED.get(name);
  if (reason) refuse(reason);
  const parameters = parametersOf(resourceType, options.searchParameters);
  const parameter =
    parameters.get(name) ??
    refuse(`${resourceType} has no such search parameter${suggestion(name, parameters.keys())}`);
  if (parameter.definition.type === 'unsupported') refuse(parameter.definition.reason);
  if (key.includes('.'))
    refuse(`a chain needs other resources${key.endsWith('.identifier') ? `; try ${name}:identifier` : ''}`);
  return parameter;
};

/** Form encoding writes a space as `+`, but people leave the `+` of a blood group or a telephone number as it is. */
const spellingsOf = (query: string, { definition: { type } }: Parameter, modifier?: string): string[] => {
  if (!query.includes('+')) return [query];
  const spaced = query.replace(/(?<=[^,|$])\+(?=[^,|$])/g, ' ');
  const mayHoldSpaces = type === 'string' || type === 'token' || modifier === 'identifier';
  return mayHoldSpaces && spaced !== query ? [query, spaced] : [query];
};

/** Parses one `name:modifier=value,value`. Gives nothing for a parameter that does not filter. */
export const parseClause = (resourceType: string, part: string, options: CriteriaOptions): Clause | undefined => {
  const [writtenKey = ''] = part.split('=', 1);
  const key = percentDecoded(writtenKey).trim();
  const [name = ''] = key.split(/[:.]/, 1);
  if (IGNORED.has(name)) return undefined;
  const parameter = findParameter(resourceType, key, name, options);
  const modifier = key === name ? undefined : key.slice(name.length + 1);
  const context = { baseUrl: options.baseUrl, timezone: options.timezone, parameter, modifier };
  if (modifier === '') refuseModifier(context);

  const values = spellingsOf(part.slice(writtenKey.length + 1), parameter, modifier)
    .flatMap((query) => split(percentDecoded(query), ','))
    .map((value) => value.trim());
  if (values.includes('')) refuse('a value is empty');
  if (modifier !== 'missing' || parameter.definition.type === 'composite') {
    const alternatives = values.map((value) => parseValue(value, context));
    return { part, parameter, alternatives, isNegated: modifier === 'not' };
  }
  if (!/^(true|false)$/.test(values.join())) refuse('the value must be true or false');
  const isPresent = equals(parameter.facet('presence', readPresence), 'present');
  return { part, parameter, alternatives: [isPresent], isNegated: values[0] === 'true' };
};

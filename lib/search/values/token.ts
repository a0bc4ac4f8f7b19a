import { equals, type TextCondition } from '../condition.ts';
import type { Path } from '../definitions.ts';
import type { Parameter } from '../parameter.ts';
import { listOf, property, type ReadElement, textOf } from '../reading.ts';
import { type ParseValue, refuse, refuseModifier, split, unescaped } from '../syntax.ts';
import { addFolded, foldedCondition } from './string.ts';

const MEDIA_TYPES = 'urn:ietf:bcp:13';
const NEED_TERMINOLOGY = ['in', 'not-in', 'above', 'below'];

type Key = (system: string, code: string) => string;

/** What each form of a search value compares. The length keeps a pipe inside a system from being the separator. */
const KEYS = {
  code: (_, code) => code,
  system: (system) => system,
  pair: (system, code) => `${system.length}|${system}|${code}`,
} satisfies Record<string, Key>;

const add = (system: unknown, code: unknown, key: Key, keys: string[]): void => {
  keys.push(key(textOf(system) ?? '', textOf(code) ?? ''));
};

/** A search value is put in lower case only where its parameter holds nothing but such texts, so both forms are kept. */
const addCaseless = (system: unknown, text: string | undefined, key: Key, keys: string[]): void => {
  for (const form of new Set([text, text?.toLowerCase()])) add(system, form, key, keys);
};

const addTokens = (element: unknown, { type, systems }: Path, key: Key, keys: string[]): void => {
  switch (type) {
    case 'CodeableConcept':
      for (const coding of listOf(property(element, 'coding')))
        add(property(coding, 'system'), property(coding, 'code'), key, keys);
      break;
    case 'Coding':
      add(property(element, 'system'), property(element, 'code'), key, keys);
      break;
    case 'Identifier':
      add(property(element, 'system'), property(element, 'value'), key, keys);
      break;
    case 'Reference':
      addTokens(property(element, 'identifier'), { steps: [], type: 'Identifier' }, key, keys);
      break;
    case 'ContactPoint':
      for (const system of ['', property(element, 'system')])
        addCaseless(system, textOf(property(element, 'value')), key, keys);
      break;
    case 'string':
      addCaseless('', textOf(element), key, keys);
      break;
    case 'boolean':
      if (typeof element === 'boolean') add('', String(element), key, keys);
      break;
    case 'deceased': {
      const isDeceased = property(element, 'deceasedBoolean') === true || !!property(element, 'deceasedDateTime');
      add('', String(isDeceased), key, keys);
      break;
    }
    default:
      for (const system of systems ?? ['']) add(system, element, key, keys);
  }
};

const readTexts: ReadElement<string> = (element, texts, { type }) => {
  const concept = type === 'Identifier' ? property(element, 'type') : element;
  addFolded(property(concept, 'text'), texts);
  for (const coding of listOf(type === 'Coding' ? element : property(concept, 'coding')))
    addFolded(property(coding, 'display'), texts);
};

const readTypedValues: ReadElement<string> = (identifier, keys) => {
  for (const coding of listOf(property(property(identifier, 'type'), 'coding'))) {
    const parts = [property(coding, 'system'), property(coding, 'code'), property(identifier, 'value')];
    keys.push(JSON.stringify(parts.map(textOf)));
  }
};

/** `text/xml; charset=utf-8` lies below `text/xml` and `text`. */
const readMediaTypes: ReadElement<string> = (element, keys) => {
  const whole = textOf(element)?.toLowerCase();
  if (whole) keys.push(whole, whole.replace(/;.*/s, '').trim(), whole.replace(/\/.*/s, ''));
};

/** `code`, `system|code`, `|code` or `system|`. */
export const tokenCondition = (value: string, parameter: Parameter): TextCondition => {
  const parts = split(value, '|').map(unescaped);
  if (parts.length > 2 || value === '|') refuse('the value must be code, system|code, |code or system|');
  const written = parts.pop() as string;
  const [system] = parts;
  const code = parameter.holdsOnly('string', 'ContactPoint') ? written.toLowerCase() : written;
  const form = system === undefined ? 'code' : code ? 'pair' : 'system';
  const key = KEYS[form];
  const facet = parameter.facet<string>(form, (element, keys, path) => addTokens(element, path, key, keys));
  return equals(facet, key(system ?? '', code));
};

const ofTypeCondition = (value: string, parameter: Parameter): TextCondition => {
  const parts = split(value, '|').map(unescaped);
  if (!parameter.holdsOnly('Identifier')) refuse(':of-type applies only to identifiers');
  if (parts.length !== 3 || parts.includes('')) refuse('the value must be system|code|value, with all three given');
  return equals(parameter.facet('of-type', readTypedValues), JSON.stringify(parts));
};

export const parseToken: ParseValue = (value, context) => {
  const { parameter, modifier } = context;
  if (!modifier || modifier === 'not') {
    if (parameter.holdsOnly('boolean', 'deceased') && value !== 'true' && value !== 'false')
      refuse('the value must be true or false');
    if (parameter.name === '_id' && value.includes('/')) refuse('the value must be a bare id, without its type');
    return tokenCondition(value, parameter);
  }
  if (modifier === 'text') {
    if (!parameter.paths.some(({ type }) => ['CodeableConcept', 'Coding', 'Identifier'].includes(type)))
      refuse('its values have no text or display for :text to search');
    return foldedCondition('starts', parameter.facet('text', readTexts), value);
  }
  if (modifier === 'of-type') return ofTypeCondition(value, parameter);
  if (modifier === 'below' && parameter.paths.every(({ systems }) => systems?.includes(MEDIA_TYPES)))
    return equals(parameter.facet('media', readMediaTypes), unescaped(value).toLowerCase());
  if (NEED_TERMINOLOGY.includes(modifier)) refuse(`:${modifier} needs a terminology server: list the codes instead`);
  return refuseModifier(context, 'not', 'text', 'of-type');
};

// FHIR gives meaning to a decimal's digits: a potassium of 4.50 was measured more finely than one of 4.5.
import { randomUUID } from 'node:crypto';
import { PermanentError } from '../core/errors.ts';

export type JsonObject = Record<string, unknown>;

export const { rawJSON } = JSON as unknown as { rawJSON(text: string): unknown };
const { isRawJSON } = JSON as unknown as {
  isRawJSON(value: unknown): boolean;
};

/** Far above any real resource, and far below what overflows the stack of a recursive walk. */
const MAX_DEPTH = 200;
const MARK = randomUUID();
/** Has false alarms inside strings, but misses no number that JavaScript would print differently. */
const MAY_LOSE_DIGITS = /[:,[]\s*(?:-0|-?(?:\d+\.\d*0|[\d.]+[eE][+-]?\d+|[\d.]{16,}|0\.0{6}\d+))\s*[,\]}]/;
/** Skips strings and punctuation up to the next number. The bounds keep the backtracking stack small. */
const NEXT_NUMBER = /(?:[^"\d-]{0,99}"[^"\\]*"){0,999}[^"\d-]*(-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?)?/y;

export const mayLoseDigits = (text: string): boolean => MAY_LOSE_DIGITS.test(text);

/** The digits of a number that `parseExactJson` kept as text. */
export const rawTextOf = (value: unknown): string | undefined =>
  isRawJSON(value) ? (value as { rawJSON: string }).rawJSON : undefined;

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !isRawJSON(value);

/** The objects in what should be a list of them, whatever it really is. */
export const objectsIn = <Item = JsonObject>(list: readonly Item[] | undefined): Item[] =>
  Array.isArray(list) ? (list.filter(isObject) as Item[]) : [];

const checkDepth = (depth: number): void => {
  if (depth > MAX_DEPTH) throw new PermanentError('JSON_TOO_DEEP', `The JSON is nested more than ${MAX_DEPTH} deep`);
};

/** Calls `visit` on every object in `value`, parents first. */
export const visitObjects = (value: unknown, visit: (object: JsonObject) => void, depth = 0): void => {
  checkDepth(depth);
  if (Array.isArray(value)) {
    for (const item of value) if (typeof item === 'object') visitObjects(item, visit, depth + 1);
  } else if (value) {
    const object = value as JsonObject;
    visit(object);
    for (const name in object) if (typeof object[name] === 'object') visitObjects(object[name], visit, depth + 1);
  }
};

const checkNesting = (value: unknown, depth = 0): void => {
  if (typeof value !== 'object' || !value) return;
  checkDepth(depth);
  if (Array.isArray(value)) for (const item of value) checkNesting(item, depth + 1);
  else for (const name in value) checkNesting((value as JsonObject)[name], depth + 1);
};

/** Most resources have too few brackets to be too deep, and counting those costs far less than a walk. */
const mayBeTooDeep = (text: string): boolean => {
  let count = 0;
  for (const bracket of ['{', '['])
    for (let at = text.indexOf(bracket); at >= 0; at = text.indexOf(bracket, at + 1))
      if (++count > MAX_DEPTH) return true;
  return false;
};

const utf8 = new TextDecoder('utf-8', { fatal: true });

export const toText = (json: Uint8Array | string): string => {
  try {
    return typeof json === 'string' ? json.replace(/^\uFEFF/, '') : utf8.decode(json);
  } catch {
    throw new PermanentError('JSON_INVALID', 'The JSON is not in UTF-8');
  }
};

const parseText = (text: string): unknown => {
  try {
    return JSON.parse(text);
  } catch (error) {
    const position = /in JSON at (position \d+)/.exec((error as Error).message)?.[1];
    throw new PermanentError('JSON_INVALID', `The text is not JSON${position ? ` at ${position}` : ''}`);
  }
};

/**
 * `JSON.parse`, with an error that quotes nothing, and a limit on depth that makes the result safe to walk. For reading
 * only: written out again, decimals lose digits.
 */
export const parseJson = (json: Uint8Array | string): unknown => {
  const text = toText(json);
  const value = parseText(text);
  if (mayBeTooDeep(text)) checkNesting(value);
  return value;
};

const endOfString = (text: string, opening: number): number => {
  let at = opening + 1;
  while (at < text.length && text[at] !== '"') at += text[at] === '\\' ? 2 : 1;
  return at + 1;
};

/** Turns each number that would lose digits into a marked string. */
const markDecimals = (text: string): string => {
  let marked = '';
  let copied = 0;
  for (let at = 0; at < text.length; ) {
    NEXT_NUMBER.lastIndex = at;
    const number = NEXT_NUMBER.exec(text)?.[1];
    const end = NEXT_NUMBER.lastIndex;
    if (number && String(Number(number)) !== number && !/^\s*:/.test(text.slice(end, end + 20))) {
      marked += `${text.slice(copied, end - number.length)}"${MARK}${number}"`;
      copied = end;
    }
    at = text[end] === '"' ? endOfString(text, end) : Math.max(end, at + 1);
  }
  return marked + text.slice(copied);
};

const restoreDecimals = (value: unknown, depth = 0): unknown => {
  if (typeof value === 'string') return value.startsWith(MARK) ? rawJSON(value.slice(MARK.length)) : value;
  if (typeof value !== 'object') return value;
  checkDepth(depth);
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) value[index] = restoreDecimals(value[index], depth + 1);
    return value;
  }
  const object = value as JsonObject;
  for (const name in object) {
    const child = object[name];
    const restored = restoreDecimals(child, depth + 1);
    if (restored !== child) object[name] = restored;
  }
  return object;
};

/**
 * Parses so that `JSON.stringify` writes every number as it came: one that would lose digits becomes a `JSON.rawJSON`.
 * A reviver could do the same, at several times the cost.
 */
export const parseExactJson = (json: Uint8Array | string): unknown => {
  const text = toText(json);
  if (!mayLoseDigits(text)) return parseJson(text);
  let marked: unknown;
  try {
    marked = JSON.parse(markDecimals(text));
  } catch {
    // Throws, with the position in the original.
    return parseJson(text);
  }
  return restoreDecimals(marked);
};

/** Whether two values are the same as JSON, whatever the order of their names. */
export const isSameJson = (a: unknown, b: unknown): boolean => {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return false;
  if (Array.isArray(a) || Array.isArray(b))
    return (
      Array.isArray(a) && Array.isArray(b) && a.length === b.length && a.every((item, at) => isSameJson(item, b[at]))
    );
  const [one, other] = [a as JsonObject, b as JsonObject];
  for (const name in one) if (!isSameJson(one[name], other[name])) return false;
  for (const name in other) if (one[name] === undefined && other[name] !== undefined) return false;
  return true;
};

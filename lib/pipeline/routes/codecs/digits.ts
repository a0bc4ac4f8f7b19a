// Keeps the digits of decimals. Users' functions get plain numbers, yet a result of 4.50 must not be written as 4.5. So
// the object that holds such a number keeps the original text under a symbol, which a spread copies too. That text is
// written back as long as the number is unchanged.
import { mayLoseDigits, parseExactJson, parseJson, rawJSON, rawTextOf, toText } from '../../../fhir/json.ts';
import { payloadFault } from './codec.ts';

const DIGITS = Symbol('digits');

interface Holder {
  [name: string]: unknown;
  [DIGITS]?: Map<string, string>;
}

const isHolder = (value: unknown): value is Holder => typeof value === 'object' && value !== null;

/** An integer this long is usually an id. Rounding would make it another id, so it is read as a BigInt. */
const isLongInteger = (digits: string): boolean => /^-?\d+$/.test(digits) && !Number.isSafeInteger(Number(digits));

const keepDigits = (holder: Holder, name: string, digits: string): void => {
  if (holder[name] !== Number(digits) || !Object.isExtensible(holder)) return;
  if (isLongInteger(digits)) holder[name] = BigInt(digits);
  else holder[DIGITS] = (holder[DIGITS] ?? new Map()).set(name, digits);
};

const digitsAt = (source: Holder, name: string): string | undefined => {
  const value = source[name];
  const isLong = typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return rawTextOf(value) ?? source[DIGITS]?.get(name) ?? (isLong ? `${value}` : undefined);
};

/** Gives `value` the digits of the numbers that stand in the same places in `source`. */
export const withDigitsOf = <Value>(value: Value, source: unknown): Value => {
  if (value === source || !isHolder(value) || !isHolder(source)) return value;
  for (const name of Object.keys(source)) {
    const digits = digitsAt(source, name);
    if (digits === undefined) withDigitsOf(value[name], source[name]);
    else keepDigits(value, name, digits);
  }
  return value;
};

export const readJson = (json: Uint8Array | string): unknown => {
  const text = toText(json);
  return mayLoseDigits(text) ? withDigitsOf(parseJson(text), parseExactJson(text)) : parseJson(text);
};

function restoreDigits(this: Holder, name: string, value: unknown): unknown {
  if (typeof value === 'bigint') return rawJSON(`${value}`);
  // `JSON.stringify` would silently write these as {}.
  if (value instanceof Map || value instanceof Set || value instanceof Promise)
    throw new TypeError(`${name || 'The value'} is a ${value.constructor.name}`);
  if (typeof value !== 'number') return value;
  // `JSON.stringify` would silently write NaN and Infinity as null.
  if (!Number.isFinite(value)) throw new RangeError(`${name} is ${value}`);
  const digits = this[DIGITS]?.get(name);
  return digits !== undefined && Number(digits) === value ? rawJSON(digits) : value;
}

export const writeJson = (value: unknown): string => {
  let json: string | undefined;
  try {
    json = JSON.stringify(value, restoreDigits);
  } catch (cause) {
    throw payloadFault('PAYLOAD_INVALID', 'The value cannot be written as JSON', cause);
  }
  if (json === undefined) throw payloadFault('PAYLOAD_INVALID', 'There is no value to write: return one from map');
  return json;
};

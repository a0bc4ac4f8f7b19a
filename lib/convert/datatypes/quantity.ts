import type { Quantity } from 'fhir/r4.js';
import type { Field } from '../../hl7v2/field.ts';
import type { Context } from '../context.ts';
import { codeSystemOf, UCUM } from './code-systems.ts';
import { mappedCode, toCode } from './coded.ts';

export type Units = Pick<Quantity, 'unit' | 'system' | 'code'>;

const NM = /^([+-]?)(?=\.?\d)(\d{0,40})(?:\.(\d{0,40}))?([eE][+-]?\d{1,2})?$/;
/** Numbers that `JSON.stringify` is sure to spell as they were sent. */
const SURVIVES = /^(?:0|-?[1-9]\d{0,7}(?:\.\d{0,5}[1-9])?|-?0\.\d{0,4}[1-9])$/;
const { rawJSON } = JSON as unknown as { rawJSON(text: string): number };

/**
 * NM as a FHIR decimal, whose digits are its precision. Where a JavaScript number would lose some, the result is a
 * `JSON.rawJSON` in a number's place: it is for output only, so compare `Number(text)` instead.
 */
export const toDecimal = (text: string | undefined): number | undefined => {
  if (text === undefined) return undefined;
  if (SURVIVES.test(text)) return Number(text);
  const parts = NM.exec(text);
  if (!parts) return undefined;
  const [, sign, whole = '', fraction, exponent = ''] = parts;
  const digits = whole.length === 1 ? whole : whole.replace(/^0+/, '') || '0';
  return rawJSON(`${sign === '-' ? '-' : ''}${digits}${fraction ? `.${fraction}` : ''}${exponent}`);
};

/** A whole number of at least `least`. Anything else is a warning. */
export const toInteger = (field: Field | undefined, least = 0, component = 1): number | undefined => {
  const text = field?.get(component);
  if (text === undefined) return undefined;
  return /^\+?\d{1,9}$/.test(text) && Number(text) >= least
    ? Number(text)
    : field?.warn(`this is not a whole number of at least ${least}`);
};

/** Whether `exponent` continues `base`, as a power of ten or of a length. */
const isPower = (base: string, exponent: string): boolean =>
  (/(?<![\d.])10$/.test(base) && /^-?\d{1,2}(?![\d.*])/.test(exponent)) ||
  (/(?<![a-z])([cdmuµμ]?m|in|ft)$/i.test(base) && /^[23](?![\w.*])/.test(exponent));

/** The components of a unit. A bare caret in `10^9/L` or `kg/m^2` is no delimiter, and the unit before it is another. */
const unitParts = (cwe: Field): Pick<Field, 'get'> => {
  if (!/\^-?\d/.test(cwe.raw)) return cwe;
  const parts: string[] = [];
  for (let index = 1; index <= cwe.size; index++) {
    const part = cwe.get(index) ?? '';
    if (isPower(parts.at(-1)?.slice(-4) ?? '', part)) parts.push(`${parts.pop()}^${part}`);
    else parts.push(part);
  }
  if (parts.length < cwe.size) cwe.warn('a delimiter in a unit is not escaped, and is kept as text');
  return { get: (index = 1) => parts[index - 1] || undefined };
};

/** A coded unit. It is only called UCUM where the sender or a code map says so. */
export const toUnits = (field: Field | undefined, context: Context): Units | undefined => {
  if (!field) return undefined;
  const cwe = unitParts(field);
  const unit = cwe.get(2) ?? cwe.get(1) ?? cwe.get(9) ?? cwe.get(5) ?? cwe.get(4);
  const mapped = mappedCode(field, context, cwe.get(1));
  if (mapped) return { unit, system: codeSystemOf(mapped.system, undefined, context) ?? UCUM, code: mapped.code };
  const start = cwe.get(6) === 'UCUM' && cwe.get(3) !== 'UCUM' ? 4 : 1;
  const code = cwe.get(start);
  const system = code && codeSystemOf(cwe.get(start + 2), undefined, context);
  if (system !== UCUM) context.notebook?.noteLocalCode(field, cwe.get(1), cwe.get(2) ?? '');
  if (system) return { unit, system, code: toCode(code) };
  // Without a system the code has nowhere else to go, and it is more exact than its description.
  return unit ? { unit: code ?? unit } : undefined;
};

/** Undefined where the text is not a number. */
export const quantityOf = (
  text: string | undefined,
  units: Units | undefined,
  comparator?: Quantity['comparator'],
): Quantity | undefined => {
  const value = toDecimal(text);
  return value === undefined
    ? undefined
    : { value, comparator, unit: units?.unit, system: units?.system, code: units?.code };
};

/** NM, with its units in another field. One that is not a number is a warning. */
export const toQuantity = (nm: Field | undefined, units: Field | undefined, context: Context): Quantity | undefined =>
  nm?.get() ? (quantityOf(nm.get(), toUnits(units, context)) ?? nm.warn('this is not a number')) : undefined;

/** CQ, which holds its own units. */
export const toCompositeQuantity = (cq: Field | undefined, context: Context): Quantity | undefined =>
  toQuantity(cq, cq?.part(2), context);

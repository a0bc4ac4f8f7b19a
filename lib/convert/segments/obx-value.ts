import type { Observation, ObservationComponent, ObservationReferenceRange, Quantity } from 'fhir/r4.js';
import type { Field } from '../../hl7v2/field.ts';
import type { Segment } from '../../hl7v2/segment.ts';
import type { Context } from '../context.ts';
import { toCodeableConcept } from '../datatypes/coded.ts';
import { quantityOf, type Units } from '../datatypes/quantity.ts';
import { periodOf, toTime, toVitalDateTime } from '../datatypes/time.ts';
import { joined } from '../lists.ts';

/** One `value[x]`. */
type Value = Pick<Observation & ObservationComponent, Extract<keyof Observation, `value${string}`>>;

type ToValue = (field: Field, units: Units | undefined, context: Context) => Value | undefined;

const COMPARED = /^(<=|>=|<|>|=)?\s*([+-]?[\d.,]+(?:[eE][+-]?\d+)?)\s*(\S{1,40})?$/;
/** A comma is a decimal sign, except before three digits, where it may separate thousands. */
const DECIMAL_COMMA = /^[+-]?(?:0,\d+|\d+,(?:\d{1,2}|\d{4,}))$/;
/** What can follow a number in OBX-5 and be nothing but a unit. */
const CONCENTRATION = /^(?:%|[kmuµμnpf]?(?:g|mol|Eq|I?U)\/[dmuµμ]?L)$/i;
const COMPARATORS = new Set(['<', '<=', '>', '>=']);

const comparatorOf = (sign: string | undefined) =>
  COMPARATORS.has(sign ?? '') ? (sign as Quantity['comparator']) : undefined;

const asSent: ToValue = (field) => {
  const valueString = field.text();
  return valueString ? { valueString } : undefined;
};

const asText = (field: Field, expected: string): Value | undefined => {
  const valueString = field.text();
  if (valueString) field.warn(`this is not ${expected}, and is kept as text`);
  return valueString ? { valueString } : undefined;
};

/** A number as people write it: perhaps after a comparator, with a decimal comma, or before its unit. */
const writtenQuantity = (text: string | undefined, units: Units | undefined): Quantity | undefined => {
  const [, sign, number = '', unit] = (text && text.length < 100 && COMPARED.exec(text)) || [];
  if (unit && !(units ? unit === units.unit || unit === units.code : CONCENTRATION.test(unit))) return undefined;
  const digits = DECIMAL_COMMA.test(number) ? number.replace(',', '.') : number;
  return quantityOf(digits, units ?? (unit ? { unit } : undefined), comparatorOf(sign));
};

const fromNumber: ToValue = (nm, units) => {
  const text = nm.text();
  const valueQuantity = quantityOf(text, units) ?? writtenQuantity(text, units);
  return valueQuantity ? { valueQuantity } : asText(nm, 'a number');
};

/** Whether OBX-5 is one number that has a unit. That is a quantity, whatever OBX-2 says. */
export const holdsQuantity = (obx: Segment): boolean => {
  const raw = obx.raw(5);
  if (raw.length > 99 || !/^[\s<>=+-]*[.,]?\d/.test(raw)) return false;
  const [code, unit] = [1, 2].map((component) => obx.field(6)?.get(component));
  const units = code || unit ? { code, unit: unit ?? code } : undefined;
  return writtenQuantity(raw.trim(), units)?.unit !== undefined;
};

const rangeOf = (from: string | undefined, to: string | undefined, units: Units | undefined): Value | undefined => {
  const low = quantityOf(from, units);
  const high = quantityOf(to, units);
  if ((from && !low) || (to && !high) || (!low && !high) || Number(from) > Number(to)) return undefined;
  return { valueRange: { low, high } };
};

const fromStructuredNumber: ToValue = (sn, units, context) => {
  if (sn.size === 1) return fromNumber(sn, units, context);
  const [sign, number, separator, other] = [sn.get(1), sn.get(2), sn.get(3), sn.get(4)];
  const comparator = comparatorOf(sign);
  const quantity = comparator || !sign || sign === '=' ? quantityOf(number, units, comparator) : undefined;
  if (quantity && !separator && !other) return { valueQuantity: quantity };
  const denominator = separator === ':' || separator === '/' ? quantityOf(other, undefined) : undefined;
  if (quantity && denominator) return { valueRatio: { numerator: quantity, denominator } };
  const range = quantity && !comparator && separator === '-' && other ? rangeOf(number, other, units) : undefined;
  const valueString = joined('', sign === '=' ? undefined : sign, number, separator ?? (other && ' '), other);
  return range ?? (valueString ? { valueString } : undefined);
};

const fromCode: ToValue = (cwe, _units, context) => {
  const valueCodeableConcept = toCodeableConcept(cwe, context);
  return valueCodeableConcept && { valueCodeableConcept };
};

const fromDateTime: ToValue = (dtm, _units, context) => {
  const valueDateTime = toVitalDateTime(dtm, context);
  return valueDateTime ? { valueDateTime } : undefined;
};

const fromPeriod: ToValue = (dr, _units, context) => {
  const valuePeriod = periodOf(toVitalDateTime(dr, context, 1), toVitalDateTime(dr, context, 2), dr);
  return valuePeriod && { valuePeriod };
};

const CONVERTERS = new Map<string | undefined, ToValue>([
  ['NM', fromNumber],
  ['SN', fromStructuredNumber],
  ['NR', (nr, units) => rangeOf(nr.get(1), nr.get(2), units) ?? asText(nr, 'a range')],
  ['DR', fromPeriod],
  ['TM', (tm) => (toTime(tm) ? { valueTime: toTime(tm) } : asText(tm, 'a time of day'))],
  ...['CE', 'CWE', 'CNE', 'CF', 'IS', 'ID'].map((type) => [type, fromCode] as const),
  ...['DT', 'DTM', 'TS'].map((type) => [type, fromDateTime] as const),
  ...'AD CK CN CP CX EI MA MO NA PN TN VR XAD XCN XON XPN XTN'.split(' ').map((type) => [type, asSent] as const),
]);

/** How to convert each repetition of OBX-5 for a value type. Undefined for text and for types that are not known. */
export const converterFor = (type: string | undefined): ToValue | undefined => CONVERTERS.get(type);

const NUMBER = String.raw`[+-]?(?:\d{1,40}(?:\.\d{0,40})?|\.\d{1,40})`;
const RANGE = new RegExp(
  `^(?:(${NUMBER}) ?(?:-|–|to) ?(${NUMBER})|(?:>=?|≥) ?(${NUMBER})|(?:<=?|≤) ?(${NUMBER}))(?: (.+))?$`,
);

/** OBX-7. The text is always kept, since FHIR's bounds are inclusive and `<5` is not. */
export const toReferenceRange = (
  text: string | undefined,
  units: Units | undefined,
): ObservationReferenceRange[] | undefined => {
  if (!text) return undefined;
  const parts = RANGE.exec(text);
  if (!parts || (parts[5] && parts[5] !== units?.unit) || Number(parts[1]) > Number(parts[2])) return [{ text }];
  return [{ low: quantityOf(parts[1] ?? parts[3], units), high: quantityOf(parts[2] ?? parts[4], units), text }];
};

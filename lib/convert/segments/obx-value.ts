import type { Observation, ObservationComponent, ObservationReferenceRange, Quantity } from 'fhir/r4.js';
import type { Field } from '../../hl7v2/field.ts';
import type { Segment } from '../../hl7v2/segment.ts';
import type { Context } from '../context.ts';
import { toCodeableConcept } from '../datatypes/coded.ts';
import { quantityOf, type Units } from '../datatypes/quantity.ts';
import { periodOf, toTime, toVitalDateTime } from '../datatypes/time.ts';
import { joined, table } from '../lists.ts';

/** One `value[x]`. */
type Value = Pick<Observation & ObservationComponent, Extract<keyof Observation, `value${string}`>>;

type ToValue = (field: Field, units: Units | undefined, context: Context) => Value | undefined;

const COMPARED = /^(<=|>=|[<>=≤≥])?\s*([+-]?[\d.,]+(?:[eE][+-]?\d+)?)\s*(\S{1,40})?$/;
/** A comma is a decimal sign, except before three digits, where it may separate thousands. */
const DECIMAL_COMMA = /^[+-]?(?:0,\d+|\d+,(?:\d{1,2}|\d{4,}))$/;
/** What can follow a number in OBX-5 and be nothing but a unit. */
const PLAIN_UNIT = /^(?:%|[kmuµμnpf]?(?:g|mol|Eq|I?U)\/[dmuµμ]?L|mmHg|kPa|kg|cm|fL|°[CF]|bpm|(?:mL)?\/min)$/i;
/** What senders put in OBX-6 to say that there is no unit, or to give the layout of a date, a time or a code. */
const NO_UNIT = /^(?:[-.*?_]+|n\/?a|none|nil|null|no.?units?|text|code|date|time|.*(?:yy|hh.?mm|weeks?.days?).*)$/i;
const COMPARATORS = table<Quantity['comparator']>({ '<': '<', '<=': '<=', '≤': '<=', '>': '>', '>=': '>=', '≥': '>=' });

const comparatorOf = (sign: string | undefined) => COMPARATORS.get(sign ?? '');

const withDecimalPoint = (number: string | undefined) =>
  number && DECIMAL_COMMA.test(number) ? number.replace(',', '.') : number;

/** The litre is written in either case. Other letters are not, since `mU` and `MU` differ. */
const isSameUnit = (unit: string, units: Units): boolean =>
  [units.unit, units.code].some((each) => each?.replace(/l$/, 'L') === unit.replace(/l$/, 'L'));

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
  if (unit && !(units ? isSameUnit(unit, units) : PLAIN_UNIT.test(unit))) return undefined;
  return quantityOf(withDecimalPoint(number), units ?? (unit ? { unit } : undefined), comparatorOf(sign));
};

const fromNumber: ToValue = (nm, units, context) => {
  // Some senders write a structured number, such as `>^6.8`, under another type.
  if (nm.size === 2 && /^[<>]?=?$/.test(nm.get(1) ?? '')) return fromStructuredNumber(nm, units, context);
  const text = nm.text();
  const valueQuantity = quantityOf(text, units) ?? writtenQuantity(text, units);
  return valueQuantity ? { valueQuantity } : asText(nm, 'a number');
};

/**
 * Whether OBX-5 is one number that has a unit. That is a quantity, whatever OBX-2 says. But a laboratory leaves a test's
 * unit in place when the answer is a code, such as SNOMED's `260415000` for "not detected".
 */
export const holdsQuantity = (obx: Segment): boolean => {
  const raw = obx.raw(5).trim();
  if (raw.length > 99 || !/^[\s<>=≤≥^+-]*[.,]?\d/.test(raw)) return false;
  if (/^0\d+$/.test(raw) || (/^\d{6,}$/.test(raw) && /^CW?E$/i.test(obx.raw(2)))) return false;
  const cwe = obx.field(6);
  const [code, unit] = [cwe?.get(1) ?? cwe?.get(4), cwe?.get(2) ?? cwe?.get(5)];
  const units = code || unit ? { code, unit: unit ?? code } : undefined;
  const found = writtenQuantity(raw.replace(/^([<>]?=?)\^/, '$1'), units)?.unit;
  return found !== undefined && !NO_UNIT.test(found.slice(0, 40));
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
  const [first, second] = [number, other].map(withDecimalPoint);
  const comparator = comparatorOf(sign);
  const quantity = comparator || !sign || sign === '=' ? quantityOf(first, units, comparator) : undefined;
  if (quantity && !separator && !other) return { valueQuantity: quantity };
  const denominator = separator === ':' || separator === '/' ? quantityOf(second, undefined) : undefined;
  if (quantity && denominator) return { valueRatio: { numerator: quantity, denominator } };
  const range = quantity && !comparator && separator === '-' && other ? rangeOf(first, second, units) : undefined;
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
  const parts = RANGE.exec(text.includes(',') ? text.replace(/[\d,]+/g, (each) => withDecimalPoint(each) ?? '') : text);
  if (!parts || (parts[5] && parts[5] !== units?.unit) || Number(parts[1]) > Number(parts[2])) return [{ text }];
  return [{ low: quantityOf(parts[1] ?? parts[3], units), high: quantityOf(parts[2] ?? parts[4], units), text }];
};

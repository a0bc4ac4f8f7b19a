import { UCUM } from '../../convert/datatypes/code-systems.ts';
import { type Facet, property, textOf } from '../reading.ts';
import { type ParseValue, refuse, refuseModifier, split, unescaped, type ValueContext } from '../syntax.ts';
import { type Comparison, hullOf, justAbove, justBelow, type Span, takePrefix } from './span.ts';
import { type Convert, conversionsTo, isPlainlyUcum } from './units.ts';

const DECIMAL = /^([+-]?(?=\.?\d)\d{0,40})(?:\.(\d{1,40}))?(?:[eE]([+-]?\d{1,2}))?$/;
const CURRENCIES = 'urn:iso:std:iso:4217';
const NUMBERS = ['decimal', 'integer', 'positiveInt', 'unsignedInt'];

/** How to bring a Quantity's numbers into the criteria's unit. Unset where that cannot be done. */
type ConversionOf = (quantity: unknown) => Convert | undefined;

const unchanged: Convert = (value) => value;

const parseComparison = (value: string): Comparison => {
  const [prefix, text] = takePrefix(value);
  const [, whole, fraction = '', exponent = 0] =
    DECIMAL.exec(text) ?? refuse('the value must be a number such as 5.4, gt100 or 1e-3');
  if (prefix !== 'eq' && prefix !== 'ne' && prefix !== 'ap') return { prefix, low: Number(text), high: Number(text) };
  // In whole tenths of the last digit, since sums of floats would misplace the ends.
  const tenths = BigInt(`${whole}${fraction}0`);
  const tenPercent = (tenths < 0 ? -tenths : tenths) / 10n;
  const at = (offset: bigint) => Number(`${tenths + offset}e${Number(exponent) - fraction.length - 1}`);
  if (prefix === 'ap' && tenPercent >= 5) return { prefix, low: at(-tenPercent), high: at(tenPercent) };
  const low = at(-5n);
  return { prefix, low, high: Math.max(low, justBelow(at(5n))) };
};

/** Some senders quote their decimals to keep the digits. */
const numberOf = (value: unknown): number => {
  if (typeof value === 'string' && DECIMAL.test(value)) return Number(value);
  return Number.isFinite(value) ? (value as number) : Number.NaN;
};

/** NaN where it has no number, or its unit does not convert. */
const amountOf = (quantity: unknown, conversionOf: ConversionOf, unitHolder = quantity): number =>
  conversionOf(unitHolder)?.(numberOf(property(quantity, 'value'))) ?? Number.NaN;

const quantityOf = (quantity: unknown, conversionOf: ConversionOf): Span => {
  const value = amountOf(quantity, conversionOf);
  switch (Number.isNaN(value) || property(quantity, 'comparator')) {
    case '<':
      return { low: -Infinity, high: justBelow(value) };
    case '<=':
      return { low: -Infinity, high: value };
    case '>':
      return { low: justAbove(value), high: Infinity };
    case '>=':
      return { low: value, high: Infinity };
    default:
      return { low: value, high: value };
  }
};

const unitOf = (quantity: unknown) => textOf(property(quantity, 'code')) ?? textOf(property(quantity, 'unit'));

/** An end that has no unit takes the other's. */
const rangeOf = (range: unknown, conversionOf: ConversionOf): Span | undefined => {
  const [from, to] = [property(range, 'low'), property(range, 'high')];
  const endAt = (end: unknown, other: unknown) =>
    property(end, 'value') === undefined ? undefined : amountOf(end, conversionOf, unitOf(end) ? end : other);
  const [low, high] = [endAt(from, to), endAt(to, from)];
  return low === undefined && high === undefined ? undefined : { low: low ?? -Infinity, high: high ?? Infinity };
};

const samplesOf = (sampled: unknown, conversionOf: ConversionOf): Span | undefined => {
  const quantity = property(sampled, 'origin');
  const [origin, factor] = [numberOf(property(quantity, 'value')), numberOf(property(sampled, 'factor') ?? 1)];
  const points = (textOf(property(sampled, 'data'))?.match(/\S+/g) ?? []).map((each) => origin + factor * Number(each));
  const { low, high } = hullOf(points.filter(Number.isFinite).map((point) => ({ low: point, high: point })));
  const convert = conversionOf(quantity);
  return convert && { low: convert(low), high: convert(high) };
};

const spanOf = (element: unknown, type: string, conversionOf: ConversionOf): Span | undefined => {
  if (NUMBERS.includes(type)) return quantityOf({ value: element }, conversionOf);
  if (type === 'Range') return rangeOf(element, conversionOf);
  if (type === 'SampledData') return samplesOf(element, conversionOf);
  if (type !== 'Money') return quantityOf(element, conversionOf);
  const money = { value: property(element, 'value'), system: CURRENCIES, code: property(element, 'currency') };
  return quantityOf(money, conversionOf);
};

const hasUnit = (quantity: unknown, system: string, code: string): boolean => {
  if (system && property(quantity, 'system') !== system) return false;
  return !code || property(quantity, 'code') === code || (!system && property(quantity, 'unit') === code);
};

/** Most HL7 v2 senders write `kg` and name no system. Criteria that name none either take that for UCUM. */
const ucumCodeOf = (quantity: unknown, searchedSystem: string): string | undefined => {
  const system = property(quantity, 'system');
  if (system === UCUM) return textOf(property(quantity, 'code'));
  const unit = system || searchedSystem ? undefined : unitOf(quantity);
  return unit && isPlainlyUcum(unit) ? unit : undefined;
};

const conversionInto = (system: string, code: string): ConversionOf => {
  const isUcum = code && (system ? system === UCUM : isPlainlyUcum(code));
  const conversionFrom = isUcum ? conversionsTo(code) : undefined;
  return (quantity) => {
    if (hasUnit(quantity, system, code)) return unchanged;
    const from = conversionFrom && ucumCodeOf(quantity, system);
    return from ? conversionFrom(from) : undefined;
  };
};

/**
 * Each unit of the criteria has its own facet, which gives a resource's values in that unit. So a value is converted once
 * for all subscriptions, and the search value keeps the precision with which it was written.
 */
const measuresIn = ({ parameter }: ValueContext, system = '', code = ''): Facet<Span> => {
  let conversionOf: ConversionOf | undefined;
  return parameter.facet<Span>(JSON.stringify([system, code]), (element, spans, { type }) => {
    conversionOf ??= conversionInto(system, code);
    const span = spanOf(element, type, conversionOf);
    if (span && span.low <= span.high) spans.push(span);
  });
};

export const parseNumber: ParseValue = (value, context) => {
  if (context.modifier) refuseModifier(context);
  return { kind: 'range', facet: measuresIn(context), ...parseComparison(value) };
};

export const parseQuantity: ParseValue = (value, context) => {
  if (context.modifier) refuseModifier(context);
  const [number = '', ...unit] = split(value, '|').map(unescaped);
  if (unit.length !== 0 && unit.length !== 2) refuse('the value must be number, number||unit or number|system|code');
  return { kind: 'range', facet: measuresIn(context, ...unit), ...parseComparison(number) };
};

import type { Duration, Quantity, Timing, TimingRepeat } from 'fhir/r4.js';
import type { Field } from '../../hl7v2/field.ts';
import type { Segment } from '../../hl7v2/segment.ts';
import type { Context } from '../context.ts';
import { filled, joined, table } from '../lists.ts';
import { UCUM } from './code-systems.ts';
import { codeOf, toCodeableConcept, vocabulary } from './coded.ts';
import { toCompositeQuantity, toDecimal, toInteger } from './quantity.ts';
import { periodBetween, toPeriod, toTime } from './time.ts';
import { ORDER_PRIORITY } from './user-tables.ts';

/** What TQ1, or the TQ field that came before it, says of an order. */
export interface Schedule {
  readonly timing: Timing | undefined;
  readonly quantity: Quantity | undefined;
  readonly priority: Priority | undefined;
  readonly isAsNeeded: boolean;
  /** The condition and the instructions, in words. */
  readonly text: string | undefined;
}

type Priority = 'routine' | 'urgent' | 'asap' | 'stat';
type TimeUnit = NonNullable<TimingRepeat['periodUnit']>;

export const PRIORITIES = table<Priority>({ S: 'stat', A: 'asap', R: 'routine', P: 'urgent', T: 'urgent' });

/** The letters of table 0335, in which `M` is minutes and `L` months. */
const UNIT_LETTERS = table<TimeUnit>({ S: 's', M: 'min', H: 'h', D: 'd', W: 'wk', L: 'mo' });
const UNIT_WORDS: readonly (readonly [RegExp, TimeUnit])[] = [
  [/^s(ec(ond)?s?)?$/i, 's'],
  [/^min(ute)?s?$/i, 'min'],
  [/^h((ou)?rs?)?$/i, 'h'],
  [/^d(ays?)?$/i, 'd'],
  [/^w(ee)?ks?$/i, 'wk'],
  [/^mo(nths?)?$/i, 'mo'],
  [/^(a|y(ea)?rs?)$/i, 'a'],
];
const ABBREVIATIONS = vocabulary({ 'v3-GTSAbbreviation': 'BID TID QID QD QOD Q4H Q6H QAM>AM QPM>PM' });
const daily = (frequency: number, when?: TimingRepeat['when']): TimingRepeat => ({
  frequency,
  period: 1,
  periodUnit: 'd',
  when,
});
const PATTERNS = table<TimingRepeat>({
  QD: daily(1),
  DAILY: daily(1),
  BID: daily(2),
  TID: daily(3),
  QID: daily(4),
  QAM: daily(1, ['MORN']),
  QPM: daily(1, ['EVE']),
  QHS: daily(1, ['HS']),
  QOD: { frequency: 1, period: 2, periodUnit: 'd' },
  ONCE: { count: 1 },
});

export const timeUnitOf = (text: string | undefined): TimeUnit | undefined =>
  text ? UNIT_WORDS.find(([pattern]) => pattern.test(text))?.[1] : undefined;

const durationOf = (amount: string | undefined, code: TimeUnit | undefined): Duration | undefined => {
  const value = amount?.startsWith('-') ? undefined : toDecimal(amount);
  return value === undefined || !code ? undefined : { value, unit: code, system: UCUM, code };
};

/** CQ as a length of time. */
const toDuration = (cq: Field | undefined): Duration | undefined =>
  cq && (durationOf(cq.get(1), timeUnitOf(cq.part(2)?.get())) ?? cq.warn('this is not a length of time'));

const repeatOf = (sent = ''): TimingRepeat | undefined => {
  const pattern = sent.replace(/^PRN ?| ?PRN$/, '');
  const [, period, letter = ''] = /^Q([1-9]\d{0,3})([SMHDWL])$/.exec(pattern) ?? [];
  if (period) return { frequency: 1, period: Number(period), periodUnit: UNIT_LETTERS.get(letter) };
  return /^[5-9]ID$/.test(pattern) ? daily(Number(pattern[0])) : PATTERNS.get(pattern);
};

const timingOf = (repeat: TimingRepeat, code: Timing['code']): Timing | undefined => {
  // FHIR allows only one of each pair, and the first is the more exact.
  if (repeat.timeOfDay) repeat.when = undefined;
  if (repeat.boundsPeriod?.end) repeat.boundsDuration = undefined;
  const start = repeat.boundsDuration && repeat.boundsPeriod?.start;
  if (start) repeat.boundsPeriod = undefined;
  return filled({ event: start ? [start] : undefined, repeat: filled(repeat), code });
};

/** `PRN` may be a pattern, a part of one such as `Q4H PRN`, or one of several priorities. */
const isAsNeeded = (codes: readonly (string | undefined)[]): boolean => codes.some((code) => /PRN/i.test(code ?? ''));

/** The TQ1 segment. */
export const toSchedule = (tq1: Segment, context: Context): Schedule => {
  tq1.skip(1);
  const pattern = tq1.field(3)?.part(1);
  const code = pattern?.get()?.toUpperCase();
  const priority = codeOf(tq1.field(9), context, ORDER_PRIORITY);
  const each = toDuration(tq1.field(13));
  const repeat: TimingRepeat = {
    ...repeatOf(code),
    boundsPeriod: periodBetween(tq1, 7, 8, context),
    boundsDuration: toDuration(tq1.field(6)),
    duration: each?.value,
    durationUnit: each?.code as TimeUnit | undefined,
    timeOfDay: tq1.map(4, (time) => toTime(time) ?? time.warn('this is not a time of day')),
  };
  repeat.count = toInteger(tq1.field(14), 1) ?? repeat.count;
  return {
    timing: timingOf(repeat, toCodeableConcept(pattern, context, ABBREVIATIONS)),
    quantity: toCompositeQuantity(tq1.field(2), context),
    priority: PRIORITIES.get(priority ?? ''),
    isAsNeeded: isAsNeeded([3, 9].flatMap((number) => tq1.map(number, (each) => each.part(1)?.get()) ?? [])),
    text: joined('\n', tq1.text(10), tq1.text(11)),
  };
};

/** The TQ data type, as in ORC-7, OBR-27 and RXE-1. */
export const toFieldSchedule = (tq: Field | undefined, context: Context): Schedule | undefined => {
  if (!tq) return undefined;
  const interval = tq.part(2);
  const code = interval?.get()?.toUpperCase();
  const priority = tq.get(6)?.toUpperCase();
  const [, letter = '', amount] = /^([SMHDWLX])([1-9]\d{0,5})$/.exec(tq.get(3)?.toUpperCase() ?? '') ?? [];
  const times = interval
    ?.get(2)
    ?.split(',')
    .filter((time) => /^([01]\d|2[0-3])[0-5]\d$/.test(time));
  const repeat: TimingRepeat = {
    ...repeatOf(code),
    boundsPeriod: toPeriod(tq, context, 4),
    boundsDuration: durationOf(amount, UNIT_LETTERS.get(letter)),
    timeOfDay: times?.length ? times.map((time) => `${time.slice(0, 2)}:${time.slice(2)}:00`) : undefined,
  };
  repeat.count = toInteger(tq, 1, 12) ?? (letter === 'X' ? Number(amount) : repeat.count);
  const abbreviation = ABBREVIATIONS.codings.get(code ?? '');
  return {
    timing: timingOf(repeat, code ? { coding: abbreviation && [abbreviation], text: interval?.get() } : undefined),
    quantity: toCompositeQuantity(tq.part(1), context),
    priority: PRIORITIES.get(priority ?? ''),
    isAsNeeded: isAsNeeded([code, priority]),
    text: joined('\n', tq.get(7), tq.get(8)),
  };
};

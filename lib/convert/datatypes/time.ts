import type { Period } from 'fhir/r4.js';
import type { Field } from '../../hl7v2/field.ts';
import type { Segment } from '../../hl7v2/segment.ts';
import type { Context } from '../context.ts';
import { DAY, type Zone } from './zone.ts';

/** Where a time without an offset gets one: from `zone` if that is set, else `offset`, which is MSH-7's. */
export interface Clock {
  readonly zone: Zone | undefined;
  readonly offset: string | undefined;
  /** The message's times so far, since it repeats a few of them many times. */
  readonly converted: Map<string, string>;
}

interface Moment {
  /** `YYYY`, `YYYY-MM` or `YYYY-MM-DD`. */
  readonly date: string;
  /** `hh:mm:ss`, with any fraction. */
  readonly time: string | undefined;
  readonly offset: string | undefined;
}

const TIME_OF_DAY = String.raw`(?:[01]\d|2[0-3])(?:[0-5]\d(?:[0-5]\d(?:\.\d{1,9})?)?)?`;
const OFFSET = String.raw`[+-](?:(?:0\d|1[0-3])(?::?[0-5]\d)?|14:?00)|Z`;
const DTM = new RegExp(String.raw`^\d{4}(?:\d\d(?:\d\d(?:${TIME_OF_DAY})?)?)?(?:${OFFSET})?$`);
const ISO_8601 = /^\d{4}-\d\d(?:$|-\d\d(?:$|[T ]\d\d:\d\d))/;
const NOT_A_TIME = 'this is not a time of the form YYYY[MM[DD[HH[MM[SS]]]]][+ZZZZ]';

const daysIn = (year: number, month: number): number => {
  if (month !== 2) return month === 4 || month === 6 || month === 9 || month === 11 ? 30 : 31;
  return year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0) ? 29 : 28;
};

/** The number that two digits spell, and NaN past the end. */
const pairAt = (text: string, index: number): number =>
  text.charCodeAt(index) * 10 + text.charCodeAt(index + 1) - 11 * 0x30;

const isOnCalendar = (text: string, digits: number): boolean => {
  const year = pairAt(text, 0) * 100 + pairAt(text, 2);
  const month = digits > 4 ? pairAt(text, 4) : 1;
  const day = digits > 6 ? pairAt(text, 6) : 1;
  return year > 0 && month >= 1 && month <= 12 && day >= 1 && day <= daysIn(year, month);
};

const parseMoment = (sent: string): Moment | undefined => {
  const text = sent[4] === '-' && ISO_8601.test(sent) ? sent.replace(/(?<=^.{4,7})-|[T :]/g, '') : sent;
  if (!DTM.test(text)) return undefined;
  let end = 4;
  while (end < text.length && text.charCodeAt(end) >= 0x2e && text.charCodeAt(end) <= 0x39) end++;
  if (!isOnCalendar(text, end)) return undefined;
  const year = text.slice(0, 4);
  const date =
    end > 6 ? `${year}-${text.slice(4, 6)}-${text.slice(6, 8)}` : end > 4 ? `${year}-${text.slice(4, 6)}` : year;
  const minute = end > 10 ? text.slice(10, 12) : '00';
  const time = end > 8 ? `${text.slice(8, 10)}:${minute}:${end > 12 ? text.slice(12, end) : '00'}` : undefined;
  if (end >= text.length - 1) return { date, time, offset: end < text.length ? 'Z' : undefined };
  const offset = `${text.slice(end, end + 3)}:${text.length > end + 3 ? text.slice(-2) : '00'}`;
  return { date, time, offset: offset === '-00:00' ? '+00:00' : offset };
};

const pad = (number: number): string => (number < 10 ? `0${number}` : `${number}`);

const formatOffset = (minutes: number): string =>
  `${minutes < 0 ? '-' : '+'}${pad(Math.trunc(Math.abs(minutes) / 60))}:${pad(Math.abs(minutes) % 60)}`;

const wallClockOf = ({ date, time = '00:00' }: Moment): number =>
  Date.UTC(+date.slice(0, 4), +date.slice(5, 7) - 1, +date.slice(8) || 1, +time.slice(0, 2), +time.slice(3, 5));

/** A zone that disagrees with MSH-7's offset is not the sender's. One that agrees knows its daylight saving. */
export const clockOf = (header: Segment, zone: Zone | undefined): Clock => {
  const sent = parseMoment(header.get(7) ?? '');
  if (!sent?.offset) return { zone, offset: undefined, converted: new Map() };
  const { offset } = sent;
  const numeric = offset === 'Z' ? '+00:00' : offset;
  const agrees = zone?.offsetsOf(wallClockOf(sent)).some((minutes) => formatOffset(minutes) === numeric);
  return { zone: agrees ? zone : undefined, offset, converted: new Map() };
};

const offsetFor = (moment: Moment, field: Field, { zone, offset }: Clock): string => {
  if (!zone) {
    if (offset) return offset;
    const fix = "pass --timezone, or set the feed's timezone, to a zone such as America/Chicago";
    throw field.fault('HL7_NO_TIME_ZONE', `neither this time nor MSH-7 has a time zone: ${fix}`);
  }
  const wallClock = wallClockOf(moment);
  const offsets = zone.offsetsOf(wallClock);
  if (offsets.length === 1) return formatOffset(offsets[0] as number);
  if (offset && offsets.map(formatOffset).includes(offset)) return offset;
  field.warn(`the clocks ${offsets.length ? 'repeat' : 'skip'} this time, so it has the offset from before the change`);
  return formatOffset(zone.offsetAt(wallClock - DAY));
};

/** A placeholder of zeros means that there is no time. */
const momentIn = (field: Field, component: number, isVital: boolean): Moment | undefined => {
  const text = field.get(component);
  if (!text) return undefined;
  const moment = parseMoment(text) ?? parseMoment(field.part(component)?.get() ?? '');
  if (moment || /^0+$/.test(text)) return moment;
  if (isVital) throw field.fault('HL7_BAD_TIME', NOT_A_TIME);
  return field.warn(NOT_A_TIME);
};

const dateTimeIn = (field: Field, component: number, isVital: boolean, context: Context): string | undefined => {
  const text = field.get(component);
  if (!text) return undefined;
  const { clock } = context;
  const known = clock.converted.get(text);
  if (known) return known;
  const moment = momentIn(field, component, isVital);
  if (!moment) return undefined;
  const dateTime = moment.time
    ? `${moment.date}T${moment.time}${moment.offset ?? offsetFor(moment, field, clock)}`
    : moment.date;
  clock.converted.set(text, dateTime);
  return dateTime;
};

/** DT, DTM or TS, as precise as it was sent. A malformed one is a warning. */
export const toDateTime = (field: Field | undefined, context: Context, component = 1): string | undefined =>
  field && dateTimeIn(field, component, false, context);

/** As `toDateTime`, for a time that a result's meaning rests on: a malformed one refuses the message. */
export const toVitalDateTime = (field: Field | undefined, context: Context, component = 1): string | undefined =>
  field && dateTimeIn(field, component, true, context);

/** As `toDateTime`, for the time of a result: a malformed one gives null, for the caller to mark as absent. */
export const toDateTimeOrNull = (field: Field | undefined, context: Context): string | null | undefined => {
  try {
    return toVitalDateTime(field, context);
  } catch (error) {
    context.unreadable.tolerate(error);
    return null;
  }
};

/** The calendar date as sent, whatever the time and zone. */
export const toDate = (field: Field | undefined, component = 1): string | undefined =>
  field && momentIn(field, component, false)?.date;

export const hasTime = (dateTime: string | undefined): dateTime is string =>
  dateTime !== undefined && dateTime.length > 10;

/** A FHIR `instant` needs a time of day, and none is invented. */
export const toInstant = (field: Field | undefined, context: Context): string | undefined => {
  const dateTime = toDateTime(field, context);
  return !dateTime || hasTime(dateTime) ? dateTime : field?.warn('this needs a time of day, and is left out');
};

/** TM as a FHIR `time`, which has no offset. */
export const toTime = (field: Field | undefined): string | undefined =>
  parseMoment(`20000101${field?.get()?.replaceAll(':', '') ?? ''}`)?.time;

/** FHIR requires that a period can be seen to end after it starts. `source` gets the warning where it does not. */
export const periodOf = (start: string | undefined, end: string | undefined, source?: Field): Period | undefined => {
  if (!start || !end) return start || end ? { start, end } : undefined;
  const areInstants = hasTime(start) && hasTime(end);
  const shared = Math.min(start.length, end.length);
  if (areInstants ? Date.parse(start) > Date.parse(end) : start.slice(0, shared) > end.slice(0, shared)) {
    source?.warn('a period ends before it starts, so its end is left out');
    return { start };
  }
  const isComparable = areInstants || start.slice(0, shared) !== end.slice(0, shared);
  return isComparable ? { start, end } : { start: start.slice(0, shared), end: end.slice(0, shared) };
};

/** DR, or any two components that are a start and an end. */
export const toPeriod = (field: Field | undefined, context: Context, start = 1, end = start + 1): Period | undefined =>
  field && field.size >= start
    ? periodOf(toDateTime(field, context, start), toDateTime(field, context, end), field)
    : undefined;

/** Two fields that are a start and an end. */
export const periodBetween = (segment: Segment, start: number, end: number, context: Context): Period | undefined => {
  const last = segment.field(end);
  return periodOf(toDateTime(segment.field(start), context), toDateTime(last, context), last);
};

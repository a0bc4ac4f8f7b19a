// What reports and results have in common when it is asked whether two statements mean the same one.
import { MDC } from '../convert/datatypes/code-systems.ts';
import { codesOf, codingsOf, conceptKey, effectiveOf, wordsOf } from './content.ts';
import { isProvisional, isSettled } from './fold.ts';
import type { History, Said, Statement } from './statement.ts';

const WITHDRAWN = new Set<unknown>(['cancelled', 'entered-in-error']);
const CORRECTIONS = new Set<unknown>(['corrected', 'amended', 'entered-in-error']);

export const isWithdrawal = (status: unknown): boolean => WITHDRAWN.has(status);
export const isCorrection = ({ resource }: Statement): boolean => CORRECTIONS.has(resource?.status);
export const isFinal = ({ resource }: Statement): boolean => isSettled(resource?.status);
export const latest = (history: History): Statement => history.at(-1) as Statement;
export const codeKeyOf = ({ resource }: Statement): string => conceptKey(resource?.code);
export const timeOf = ({ resource }: Said): string | undefined => effectiveOf(resource);

/** A sender may add, drop or swap an alternate code. Two local tests that share a LOINC code are still two. */
export const haveSameCode = (a: Statement, b: Statement): boolean => {
  const [one, other] = [new Set(codesOf(a.resource?.code)), new Set(codesOf(b.resource?.code))];
  if (!one.size || !other.size)
    return one.size === other.size && wordsOf(a.resource?.code) === wordsOf(b.resource?.code);
  return one.isSubsetOf(other) || other.isSubsetOf(one);
};

/** A day is the same as any time of it, and the zone makes no difference. */
export const isSameTime = (a: string | undefined, b: string | undefined): boolean =>
  a !== undefined && b !== undefined && (a.startsWith(b) || b.startsWith(a) || Date.parse(a) === Date.parse(b));

/** Monitors send each reading as unverified, so for a vital sign or a device's reading the status says nothing. */
const isMeasurement = ({ type, resource }: Statement): boolean =>
  type === 'Observation' &&
  (codesOf(resource?.category).includes('vital-signs') ||
    codingsOf(resource?.code).some(({ system }) => system === MDC));

/**
 * Whether a statement that corrects nothing is the next of a series, of which `history` is final already. Until then
 * the time can still change. A preliminary one with an earlier time is only late. Each time of a measurement is a
 * reading of its own.
 */
export const isNextInSeries = (statement: Statement, history: History): boolean => {
  const time = timeOf(statement);
  if (time && isMeasurement(statement))
    return history.every((each) => timeOf(each) !== undefined && !isSameTime(timeOf(each), time));
  const times = history.filter(isFinal).flatMap((each) => timeOf(each) ?? []);
  if (!time || !times.length || times.some((each) => isSameTime(each, time))) return false;
  if (!isProvisional(statement.resource?.status)) return true;
  return history.every((each) => !(Date.parse(timeOf(each) ?? '') >= Date.parse(time)));
};

// Which report each statement means, and which others a withdrawal takes along.
import { codesOf, extensionOf } from './content.ts';
import { isFiledByTime, isShortNumbered, subIdOf } from './filing.ts';
import type { Grouping } from './grouping.ts';
import {
  codeKeyOf,
  haveSameCode,
  isCorrection,
  isNextInSeries,
  isSameTime,
  isWithdrawal,
  latest,
  timeOf,
} from './likeness.ts';
import { fillersOf } from './marks.ts';
import { haveSameNumber, numberOf } from './numbers.ts';
import { byMessage, type History, referenceOf, type Said, type Statement, statedStatus } from './statement.ts';

/** The results that came with a statement about a report. */
export type ResultsOf = (report: Statement) => readonly Statement[];

export const isReport = ({ type, resource, isForeign, key }: Said): boolean =>
  type === 'DiagnosticReport' && resource !== undefined && !isForeign && !key;

export const resultsAmong = (statements: readonly Statement[]): ResultsOf => {
  const results = Map.groupBy(
    statements.filter(({ type, parent }) => parent && type === 'Observation'),
    ({ parent, message }) => `${parent} ${message.id}`,
  );
  return (report) => results.get(`${referenceOf(report)} ${report.message.id}`) ?? [];
};

export const withdraws = (statement: Statement): boolean => isWithdrawal(statedStatus(statement));
export const namesService = ({ resource }: Statement): boolean => !fillersOf({ code: resource?.code }).length;

/** The result, such as an organism, that a report follows from. */
const parentResultOf = ({ resource }: Statement): string | undefined => {
  const parts = extensionOf(resource, 'parent-result')?.extension;
  const [code, subId] = ['code', 'subId'].map((part) => parts?.find(({ url }) => url === part));
  return parts && `${codesOf(code?.valueCodeableConcept)[0]} ${subId?.valueString}`;
};

const hasService = (known: Statement, statement: Statement): boolean => {
  const [code] = codesOf(statement.resource?.code);
  const isSame = haveSameCode(known, statement) || (code !== undefined && code === codesOf(known.resource?.code)[0]);
  return isSame && parentResultOf(known) === parentResultOf(statement);
};

/** One accession can cover several orders. */
const isOfOtherOrder = (history: History, statement: Statement): boolean => {
  const placer = numberOf(statement, 'PLAC');
  const placers = history.flatMap((each) => numberOf(each, 'PLAC') ?? []);
  return placer !== undefined && placers.length > 0 && placers.every(({ value }) => value !== placer.value);
};

/** With no accession to tie them, two preliminary reports of different times are of two specimens. */
const isNextPreliminary = (statement: Statement, history: History): boolean =>
  [statement, ...history].every(
    (each) => statedStatus(each) === 'preliminary' && timeOf(each) && !numberOf(each, 'FILL'),
  ) && !history.some((each) => isSameTime(timeOf(each), timeOf(statement)));

/** One order can have many reports, so the placer's number tells only with the time, or in a correction. */
const hasNumber = (known: Statement, statement: Statement, isRevision: boolean): boolean => {
  if (known.id === statement.id) return true;
  const times = [timeOf(known), timeOf(statement)] as const;
  const hasSameTime = times[0] === times[1] || isSameTime(...times);
  if (isShortNumbered(statement) && !hasSameTime && !times.includes(undefined)) return false;
  return (
    haveSameNumber(known, statement, 'FILL') ??
    ((haveSameNumber(known, statement, 'PLAC') ?? known.message.sender === statement.message.sender) &&
      (hasSameTime || isRevision))
  );
};

/** Those in which a statement passes the test, or all if there is none. */
const preferring = (histories: readonly History[], test: (known: Statement) => boolean): readonly History[] => {
  const passing = histories.filter((history) => history.some(test));
  return passing.length ? passing : histories;
};

/** The reports that a statement could mean. `isRevision` says that it corrects or withdraws one. */
const meantBy = (statement: Statement, earlier: readonly History[], isRevision: boolean): readonly History[] => {
  if (!statement.resource) return earlier.filter((history) => history.some(({ id }) => id === statement.id));
  const isOfAny = isRevision && !namesService(statement);
  const possible = earlier.filter(
    (history) =>
      (isRevision || !isNextInSeries(statement, history)) &&
      !isOfOtherOrder(history, statement) &&
      !isNextPreliminary(statement, history) &&
      history.some((each) => (isOfAny || hasService(each, statement)) && hasNumber(each, statement, isRevision)),
  );
  const hasTime = (known: Statement) => isSameTime(timeOf(known), timeOf(statement));
  // One day of a series can be called off before it has a report.
  const isOfNewDay = withdraws(statement) && timeOf(statement) && !possible.some((history) => history.some(hasTime));
  if (isOfNewDay && new Set(possible.map(([first]) => timeOf(first))).size > 1) return [];
  const timely = preferring(possible, hasTime);
  if (isOfAny) return timely;
  const same = preferring(timely, ({ id }) => id === statement.id);
  const isSeries = new Set(timely.map(([first]) => `${timeOf(first)} ${numberOf(first, 'PLAC')?.value}`)).size > 1;
  return isSeries && isRevision ? timely : same;
};

/** Whether a correction or a withdrawal leaves it open which report it means. `meant` are those that it could. */
const isInDoubt = (revision: Statement, meant: readonly History[]): boolean =>
  meant.length
    ? meant.length > 1 && (!withdraws(revision) || namesService(revision))
    : !timeOf(revision) && isFiledByTime(revision);

/** A time of collection is put right by minutes or hours. */
const MAX_CORRECTED_MS = 12 * 3_600_000;

/**
 * With another time than a final report's, OBR-25 `X` either withdraws that or calls off the next of a series. With only
 * the placer's number, a correction for another day is in the same doubt.
 */
const mayMeanNext = (revision: Statement, history: History, correctsResults: boolean): boolean => {
  if (!isNextInSeries(revision, history)) return false;
  if (statedStatus(revision) === 'cancelled' && !correctsResults) return true;
  const apart = Math.abs(Date.parse(`${timeOf(revision)}`) - Date.parse(`${timeOf(latest(history))}`));
  return apart > MAX_CORRECTED_MS && !numberOf(revision, 'FILL');
};

/** Whether a correction or a withdrawal could as well mean a report that is not among the `meant`. */
const mayMeanAnother = (revision: Statement, meant: readonly History[], correctsResults: boolean): boolean => {
  const time = timeOf(revision);
  if (revision.isOfSeries && (!time || (!meant.length && !(withdraws(revision) && namesService(revision)))))
    return true;
  if (!time || meant.flat().some((each) => isSameTime(timeOf(each), time))) return false;
  if (new Set(meant.map(([first]) => timeOf(first))).size > 1) return true;
  // A reprocessing can shift the time of a revision that has found its report before.
  const hasFound = ({ resourceId }: Statement) => resourceId !== undefined && resourceId === revision.resourceId;
  return meant.some((each) => !each.some(hasFound) && mayMeanNext(revision, each, correctsResults));
};

/** A withdrawal as it counts for a further report, which keeps its own numbers, order and id. */
const passedOn = ({ message, resource }: Statement, [{ type, id, number }]: History): Statement => ({
  type,
  id,
  number,
  message,
  intent: 'update',
  resource: { resourceType: type, status: resource?.status },
});

/** The reports that follow from a report's results, as susceptibilities do from a culture's organisms. */
const followersOf = (report: History, others: readonly History[], resultsOf: ResultsOf): History[] => {
  const names = new Set<unknown>(
    report
      .flatMap(resultsOf)
      .flatMap(({ resource }) => codesOf(resource?.code).map((code) => `${code} ${subIdOf(resource)}`)),
  );
  return others.filter(
    ([first]) => names.has(parentResultOf(first)) && report.some((each) => hasNumber(each, first, true)),
  );
};

/** Sorts the statements about one patient's reports into a history for each. */
export const groupReports = (statements: readonly Statement[], resultsOf: ResultsOf): Grouping => {
  const histories: History[] = [];
  const ambiguous: Statement[] = [];
  const doubtful: Statement[] = [];
  for (const message of byMessage(statements)) {
    const unnamed = new Set(histories);
    const codes = new Set(message.map(codeKeyOf));
    const withdrawals = new Map<Statement, readonly History[]>();
    for (const statement of message) {
      // A report that the message names by its very codes is not another statement's to take.
      const open = [...unnamed].filter(
        ([first]) => codeKeyOf(first) === codeKeyOf(statement) || !codes.has(codeKeyOf(first)),
      );
      const correctsResults = resultsOf(statement).some(isCorrection);
      const isRevision = withdraws(statement) || isCorrection(statement) || correctsResults;
      const meant = meantBy(statement, open, isRevision);
      const isOfAll = withdraws(statement) && !namesService(statement);
      const isJudged = isRevision && !statement.isAdopted;
      const isDoubtful = isJudged && mayMeanAnother(statement, meant, correctsResults);
      const isAmbiguous = isJudged && !isDoubtful && isInDoubt(statement, meant);
      if (isDoubtful) doubtful.push(statement);
      if (isAmbiguous) ambiguous.push(statement);
      // A withdrawal of several stays with the one whose resource it went into, so that no id changes hands.
      const isOwn = ({ resourceId }: Statement) => isOfAll && !!resourceId && resourceId === statement.resourceId;
      const [history] = isAmbiguous || isDoubtful ? [] : preferring(meant, isOwn);
      if (history) {
        history.push(statement);
        unnamed.delete(history);
        if (withdraws(statement) && !statement.isAdopted) withdrawals.set(statement, isOfAll ? meant : [history]);
      } else histories.push([statement]);
    }
    for (const [withdrawal, reports] of withdrawals)
      for (const history of reports.flatMap((each) => [each, ...followersOf(each, [...unnamed], resultsOf)]))
        if (unnamed.delete(history)) history.push(passedOn(withdrawal, history));
  }
  return { histories, ambiguous, doubtful };
};

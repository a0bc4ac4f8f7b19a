// Which of a report's results each statement means, and which results a later message has ended.
import type { Reference } from 'fhir/r4.d.ts';
import { isSameJson, objectsIn } from '../fhir/json.ts';
import type { Resource } from '../fhir/resource.ts';
import { codesOf, conceptKey, effectiveOf, extensionOf, wordsOf } from './content.ts';
import { elementOf } from './elements.ts';
import { resultKey, subIdOf } from './filing.ts';
import { isProvisional, isSettled } from './fold.ts';
import type { Grouping } from './grouping.ts';
import { byMessage, type History, type Statement, statedStatus } from './statement.ts';

const WITHDRAWN = new Set<unknown>(['cancelled', 'entered-in-error']);
const CORRECTIONS = new Set<unknown>(['corrected', 'amended', 'entered-in-error']);

export const isWithdrawal = (status: unknown): boolean => WITHDRAWN.has(status);

const latest = (history: History): Statement => history.at(-1) as Statement;
const keyOf = ({ resource, id }: Statement): string => (resource ? resultKey(resource) : id);
const isCorrection = ({ resource }: Statement): boolean => CORRECTIONS.has(resource?.status);
const valuesOf = ({ resource }: Statement): unknown[] =>
  Object.entries(resource ?? {}).flatMap(([name, value]) => (elementOf(name) === 'value[x]' ? [value] : []));

/** What tells results apart that share a code and a sub-id. */
const DISTINCTIONS = [
  ({ resource }: Statement) => wordsOf(resource?.code),
  ({ resource }: Statement) => effectiveOf(resource),
];

type Choice = History | 'ambiguous' | undefined;

/** `twins` are the results of the statement's message that have its key, and `earlier` those of the messages before. */
const chooseAmong = (statement: Statement, twins: readonly Statement[], earlier: readonly History[]): Choice => {
  if (twins.length === 1 && earlier.length === 1) return earlier[0];
  let [said, known] = [twins, earlier];
  for (const partOf of DISTINCTIONS) {
    const differ = (statements: readonly Statement[]) => new Set(statements.map(partOf)).size > 1;
    if (!differ(said) && !differ(known.map(latest))) continue;
    said = said.filter((each) => partOf(each) === partOf(statement));
    known = known.filter((each) => partOf(latest(each)) === partOf(statement));
  }
  if (!known.length) return isCorrection(statement) && twins.length < earlier.length ? 'ambiguous' : undefined;
  if (said.length >= known.length || statement.isText) return known[said.indexOf(statement)];
  const unchanged = known.filter((each) => isSameJson(valuesOf(latest(each)), valuesOf(statement)));
  return unchanged.length === 1 ? unchanged[0] : 'ambiguous';
};

/** A correction may leave out the sub-id or the alternate code that its result came with. */
const chooseLoosely = (correction: Statement, earlier: readonly History[], repeated: ReadonlySet<string>): Choice => {
  const [code] = codesOf(correction.resource?.code);
  const subId = subIdOf(correction.resource);
  const meant = earlier.filter((history) => {
    const { resource, isText } = latest(history);
    const [codes, other] = [codesOf(resource?.code), subIdOf(resource)];
    const isSameTest =
      code === codes[0] &&
      (codes.length === 1 ||
        codesOf(correction.resource?.code).length === 1 ||
        conceptKey(resource?.code) === conceptKey(correction.resource?.code));
    return isSameTest && !isText && (!subId || !other || subId === other) && !repeated.has(keyOf(latest(history)));
  });
  return meant.length > 1 ? 'ambiguous' : meant[0];
};

/** Sorts the statements about one report's results into a history for each. */
export const groupResults = (statements: readonly Statement[]): Grouping => {
  const histories: History[] = [];
  const ambiguous: Statement[] = [];
  const byKey = new Map<string, History[]>();
  const byId = new Map<string, { history: History; twins: number }>();
  for (const message of byMessage(statements)) {
    const earlier = [...histories];
    const said = Map.groupBy(message, keyOf);
    const repeated = new Set(said.keys());
    const taken = new Set<History>();
    for (const [key, twins] of said) {
      const family = byKey.get(key) ?? [];
      const choose = (statement: Statement): Choice => {
        const same = byId.get(statement.id);
        // Two results of one report on a FHIR server are two, whatever they look like.
        if (statement.isAdopted)
          return (
            same?.history ?? (family.length === 1 && family[0]?.[0].parent !== statement.parent ? family[0] : undefined)
          );
        if (same && (same.twins === twins.length || !statement.resource) && (twins.length > 1 || family.length < 2))
          return same.history;
        if (family.length) return chooseAmong(statement, twins, family);
        return isCorrection(statement) && !statement.isText ? chooseLoosely(statement, earlier, repeated) : undefined;
      };
      const chosen = twins.map((statement) => {
        const choice = choose(statement);
        if (choice === 'ambiguous') ambiguous.push(statement);
        const history = choice === 'ambiguous' || !choice || taken.has(choice) ? undefined : choice;
        if (history) history.push(statement);
        else histories.push([statement]);
        const own = history ?? (histories.at(-1) as History);
        taken.add(own);
        byId.set(statement.id, { history: own, twins: twins.length });
        return own;
      });
      byKey.set(key, [...new Set([...family, ...chosen])]);
    }
  }
  return { histories, ambiguous };
};

/** A message that ends results without naming them. */
export interface Ending {
  /** The last statement of that message. What was said up to it is over. */
  readonly by: Statement;
  readonly status: unknown;
}

/** The last withdrawal of a report, a document or a dose, which takes its results along. */
export const withdrawalOf = (parent: readonly Statement[]): Ending | undefined => {
  const by = parent.findLast((each) => isWithdrawal(statedStatus(each)) && !each.referredFrom);
  return by && { by, status: statedStatus(by) };
};

const { compare } = new Intl.Collator('en', { numeric: true });
const lineNumberOf = ({ resource }: Statement): string => subIdOf(resource) ?? '1';
const firstLineOf = (lines: readonly Statement[]): string =>
  lines.map(lineNumberOf).reduce((first, each) => (compare(each, first) < 0 ? each : first));

/**
 * TX and FT lines under one code are one text. A message that starts at its first line replaces it whole, which ends
 * the lines that it does not repeat. A preliminary text never ends a final line.
 */
export const replacedLines = (results: readonly History[], statements: readonly Statement[]): Map<History, Ending> => {
  const endings = new Map<History, Ending>();
  if (!statements.some(({ isText }) => isText)) return endings;
  const historyOf = new Map(results.flatMap((history) => history.map((each) => [each, history])));
  // What came before there was a mark for lines counts as one, where a line has its code.
  const isLine = ({ isText, isAdopted, resource }: Statement) => isText || (isAdopted && resource?.valueString);
  for (const lines of Map.groupBy(statements.filter(isLine), ({ resource }) => conceptKey(resource?.code)).values()) {
    const standing = new Map<History | undefined, Statement>();
    for (const message of byMessage(lines)) {
      const given = message.filter(({ resource }) => !isWithdrawal(resource?.status));
      const [by] = given;
      if (by?.isText && standing.size && compare(firstLineOf(given), firstLineOf([...standing.values()])) <= 0) {
        const repeated = new Set(message.map((each) => historyOf.get(each)));
        const isFinal = !given.every(({ resource }) => isProvisional(resource?.status));
        for (const [history, { resource }] of standing) {
          if (!history || repeated.has(history) || (isSettled(resource?.status) && !isFinal)) continue;
          endings.set(history, { by, status: 'entered-in-error' });
          standing.delete(history);
        }
      }
      for (const line of message) standing.set(historyOf.get(line), line);
    }
  }
  return endings;
};

const isProse = ({ isText }: Statement, result: Resource): boolean => {
  if (typeof result.valueString !== 'string' || extensionOf(result, 'units')) return false;
  if (codesOf(result.interpretation).some((flag) => flag !== 'N')) return false;
  // An ST of a word or two, such as "Not detected", is an answer and no text.
  return isText ? !/^[<>=\s]*[\d.]+$/.test(result.valueString) : /\S\s+\S+\s+\S/.test(result.valueString);
};

/** Whether a result is preliminary text that the final report did not repeat. */
export const isLeftBehind = (history: History, result: Resource, report: readonly Statement[]): boolean =>
  isProvisional(result.status) &&
  result.status !== 'unknown' &&
  !isSettled(latest(history).reportStatus) &&
  isProse(latest(history), result) &&
  report.some((each) => isSettled(statedStatus(each)) && each.resource?.result && !each.isAdopted);

/** A message may list only the results that changed. One that lists them all gives their order. */
export const resultsOf = (report: readonly Statement[], isGone: (reference: unknown) => boolean): Reference[] => {
  const lists = report.map(({ resource }) => objectsIn(resource?.result as Reference[]));
  const standing = (references: readonly Reference[]) =>
    [...new Map(references.map((each) => [each.reference, each])).values()].filter(
      ({ reference }) => !isGone(reference),
    );
  const [all, last] = [standing(lists.flat()), standing(lists.at(-1) ?? [])];
  return last.length === all.length ? last : all;
};

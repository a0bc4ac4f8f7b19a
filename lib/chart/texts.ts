// Results that are text: which lines a later message replaces, adds to, or leaves behind.
import type { Resource } from '../fhir/resource.ts';
import { codesOf, extensionOf } from './content.ts';
import { subIdOf } from './filing.ts';
import { isProvisional, isSettled } from './fold.ts';
import { codeKeyOf, isFinal, isWithdrawal, latest } from './likeness.ts';
import type { Ending } from './report-state.ts';
import { byMessage, type History, type Statement, statedStatus } from './statement.ts';

const { compare } = new Intl.Collator('en', { numeric: true });
const lineNumberOf = ({ resource }: Statement): string => subIdOf(resource) ?? '1';
const firstLineOf = (lines: readonly Statement[]): string =>
  lines.map(lineNumberOf).reduce((first, each) => (compare(each, first) < 0 ? each : first));
const isGiven = ({ resource }: Statement): boolean => !isWithdrawal(resource?.status);

export const textOf = ({ resource }: Statement): string => `${resource?.valueString ?? ''}`;
export const isFirstLine = (statement: Statement): boolean => compare(lineNumberOf(statement), '1') <= 0;

const squeezed = (text: string): string => text.replace(/\s+/g, ' ').trim();

/** Gives a test of whether `text` has all of another text: line by line, or at its start however the lines are broken. */
export const repeatedIn = (text: string): ((other: string) => boolean) => {
  const lines = new Set(['', ...text.split('\n').map(squeezed)]);
  const whole = `${squeezed(text)} `;
  return (other) =>
    other.split('\n').every((line) => lines.has(squeezed(line))) || whole.startsWith(`${squeezed(other)} `);
};

const lengthOf = (text: Statement): number => textOf(text).split('\n').length;

/** Whether a text skips some of the line numbers that `known` had, and so may be only the lines that changed. */
export const isExcerptOf = (text: Statement, known: Statement): boolean =>
  (text.lineAfterGap ?? 0) > (known.firstLine ?? 1) && lengthOf(text) < lengthOf(known);

/** The word tells, or OBX-11 `A` or `B` on a text's first line. */
const opensAddendum = (line: Statement): boolean => {
  const status = line.resource?.status;
  if (!isSettled(status)) return false;
  if (/^\W*addend/i.test(textOf(line))) return true;
  return status === 'amended' && line.reportStatus !== 'corrected' && isFirstLine(line);
};

/** Those of one message's lines that add to a text. They replace only what they repeat. */
export const addendaIn = (message: readonly Statement[]): Set<Statement> => {
  const lines = message.filter((each) => each.isText && !each.isAdopted && isGiven(each));
  const texts = Map.groupBy(lines, (each) => `${each.parent} ${codeKeyOf(each)}`).values() as Iterable<History>;
  return new Set([...texts].flatMap((text) => (opensAddendum(text[0]) ? text : [])));
};

const WHOLE_SHARE = 0.8;

/** The number or the date in "Addendum 2:". */
const headingOf = (line: Statement): string | undefined => /^\W*addend\w*[\s#(]*([\d/.-]*\d)/i.exec(textOf(line))?.[1];

/** Gives a test of whether an addendum ends a line. `isCumulative` says that its message repeats other results. */
const endedByAddendum = (given: History, standing: readonly Statement[], isCumulative: boolean) => {
  const [{ resource, reportStatus }] = given;
  const isCorrected = resource?.status === 'corrected';
  const corrects = isCorrected || reportStatus === 'corrected';
  const { true: addenda = [], false: body = [] } = Object.groupBy(
    byMessage(standing),
    ([first]) => `${opensAddendum(first)}`,
  );
  // A corrected report often opens with a note of why. The rest is then about as long as the text that it replaces.
  const [, ...rest] = given.flatMap((each) => textOf(each).split('\n'));
  const bodyLength = body.flat().map(textOf).join('\n').length;
  const isWhole = corrects && bodyLength > 0 && rest.join('\n').length >= WHOLE_SHARE * bodyLength;
  const isNamesake = ([first]: History) => headingOf(first) === headingOf(given[0]);
  const replaced = isCorrected || (corrects && isCumulative) ? addenda.findLast(isNamesake) : undefined;
  const isRepeated = repeatedIn(given.map(textOf).join('\n'));
  return (line: Statement): boolean =>
    (isWhole && isFirstLine(given[0])) || replaced?.includes(line) || (textOf(line) !== '' && isRepeated(textOf(line)));
};

/** Gives a test of whether a message's lines end a line of their text that they do not name. */
const endedBy = (
  given: History,
  standing: readonly Statement[],
  isCumulative: boolean,
): ((line: Statement) => boolean) => {
  if (opensAddendum(given[0])) return endedByAddendum(given, standing, isCumulative);
  const isWhole = compare(firstLineOf(given), firstLineOf(standing)) <= 0;
  const isPreliminary = given.every(({ resource }) => isProvisional(resource?.status));
  return (line) => isWhole && !(isPreliminary && isFinal(line));
};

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
  const told = Map.groupBy(statements, ({ message }) => message.id);
  // A text stays one when it gains or loses an alternate code.
  const firstCodes = new Map<string, string>();
  const firstCodeOf = (line: Statement) => firstCodes.get(codeKeyOf(line)) ?? codeKeyOf(line);
  for (const history of results)
    for (const each of history)
      if (!firstCodes.has(codeKeyOf(each))) firstCodes.set(codeKeyOf(each), firstCodeOf(history[0]));
  for (const lines of Map.groupBy(statements.filter(isLine), firstCodeOf).values()) {
    const standing = new Map<History | undefined, Statement>();
    for (const message of byMessage(lines)) {
      const [by, ...more] = message.filter(isGiven);
      if (by?.isText && standing.size) {
        const named = new Set(message.map((each) => historyOf.get(each)));
        const isEnded = endedBy(
          [by, ...more],
          [...standing.values()],
          Number(told.get(by.message.id)?.length) > message.length,
        );
        for (const [history, line] of standing) {
          if (!history || named.has(history) || !isEnded(line)) continue;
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
  const { valueString: text } = result;
  if (typeof text !== 'string' || extensionOf(result, 'units')) return false;
  if (codesOf(result.interpretation).some((flag) => flag !== 'N')) return false;
  if (isText) return !/^[<>=\s]*[\d.]+$/.test(text);
  // An ST also carries numbers and answers, such as ">100,000 CFU/mL", "1:160", "S" and "Reactive".
  if (result.referenceRange || /^(positive|reactive|detected|present)$/i.test(text.trim())) return false;
  return /\p{L}{3}/u.test(text) && !/^[<>=\s]*\d\S*(\s+\S+)?$/.test(text);
};

/** Whether a result is preliminary text that the final report did not repeat. With no OBX-11, its report's status tells. */
export const isLeftBehind = (history: History, result: Resource, report: readonly Statement[]): boolean =>
  isProvisional(result.status === 'unknown' ? latest(history).reportStatus : result.status) &&
  !(result.status === 'unknown' ? history : [latest(history)]).some(({ reportStatus }) => isSettled(reportStatus)) &&
  isProse(latest(history), result) &&
  report.some((each) => isSettled(statedStatus(each)) && each.resource?.result && !each.isAdopted);

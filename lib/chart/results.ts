// Which of a report's results each statement means.
import { isSameJson } from '../fhir/json.ts';
import { codesOf, conceptKey, sendersIdentifiers, wordsOf } from './content.ts';
import { elementOf } from './elements.ts';
import { resultKey, subIdOf } from './filing.ts';
import { isProvisional } from './fold.ts';
import type { Grouping } from './grouping.ts';
import { haveSameCode, isCorrection, isFinal, isNextInSeries, isWithdrawal, latest, timeOf } from './likeness.ts';
import { byMessage, type History, type Statement } from './statement.ts';
import { addendaIn, isExcerptOf, isFirstLine, repeatedIn, textOf } from './texts.ts';

/** Unset for a result that is new. */
type Choice = History | 'ambiguous' | undefined;

const resultKeyOrId = ({ resource, id }: Statement): string => (resource ? resultKey(resource) : id);
const valuesOf = ({ resource }: Statement): unknown[] =>
  Object.entries(resource ?? {}).flatMap(([name, value]) => (elementOf(name) === 'value[x]' ? [value] : []));
const hasValueOf = (history: History, statement: Statement): boolean =>
  isSameJson(valuesOf(latest(history)), valuesOf(statement));
/** Some senders say only in OBR-25 that they correct a result. */
const mayCorrect = (statement: Statement): boolean => isCorrection(statement) || statement.reportStatus === 'corrected';
const codesIn = ({ resource }: Statement): string[] => {
  const codes = codesOf(resource?.code);
  return codes.length ? codes : [conceptKey(resource?.code)];
};

/** A comment often comes as text under the code of the number that it is about. */
const isOtherKind = (a: Statement, b: Statement): boolean =>
  a.isText !== b.isText && valuesOf(a.isText ? b : a).some((value) => typeof value !== 'string');

/** Text takes a final number's place, or a number a final text's, only in a correction that can mean nothing else. */
const ofItsKind = (statement: Statement, family: readonly History[]): readonly History[] => {
  const same = family.filter((history) => !isOtherKind(latest(history), statement));
  return same.length ? same : family.filter((history) => isCorrection(statement) || !history.some(isFinal));
};

/** What tells results apart that share a code and a sub-id. */
const DISTINCTIONS = [({ resource }: Statement) => wordsOf(resource?.code), timeOf];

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
  const unchanged = known.filter((each) => hasValueOf(each, statement));
  return unchanged.length === 1 ? unchanged[0] : 'ambiguous';
};

const ANY = '*';
const instanceOf = ({ resource }: Statement): string | undefined => sendersIdentifiers(resource)[0]?.value;
const namesFrom = (statement: Statement, subIds: readonly string[], instances: readonly string[]): string[] =>
  codesIn(statement).flatMap((code) => subIds.flatMap((subId) => instances.map((each) => `${code}|${subId}|${each}`)));

/** A result is listed under each of its codes, with and without its sub-id and OBX-21, so none need be searched for. */
const namesOf = (statement: Statement): string[] =>
  namesFrom(statement, [subIdOf(statement.resource) ?? '', ANY], [instanceOf(statement) ?? '', ANY]);

/** The names of the results whose sub-id and OBX-21 do not contradict a statement's. A correction may have a new OBX-21. */
const namesAskedBy = (statement: Statement): string[] => {
  const asked = (part: string | undefined) => (part ? [part, ''] : [ANY]);
  const instance = isCorrection(statement) ? undefined : instanceOf(statement);
  return namesFrom(statement, asked(subIdOf(statement.resource)), asked(instance));
};

/** Whether a statement can be about a result that has one of the names that it asks for. */
const resembles = (statement: Statement, history: History): boolean => {
  const known = latest(history);
  const subId = subIdOf(known.resource);
  if (!haveSameCode(known, statement) || known.isText !== statement.isText) return false;
  // A line's sub-id is its place in a text, and `replacedLines` knows what a missing one means.
  if (statement.isText) return subId === subIdOf(statement.resource);
  if (isCorrection(statement)) return true;
  if (!subId && !isFirstLine(statement)) return false;
  // Two finals with other keys and other values are two results, unless the report says that it is corrected.
  return mayCorrect(statement) || !isFinal(statement) || !history.some(isFinal) || hasValueOf(history, statement);
};

const listUnder = (index: Map<string, Set<History>>, key: string, history: History): void => {
  index.set(key, (index.get(key) ?? new Set<History>()).add(history));
};

/** What a message says of a report's results. */
interface Telling {
  readonly byKey: ReadonlyMap<string, readonly Statement[]>;
  readonly addenda: ReadonlySet<Statement>;
  readonly corrects: boolean;
  /** Whether it has the next reading of some result, with another value. Then it is no panel that was sent again. */
  readonly goesOn: boolean;
}

const twinsOf = (statement: Statement, byKey: Telling['byKey']): readonly Statement[] =>
  (byKey.get(resultKeyOrId(statement)) ?? []).filter((each) => !isOtherKind(each, statement));

/** A report's results, as the messages so far have given them. */
class Results {
  readonly #byId = new Map<string, { history: History; twins: number }>();
  readonly #byKey = new Map<string, Set<History>>();
  readonly #byName = new Map<string, Set<History>>();
  /** Addenda that came with the sub-id of another line, which a correction with that sub-id means. */
  readonly #addenda = new Set<History>();
  readonly #reportTimes: ReadonlyMap<string, string | undefined>;

  constructor(report: readonly Statement[]) {
    this.#reportTimes = new Map(report.map((each) => [each.message.id, timeOf(each)]));
  }

  choose(statement: Statement, telling: Telling): Choice {
    const choice = this.#byRules(statement, telling);
    const isExcerpt = typeof choice === 'object' && mayCorrect(statement) && isExcerptOf(statement, latest(choice));
    return isExcerpt ? 'ambiguous' : choice;
  }

  isNextWithNewValue(statement: Statement): boolean {
    const [history, another] = this.#byKey.get(resultKeyOrId(statement)) ?? [];
    return !!history && !another && this.#isOtherReading(statement, history, true) && !hasValueOf(history, statement);
  }

  /** The first rule that applies decides. */
  #byRules(statement: Statement, { byKey, addenda, corrects, goesOn }: Telling): Choice {
    const twins = twinsOf(statement, byKey);
    const namesake = this.#byId.get(statement.id);
    const family = ofItsKind(statement, [...(this.#byKey.get(resultKeyOrId(statement)) ?? [])]);

    // 1. A deletion has only its id. And two results of one report on a FHIR server are two, whatever they look like.
    if (!statement.resource) return namesake?.history;
    if (statement.isAdopted) {
      const isOfOtherCopy = family.length === 1 && family[0]?.[0].parent !== statement.parent;
      return namesake?.history ?? (isOfOtherCopy ? family[0] : undefined);
    }

    // 2. An addendum means only the text that it repeats.
    if (addenda.has(statement)) return this.#repeatedBy(statement, family);

    // 3. Results with its code, sub-id and OBX-21. Where a message repeats a set of twins, their ids pair them.
    const isSole = family.length === 1 && twins.length === 1;
    // A panel that is sent again as it fills up, or for a correction, can give all its results the time of sending.
    const isResent = (history: History) =>
      isSole &&
      byKey.size > 1 &&
      !goesOn &&
      (corrects || isProvisional(latest(history).reportStatus)) &&
      hasValueOf(history, statement);
    const isOpen = (history: History) => isResent(history) || !this.#isOtherReading(statement, history, isSole);
    const isSameSet =
      namesake?.twins === twins.length && (twins.length > 1 || !this.#byKey.has(resultKeyOrId(statement)));
    if (isSameSet && isOpen(namesake.history) && !this.#addenda.has(namesake.history)) return namesake.history;
    const open = family.filter((history) => isOpen(history) && !this.#addenda.has(history));
    if (open.length) return chooseAmong(statement, twins, open);
    if (family.length) return undefined;

    // 4. Where none has that key, the one result that resembles it and that the message does not name otherwise.
    const named = new Set(namesAskedBy(statement).flatMap((name) => [...(this.#byName.get(name) ?? [])]));
    const similar = [...named].filter(
      (history) => resembles(statement, history) && !byKey.has(resultKeyOrId(latest(history))),
    );
    const meant = similar.filter((history) => !this.#isOtherReading(statement, history, similar.length === 1));
    if (meant.length < 2) return meant[0];
    return mayCorrect(statement) && !statement.isText ? 'ambiguous' : undefined;
  }

  /** For the messages that follow. Call it once all of a message's statements have chosen, since none can mean another. */
  note(statement: Statement, history: History, { byKey, addenda }: Telling): void {
    const key = resultKeyOrId(statement);
    if (history.length === 1 && addenda.has(statement) && this.#byKey.has(key)) this.#addenda.add(history);
    this.#byId.set(statement.id, { history, twins: twinsOf(statement, byKey).length });
    listUnder(this.#byKey, key, history);
    for (const name of namesOf(statement)) listUnder(this.#byName, name, history);
  }

  #repeatedBy(addendum: Statement, family: readonly History[]): Choice {
    const isRepeated = repeatedIn(textOf(addendum));
    return family.find((history) => isRepeated(textOf(latest(history))));
  }

  /** Whether a result is an earlier one of the statement's series. `isSole` says that no other could be meant. */
  #isOtherReading(statement: Statement, history: History, isSole: boolean): boolean {
    const isReading = !statement.isText && valuesOf(statement).length > 0 && !isWithdrawal(statement.resource?.status);
    if (!isReading || isCorrection(statement) || (isSole && mayCorrect(statement))) return false;
    // A result with no time of its own follows its report's, which the final report may have put right.
    const hasReportsTime = (each: Statement) => timeOf(each) === this.#reportTimes.get(each.message.id);
    const isRepeat = hasReportsTime(statement) && hasReportsTime(latest(history)) && hasValueOf(history, statement);
    return !isRepeat && isNextInSeries(statement, history);
  }
}

/** Sorts the statements about one report's results into a history for each. */
export const groupResults = (statements: readonly Statement[], report: readonly Statement[]): Grouping => {
  const histories: History[] = [];
  const ambiguous: Statement[] = [];
  const results = new Results(report);
  const messages = byMessage(statements);
  for (const message of messages) {
    const telling = {
      byKey: Map.groupBy(message, resultKeyOrId),
      addenda: addendaIn(message),
      corrects: message.some(isCorrection),
      goesOn: message.some((statement) => results.isNextWithNewValue(statement)),
    };
    const choices = new Map(message.map((statement) => [statement, results.choose(statement, telling)]));
    const taken = new Set<History>();
    for (const [statement, choice] of choices) {
      if (choice === 'ambiguous') ambiguous.push(statement);
      const known = choice === 'ambiguous' || !choice || taken.has(choice) ? undefined : choice;
      const history: History = known ?? [statement];
      if (known) known.push(statement);
      else histories.push(history);
      taken.add(history);
      if (message !== messages.at(-1)) results.note(statement, history, telling);
    }
  }
  return { histories, ambiguous };
};

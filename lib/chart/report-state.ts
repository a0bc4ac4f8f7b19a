// What a report's statements make of it and of its results.
import type { Reference } from 'fhir/r4.d.ts';
import { objectsIn } from '../fhir/json.ts';
import { isSettled } from './fold.ts';
import { isFinal } from './likeness.ts';
import { namesService, type ResultsOf, withdraws } from './reports.ts';
import { type Statement, statedStatus } from './statement.ts';

/** A message that ends results without naming them. */
export interface Ending {
  /** A statement of that message. What was said up to it is over. */
  readonly by: Statement;
  readonly status: unknown;
}

/** The last withdrawal of a report, a document or a dose, which takes its results along. */
export const withdrawalOf = (parent: readonly Statement[]): Ending | undefined => {
  const by = parent.findLast((each) => withdraws(each) && !each.referredFrom);
  return by && { by, status: statedStatus(by) };
};

/** The ids of the messages that only a withdrawal let past a final report. What is preliminary does not bring it back. */
export const outrankedIn = (report: readonly Statement[], resultsOf: ResultsOf): Set<string> => {
  const outranked = new Set<string>();
  let [wasFinal, isWithdrawn] = [false, false];
  for (const each of report) {
    if (withdraws(each)) isWithdrawn = true;
    else if (isSettled(statedStatus(each))) [wasFinal, isWithdrawn] = [true, false];
    else if (wasFinal && isWithdrawn && !resultsOf(each).some(isFinal)) outranked.add(each.message.id);
    else isWithdrawn = false;
  }
  return outranked;
};

/** Without OBR-4 a message cannot say which of its number's orders a report answers. */
export const asStated = (report: Statement): Statement =>
  namesService(report) ? report : { ...report, assumed: [...(report.assumed ?? []), 'basedOn'] };

/** A message may list only the results that changed. One that lists them all gives their order. */
export const listedResults = (report: readonly Statement[], isGone: (reference: unknown) => boolean): Reference[] => {
  const lists = report.map(({ resource }) => objectsIn(resource?.result as Reference[]));
  const standing = (references: readonly Reference[]) =>
    [...new Map(references.map((each) => [each.reference, each])).values()].filter(
      ({ reference }) => !isGone(reference),
    );
  const [all, last] = [standing(lists.flat()), standing(lists.at(-1) ?? [])];
  return last.length === all.length ? last : all;
};

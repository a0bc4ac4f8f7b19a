// An appointment is known by its filler's number. Before it has one, it can have come under the placer's alone.
import { isSameJson } from '../fhir/json.ts';
import { extensionOf } from './content.ts';
import type { Grouping } from './grouping.ts';
import { haveSameNumber, numberOf } from './numbers.ts';
import { type History, inOrder, referenceOf, type Statement } from './statement.ts';

const occurrenceOf = ({ resource }: Statement) => extensionOf(resource, 'appointment-occurrence');

const isSameBooking = (a: Statement, b: Statement): boolean =>
  haveSameNumber(a, b, 'PLAC') === true && isSameJson(occurrenceOf(a), occurrenceOf(b));

/** Sorts the statements about appointments into a history for each. */
export const groupAppointments = (statements: readonly Statement[]): Grouping => {
  const byId = [...Map.groupBy(statements, referenceOf).values()] as History[];
  const isFilled = (history: History) => history.some((each) => numberOf(each, 'FILL'));
  const histories = byId.filter(isFilled);
  const placed = byId.filter((each) => !isFilled(each));
  const unfilled = placed.filter((history) => {
    // One request can be filled by several appointments, and the first then stands for it.
    const index = histories.findIndex((filled) => filled.some((each) => isSameBooking(history[0], each)));
    if (index >= 0) histories[index] = inOrder([...history, ...(histories[index] as History)]) as History;
    return index < 0;
  });
  return { histories: [...histories, ...unfilled], ambiguous: [] };
};

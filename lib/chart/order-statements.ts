// What one statement says of an order: what was ordered, and what is to be done with it.
import type { Coding, Reference } from 'fhir/r4.d.ts';
import { BASE } from '../convert/urls.ts';
import { codesOf, codingsOf, extensionOf, wordsOf } from './content.ts';
import { isUpdate, type Statement } from './statement.ts';

const codeAt = ({ resource }: Statement, extension: string): string | undefined =>
  codesOf(extensionOf(resource, extension)?.valueCodeableConcept)[0]?.toUpperCase();

/** ORC-1. */
export const controlCodeOf = (statement: Statement): string | undefined => codeAt(statement, 'order-control');

/** ORC-5. */
export const stateCodeOf = (statement: Statement): string | undefined => codeAt(statement, 'order-status');

/** The concepts that say what was ordered: the service, or the drug as it was asked for and as it is given. */
const itemsOf = ({ resource }: Statement): unknown[] =>
  [
    resource?.code,
    resource?.itemCodeableConcept,
    resource?.medicationCodeableConcept,
    resource?.medicationReference && { text: (resource.medicationReference as Reference).display },
    extensionOf(resource, 'requested-medication')?.valueCodeableConcept,
  ].filter((item) => item && codingsOf(item)[0]?.system?.endsWith('data-absent-reason') !== true);

const namesOf = (statement: Statement): string[] =>
  itemsOf(statement).flatMap((item) => (codesOf(item).length ? codesOf(item) : wordsOf(item)));

export const namesItem = (statement: Statement): boolean => namesOf(statement).length > 0;

export const haveSameItem = (a: Statement, b: Statement): boolean => {
  const names = namesOf(b);
  return namesOf(a).some((name) => names.includes(name));
};

/** Two codes of one system are two things. A laboratory's own code may well stand for the service that was ordered. */
export const haveOtherItems = (a: Statement, b: Statement): boolean => {
  const [one = [], other = []] = [a, b].map((each): Coding[] => itemsOf(each).flatMap(codingsOf));
  return !haveSameItem(a, b) && one.some(({ system }) => other.some((coding) => coding.system === system));
};

/** A placer and a filler can each have a local code of their own for one service. */
export const hasStandardCode = (statement: Statement): boolean =>
  itemsOf(statement).some((item) => codingsOf(item).some(({ system }) => system && !system.startsWith(BASE)));

export const isNew = (statement: Statement): boolean =>
  statement.isAdopted === true || controlCodeOf(statement) === 'NW' || controlCodeOf(statement) === 'SN';

const PLACERS_CODES = new Set<unknown>(['NW', 'CA', 'DC', 'HD', 'RL', 'XO', 'RP', 'RO']);

/** Whether ORC-1 shows that both come from the placer, or both from the filler. */
export const areOfOneSide = (a: Statement, b: Statement): boolean =>
  PLACERS_CODES.has(controlCodeOf(a)) === PLACERS_CODES.has(controlCodeOf(b));

/** An ORC alone does not say what kind of order it is about, whichever message it comes in. */
export const isControl = (statement: Statement): boolean => {
  const { type, resource } = statement;
  if (!isUpdate(statement) || (type !== 'ServiceRequest' && type !== 'MedicationRequest')) return false;
  const isAlone = !namesItem(statement) && !resource?.dosageInstruction && !resource?.dispenseRequest;
  return isAlone && (controlCodeOf(statement) ?? 'NW') !== 'NW';
};

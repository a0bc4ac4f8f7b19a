// What a resource is, after the statements about it in their order.
import type { Dosage } from 'fhir/r4.d.ts';
import { isSameJson, type JsonObject, objectsIn } from '../fhir/json.ts';
import type { Resource } from '../fhir/resource.ts';
import { clear } from './clear.ts';
import { followCourse } from './course.ts';
import { elementOf, elementsOf, withoutElements } from './elements.ts';
import { fillersOf } from './marks.ts';
import { merge } from './merge.ts';
import { keepsPriorPlaces, mergePlaces } from './places.ts';
import type { Statement } from './statement.ts';

const SETTLED = new Set<unknown>(['final', 'amended', 'corrected', 'appended']);
const PROVISIONAL = new Set<unknown>(['registered', 'partial', 'preliminary', 'unknown']);
const RESULT_STATUS = new Map([
  ['Observation', 'status'],
  ['DiagnosticReport', 'status'],
  ['DocumentReference', 'docStatus'],
]);

export const isSettled = (status: unknown): boolean => SETTLED.has(status);
export const isProvisional = (status: unknown): boolean => PROVISIONAL.has(status);

/** Whether `a` is a final result and `b` one that is not yet. Then `a` stands, whichever is newer. */
export const outranks = (a: Resource, b: Resource): boolean => {
  const status = RESULT_STATUS.get(a.resourceType);
  return status !== undefined && isSettled(a[status]) && isProvisional(b[status]);
};

/** What a result that is set aside may still bring, such as the text of a document of which only the status has come. */
const withGapsFilled = (stored: Resource, incoming: Resource): Resource => {
  const gaps = fillersOf(stored);
  const fillings = Object.entries(incoming).filter(([name]) => gaps.includes(elementOf(name)));
  return merge(stored, Object.fromEntries(fillings)) as Resource;
};

/**
 * A dosage comes from several segments, and an update may bring only some. Words are kept only beside the dose and the
 * timing that they described.
 */
const mergeDosage = (stored: Resource, incoming: Resource): Dosage[] | undefined => {
  const [olds, news] = [stored, incoming].map((each) => objectsIn(each.dosageInstruction as Dosage[]));
  const [[old], [given]] = [olds ?? [], news ?? []];
  const drug = incoming.medicationCodeableConcept;
  if (!old || !given || olds?.length !== 1 || news?.length !== 1) return undefined;
  if (drug && !isSameJson(drug, stored.medicationCodeableConcept)) return undefined;
  const differs = (name: 'timing' | 'doseAndRate') => given[name] && !isSameJson(given[name], old[name]);
  const outdated = [
    ...(given.timing ? ['asNeeded[x]'] : []),
    ...(differs('timing') || differs('doseAndRate') ? ['text', 'extension'] : []),
  ];
  return [{ ...withoutElements(old as JsonObject, outdated), ...given }];
};

/** What the statement does not really say, though its resource has it. */
const unsaidOver = (stored: Resource, { resource, assumed = [] }: Statement): string[] => {
  const held = assumed.length ? elementsOf(stored) : [];
  // PID-30 `Y` alone adds nothing to a time of death.
  const knowsDeath = resource?.deceasedBoolean === true && stored.deceasedDateTime;
  return [...assumed.filter((element) => held.includes(element)), ...(knowsDeath ? ['deceased[x]'] : [])];
};

const update = (stored: Resource, incoming: Resource, statement: Statement): Resource => {
  if (outranks(stored, incoming)) return withGapsFilled(stored, incoming);
  if (statement.isSnapshot) return incoming;
  const cleared = statement.cleared?.filter((path) => !keepsPriorPlaces(statement, path)) ?? [];
  const base = cleared.reduce<JsonObject>(clear, stored) as Resource;
  const said = withoutElements(incoming, unsaidOver(base, statement));
  const merged = merge(base, said, { findingSystem: statement.numbers?.[0]?.identifier?.system }) as Resource;
  if (merged.resourceType === 'Encounter') return mergePlaces(base, statement, merged);
  const dosageInstruction = merged.resourceType === 'MedicationRequest' && mergeDosage(base, said);
  return dosageInstruction ? { ...merged, dosageInstruction } : merged;
};

/** Unset where the resource is deleted. A mention counts only where nothing came before it. */
export const fold = (statements: readonly Statement[]): Resource | undefined => {
  let state: Resource | undefined;
  for (const statement of statements[0]?.type === 'Encounter' ? followCourse(statements) : statements) {
    const { intent, resource } = statement;
    if (!resource) state = undefined;
    else if (state) state = intent === 'mention' ? state : update(state, resource, statement);
    else state = resource.resourceType === 'Encounter' ? mergePlaces(resource, statement, resource) : resource;
  }
  return state;
};

// The present, prior and pending places of a visit come from different fields, and move from one to another.
import type { EncounterLocation } from 'fhir/r4.d.ts';
import { objectsIn } from '../fhir/json.ts';
import type { Resource } from '../fhir/resource.ts';
import { type Statement, statedStatus } from './statement.ts';

/** These take a transfer or an admission back, so the patient never was in the place that they leave. */
const CANCELLATIONS = new Set<unknown>(['A11', 'A12', 'A27', 'A38']);
const OVER = new Set<unknown>(['finished', 'cancelled', 'entered-in-error']);

export const placesOf = ({ location }: Resource): EncounterLocation[] => objectsIn(location as EncounterLocation[]);

export const isSamePlace = ({ location: a }: EncounterLocation, { location: b }: EncounterLocation): boolean =>
  (a?.reference ?? a?.display) === (b?.reference ?? b?.display);

export const bedIn = (visit: Resource | undefined): EncounterLocation | undefined =>
  visit && placesOf(visit).find(({ status }) => status === 'active');

const roleOf = ({ status = 'active' }: EncounterLocation): string => status;

/** An A12 clears the prior places, to be rid of the one that the patient never went to. Here that one is not kept anyway. */
export const keepsPriorPlaces = ({ message }: Statement, path: string): boolean =>
  message.trigger === 'A12' && path === 'location[status=completed]';

/** The places of `merged`, which took the statement's whole, with those of `stored` that still hold. */
export const mergePlaces = (stored: Resource, statement: Statement, merged: Resource): Resource => {
  const said = placesOf(statement.resource as Resource);
  // An update that names another bed corrects it. An event that does so has moved the patient.
  const hasMoved = statedStatus(statement) !== undefined && !CANCELLATIONS.has(statement.message.trigger);
  const kept = placesOf(stored).flatMap((old): EncounterLocation | [] => {
    const role = roleOf(old);
    if (said.some((place) => isSamePlace(place, old))) return [];
    if (role === 'completed' || !said.some((place) => roleOf(place) === role)) return old;
    return role === 'active' && hasMoved ? { ...old, status: 'completed' } : [];
  });
  const location = [...said, ...kept]
    .filter((place) => place.status !== 'planned' || !OVER.has(merged.status))
    .map((place) =>
      merged.status === 'finished' && place.status === 'active' ? { ...place, status: 'completed' } : place,
    );
  const { location: _, ...rest } = merged;
  return location.length ? { ...merged, location } : rest;
};

// Applies US Core to what a section's statements have been merged into.
import type { Observation, Reference } from 'fhir/r4.d.ts';
import { type Half, type Reading, readingId, toBloodPressure } from '../convert/us-core/blood-pressure.ts';
import { listingOnce } from '../convert/us-core/entries.ts';
import { claimsUsCore, withClaim } from '../convert/us-core/judge.ts';
import { toUsCore } from '../convert/us-core/resource.ts';
import { objectsIn } from '../fhir/json.ts';
import type { Resource } from '../fhir/resource.ts';
import type { Thing } from './grouping.ts';
import type { HalfThing } from './readings.ts';
import { inOrder, isProfiled, type Statement } from './statement.ts';
import type { View } from './view.ts';

export interface Rendered {
  readonly type: string;
  readonly id: string;
  /** Unset where it is deleted. */
  readonly resource: Resource | undefined;
  readonly history: readonly Statement[];
}

/** A Provenance names what its message spoke of, and not all of that is a resource: an ORC may have found no order. */
export const withKnownTargets = (statement: Statement, key: string, view: View): Statement => {
  const { type, resource, hasProfile } = statement;
  if (type !== 'Provenance' || !hasProfile || !resource || statement.key) return statement;
  const target = objectsIn(resource.target as Reference[]).filter(
    (each) => each.type === 'Patient' || each.type === 'Encounter' || view.find(`${each.reference}`, statement, key),
  );
  return { ...statement, resource: { ...resource, target } };
};

/** One Observation for each blood pressure, from its halves as the chart has them. */
export const joinedReadings = (
  readings: ReadonlyMap<Thing, Reading<HalfThing>>,
  resources: ReadonlyMap<Thing, Resource | undefined>,
): Rendered[] =>
  [...new Set(readings.values())].map((reading) => {
    const things = reading.flatMap((half) => half?.thing ?? []);
    const halves = things.map(
      (thing): Half => ({ id: thing.id, observation: resources.get(thing) as Resource & Observation }),
    );
    return {
      type: 'Observation',
      id: readingId(reading),
      resource: toBloodPressure(halves as unknown as Reading),
      history: inOrder(things.flatMap(({ history }) => history)),
    };
  });

/**
 * The profile stays once a feed has brought it, whichever feed updates the resource. A claim that came from elsewhere,
 * as with a resource from a FHIR server, is judged again after an update, since that can have made it untrue.
 */
export const withProfile = (resource: Resource, history: readonly Statement[]): Resource => {
  if (isProfiled(history)) return toUsCore(listingOnce(resource));
  const isRevised = ({ intent, isForeign, isAdopted }: Statement) => intent === 'update' && !isForeign && !isAdopted;
  return claimsUsCore(resource) && history.some(isRevised) ? withClaim(resource) : resource;
};

// Brings the server's resources into line with the chart. Repeating this changes nothing, so it needs no journal.

import type { BundleEntry } from 'fhir/r4.d.ts';
import pRetry from 'p-retry';
import type { Chart } from '../../../chart/chart.ts';
import { elementsOf, withoutElements } from '../../../chart/elements.ts';
import type { Change } from '../../../chart/render.ts';
import { type Held, referenceOfHeld } from '../../../chart/section.ts';
import { isUpdate } from '../../../chart/statement.ts';
import { withoutFillersFor } from '../../../convert/us-core/fillers.ts';
import { claimsUsCore, withClaim } from '../../../convert/us-core/judge.ts';
import { OutageError, PermanentError } from '../../../core/errors.ts';
import { FhirServerFault } from '../../../fhir/client.ts';
import { isSameJson, type JsonObject } from '../../../fhir/json.ts';
import type { Resource } from '../../../fhir/resource.ts';
import type { Outcome } from '../backend.ts';
import type { Written } from '../events.ts';
import type { Job } from '../job.ts';
import type { LookUp } from './lookup.ts';
import { reconcile } from './reconcile.ts';
import { restamp, stampOf } from './stamp.ts';

export interface Server {
  readonly lookUp: LookUp;
  transact(entries: readonly BundleEntry<Resource>[]): Promise<(Resource | undefined)[]>;
}

/** What the server had when the message began, by reference. `undefined` where it had no such resource. */
export type Seen = ReadonlyMap<string, Resource | undefined>;

interface Candidate extends Change {
  /** The elements that the message gives for this resource. */
  stated?: JsonObject;
  readonly isChanged: boolean;
}

const MAX_CONFLICTS = 6;
const BACKOFF_MS = 10;

const haveSameContent = (a: Resource, b: Resource): boolean => isSameJson(restamp(a), restamp(b));

/** Whether this message wrote the version, in this attempt or in one that died before it produced the events. */
export const isOwnVersion = (version: Resource | undefined, { message, position }: Job): boolean => {
  const { record, operation } = stampOf(version) ?? {};
  return operation !== undefined && (record === message.id || record === position);
};

const candidatesOf = ({ changes, named, isRepeat }: Outcome, job: Job): Candidate[] => {
  const candidates = new Map<Held, Candidate>(changes.map((change) => [change.held, { ...change, isChanged: true }]));
  for (const { section, held, said, objection } of named) {
    const isMention = said.intent === 'mention';
    const unchanged = { section, held, before: held.resource, isMention, latest: isMention ? undefined : job.message };
    const candidate: Candidate = candidates.get(held) ?? { ...unchanged, isChanged: false };
    // A repeated message must not overwrite what another client has written since the first time.
    if (isUpdate(said) && !objection && !isRepeat)
      candidate.stated = withoutElements(said.resource ?? {}, said.assumed ?? []);
    candidates.set(held, candidate);
  }
  return [...candidates.values()];
};

/** What another client has written can fill a gap of the chart's, and can make a claim to US Core true or untrue. */
const laidOver = (
  theirs: Resource,
  ours: Resource,
  before: Resource | undefined,
  stated: JsonObject = {},
): Resource => {
  const isJudged = claimsUsCore(ours) || (before !== undefined && claimsUsCore(before));
  const own = withoutFillersFor(ours, withoutElements(theirs, elementsOf({ ...before, ...stated })));
  const merged = {
    ...reconcile(before ?? {}, own, theirs, stated),
    meta: { ...ours.meta, ...theirs.meta },
  } as Resource;
  return isJudged ? withClaim(merged) : merged;
};

const toEntry = ({ held, before, stated, latest, isChanged }: Candidate, theirs: Resource | undefined, job: Job) => {
  const url = referenceOfHeld(held);
  const ifMatch = theirs?.meta?.versionId && `W/"${theirs.meta.versionId}"`;
  if (held.isDeleted) return theirs && isChanged ? { request: { method: 'DELETE' as const, url, ifMatch } } : undefined;
  const merged = theirs ? laidOver(theirs, held.resource, before, stated) : held.resource;
  if (theirs && haveSameContent(merged, theirs)) return undefined;
  const sources = latest
    ? [{ message: latest.id, time: latest.time, arrival: latest.arrival, sender: latest.sender }]
    : [];
  const resource = restamp(merged, { record: job.message.id, operation: theirs ? 'update' : 'create', sources });
  return { resource, request: { method: 'PUT' as const, url, ifMatch } };
};

/** A server also answers 409 when asked to delete a resource that others refer to. No retry can cure that. */
const lastingConflict = (fault: FhirServerFault, candidates: readonly Candidate[]): Error => {
  const type = candidates.find(({ held, isChanged }) => held.isDeleted && isChanged)?.held.resource.resourceType;
  if (!type) return fault;
  const message = `The FHIR server will not delete the ${type}, as when other resources refer to it`;
  return new PermanentError('FHIR_DELETE_REFUSED', message, { detail: fault.detail });
};

const isConflict = (error: unknown): error is FhirServerFault =>
  error instanceof FhirServerFault && error.code === 'FHIR_CONFLICT';

const attempt = async (server: Server, candidates: readonly Candidate[], seen: Seen, job: Job) => {
  // The first lookup ran before the group was locked. Its answer is used only if it has the version that the chart
  // knows.
  const isSeen = ({ held }: Candidate) => {
    const version = seen.get(referenceOfHeld(held))?.meta?.versionId;
    return seen.has(referenceOfHeld(held)) && (held.isDeleted || version === held.version);
  };
  const found = await server.lookUp(candidates.filter((each) => !isSeen(each)).map(({ held }) => held.resource));
  const steps = candidates.map((candidate) => {
    const { held } = candidate;
    const theirs = isSeen(candidate) ? seen.get(referenceOfHeld(held)) : found.get(held.resource)?.[0];
    return { candidate, theirs, entry: toEntry(candidate, theirs, job) };
  });
  const writing = steps.filter(({ entry }) => entry);
  const versions = await server.transact(writing.flatMap(({ entry }) => entry ?? []));
  const results = new Map(writing.map((step, index) => [step, versions[index]]));
  return steps.map((step) => ({ ...step, version: results.get(step) }));
};

export const writeToServer = async (
  server: Server,
  outcome: Outcome,
  { chart, seen, job }: { chart: Chart; seen: Seen; job: Job },
): Promise<Written[]> => {
  const candidates = candidatesOf(outcome, job);
  const steps = await pRetry((number) => attempt(server, candidates, number === 1 ? seen : new Map(), job), {
    retries: MAX_CONFLICTS,
    minTimeout: BACKOFF_MS,
    randomize: true,
    shouldRetry: ({ error }) => isConflict(error),
  }).catch((error) => Promise.reject(isConflict(error) ? lastingConflict(error, candidates) : error));

  return steps.flatMap(({ candidate, theirs, version }): Written | [] => {
    const { held, section, isChanged, before } = candidate;
    if (held.isDeleted) {
      if (!isChanged) return [];
      Object.assign(held, {
        version: `${theirs?.meta?.versionId ?? held.version ?? 0}`,
        lastUpdated: new Date().toISOString(),
      });
      return { ...candidate, operation: 'delete', resource: theirs ?? before };
    }
    const resource = (version ?? theirs) as Resource;
    if (version && !isOwnVersion(version, job))
      throw new OutageError('FHIR_STAMP_LOST', 'The FHIR server must keep the extensions in Resource.meta');
    const { versionId, lastUpdated } = resource.meta ?? {};
    // The server may have normalized our write back into what it had. Then nothing changed, and there is no event.
    const isSame =
      version &&
      theirs &&
      haveSameContent(version, theirs) &&
      (!isOwnVersion(theirs, job) || held.told === theirs.meta?.versionId);
    const isNews = isOwnVersion(resource, job) && held.told !== versionId && !isSame;
    if (held.version !== versionId || isNews) chart.sections.touch(section);
    Object.assign(held, { version: versionId, lastUpdated }, isSame && { told: versionId });
    return isNews ? { ...candidate, operation: stampOf(resource)?.operation ?? 'update', resource } : [];
  });
};

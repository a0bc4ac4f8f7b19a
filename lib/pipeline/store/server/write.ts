// Makes the server's resources what the chart has. Doing it again changes nothing, so it needs no journal of its own.

import type { BundleEntry } from 'fhir/r4.d.ts';
import pRetry from 'p-retry';
import type { Chart } from '../../../chart/chart.ts';
import { withoutElements } from '../../../chart/elements.ts';
import type { Change } from '../../../chart/render.ts';
import { type Held, referenceOfHeld } from '../../../chart/section.ts';
import { isUpdate } from '../../../chart/statement.ts';
import { OutageError, PermanentError } from '../../../core/errors.ts';
import { FhirServerFault } from '../../../fhir/client.ts';
import { isSameJson, type JsonObject } from '../../../fhir/json.ts';
import type { Resource } from '../../../fhir/resource.ts';
import type { Written } from '../events.ts';
import type { Job } from '../job.ts';
import type { Outcome } from '../place.ts';
import type { LookUp } from './lookup.ts';
import { reconcile } from './reconcile.ts';
import { restamp, stampOf } from './stamp.ts';

export interface Server {
  readonly lookUp: LookUp;
  transact(entries: readonly BundleEntry<Resource>[]): Promise<(Resource | undefined)[]>;
}

/** What the server had when the message began, by reference. `undefined` where it had no such resource. */
export type Seen = ReadonlyMap<string, Resource | undefined>;

interface Subject extends Change {
  /** What the message says of it. */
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

const subjectsOf = ({ changes, named, isRepeat }: Outcome, job: Job): Subject[] => {
  const subjects = new Map<Held, Subject>(changes.map((change) => [change.held, { ...change, isChanged: true }]));
  for (const { section, held, said, objection } of named) {
    const isMention = said.intent === 'mention';
    const unchanged = { section, held, before: held.resource, isMention, latest: isMention ? undefined : job.message };
    const subject: Subject = subjects.get(held) ?? { ...unchanged, isChanged: false };
    // A repeat says nothing new, so it leaves what another client has written since.
    if (isUpdate(said) && !objection && !isRepeat)
      subject.stated = withoutElements(said.resource ?? {}, said.assumed ?? []);
    subjects.set(held, subject);
  }
  return [...subjects.values()];
};

const toEntry = ({ held, before, stated, latest, isChanged }: Subject, theirs: Resource | undefined, job: Job) => {
  const url = referenceOfHeld(held);
  const ifMatch = theirs?.meta?.versionId && `W/"${theirs.meta.versionId}"`;
  if (held.isDeleted) return theirs && isChanged ? { request: { method: 'DELETE' as const, url, ifMatch } } : undefined;
  const ours = held.resource;
  const merged = theirs
    ? ({ ...reconcile(before ?? {}, ours, theirs, stated), meta: { ...ours.meta, ...theirs.meta } } as Resource)
    : ours;
  if (theirs && haveSameContent(merged, theirs)) return undefined;
  const sources = latest
    ? [{ message: latest.id, time: latest.time, arrival: latest.arrival, sender: latest.sender }]
    : [];
  const resource = restamp(merged, { record: job.message.id, operation: theirs ? 'update' : 'create', sources });
  return { resource, request: { method: 'PUT' as const, url, ifMatch } };
};

/** Servers also answer 409 to the deletion of what others refer to, and waiting does not mend that. */
const lastingConflict = (fault: FhirServerFault, subjects: readonly Subject[]): Error => {
  const type = subjects.find(({ held, isChanged }) => held.isDeleted && isChanged)?.held.resource.resourceType;
  if (!type) return fault;
  const message = `The FHIR server will not delete the ${type}, as when other resources refer to it`;
  return new PermanentError('FHIR_DELETE_REFUSED', message, { detail: fault.detail });
};

const isConflict = (error: unknown): error is FhirServerFault =>
  error instanceof FhirServerFault && error.code === 'FHIR_CONFLICT';

const attempt = async (server: Server, subjects: readonly Subject[], seen: Seen, job: Job) => {
  // What was seen before the lock was taken holds only where it is still the version that the chart knows.
  const isSeen = ({ held }: Subject) => {
    const version = seen.get(referenceOfHeld(held))?.meta?.versionId;
    return seen.has(referenceOfHeld(held)) && (held.isDeleted || version === held.version);
  };
  const found = await server.lookUp(subjects.filter((each) => !isSeen(each)).map(({ held }) => held.resource));
  const steps = subjects.map((subject) => {
    const { held } = subject;
    const theirs = isSeen(subject) ? seen.get(referenceOfHeld(held)) : found.get(held.resource)?.[0];
    return { subject, theirs, entry: toEntry(subject, theirs, job) };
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
  const subjects = subjectsOf(outcome, job);
  const steps = await pRetry((number) => attempt(server, subjects, number === 1 ? seen : new Map(), job), {
    retries: MAX_CONFLICTS,
    minTimeout: BACKOFF_MS,
    randomize: true,
    shouldRetry: ({ error }) => isConflict(error),
  }).catch((error) => Promise.reject(isConflict(error) ? lastingConflict(error, subjects) : error));

  return steps.flatMap(({ subject, theirs, version }): Written | [] => {
    const { held, section, isChanged, before } = subject;
    if (held.isDeleted) {
      if (!isChanged) return [];
      Object.assign(held, {
        version: `${theirs?.meta?.versionId ?? held.version ?? 0}`,
        lastUpdated: new Date().toISOString(),
      });
      return { ...subject, operation: 'delete', resource: theirs ?? before };
    }
    const resource = (version ?? theirs) as Resource;
    if (version && !isOwnVersion(version, job))
      throw new OutageError('FHIR_STAMP_LOST', 'The FHIR server must keep the extensions in Resource.meta');
    const { versionId, lastUpdated } = resource.meta ?? {};
    // The server may have normalized the difference away.
    const isSame =
      version &&
      theirs &&
      haveSameContent(version, theirs) &&
      (!isOwnVersion(theirs, job) || held.told === theirs.meta?.versionId);
    const isNews = isOwnVersion(resource, job) && held.told !== versionId && !isSame;
    if (held.version !== versionId || isNews) chart.sections.touch(section);
    Object.assign(held, { version: versionId, lastUpdated }, isSame && { told: versionId });
    return isNews ? { ...subject, operation: stampOf(resource)?.operation ?? 'update', resource } : [];
  });
};

import type { Encounter, FhirResource, Patient, Reference } from 'fhir/r4.js';
import { describeSafely, PermanentError } from '../core/errors.ts';
import { isSameJson } from '../fhir/json.ts';
import type { Segment } from '../hl7v2/segment.ts';
import type { SegmentScope } from './config.ts';
import type { Context, Subject } from './context.ts';
import { toDateTime } from './datatypes/time.ts';
import { urnOf } from './identity.ts';

/** A user's error may quote the message, so only its kind and place are passed on. */
export const runHook = (name: string, hook: () => unknown): void => {
  try {
    const result = hook();
    if (!(result instanceof Promise)) return;
    result.catch(() => {});
    throw new PermanentError('HOOK_FAILED', `the ${name} hook is async, and hooks must not be`);
  } catch (cause) {
    if (cause instanceof PermanentError) throw cause;
    throw new PermanentError('HOOK_FAILED', `the ${name} hook threw ${describeSafely(cause)}`, { cause });
  }
};

/** Whether one resource can hold both without losing a value. The id is ours, and does not count. */
const canJoin = (added: FhirResource, known: FhirResource | undefined): boolean => {
  const values = new Map(Object.entries(known ?? {}));
  return Object.entries(added).every(
    ([name, value]) =>
      name === 'id' || value === undefined || values.get(name) === undefined || isSameJson(value, values.get(name)),
  );
};

/**
 * Gives the `add` of one message. The first resource under a key has that key's id. One that contradicts it is numbered
 * and kept beside it, since a hook that uses one key for a segment that repeats would otherwise lose all but the last.
 */
const openAdditions = ({ bundle, sender }: Context) => {
  /** For each key, the numbers of the resources that contradict its first, by their JSON. */
  const numbersByKey = new Map<string, Map<string, number>>();

  const numberOf = (resource: FhirResource, reference: string): number | undefined => {
    if (canJoin(resource, bundle.find({ reference }))) return undefined;
    const numbers = numbersByKey.get(reference) ?? new Map<string, number>();
    const json = JSON.stringify({ ...resource, id: undefined });
    numbersByKey.set(reference, numbers.set(json, numbers.get(json) ?? numbers.size + 2));
    return numbers.get(json);
  };

  return (resource: FhirResource, key: string, segment: Segment, subject: Subject | undefined): Reference => {
    const parts = [subject?.key ?? sender, 'hook', key];
    const number = numberOf(resource, urnOf(resource.resourceType, parts));
    if (number) segment.warn(0, 'the hook adds different resources under one key: give each a key of its own');
    const identity = number ? [...parts, number] : parts;
    return subject ? bundle.ownFor(subject.key, resource, identity) : bundle.own(resource, identity);
  };
};

export const runSegmentHooks = (context: Context): void => {
  const hooks = context.feed.segments;
  if (!hooks) return;
  const add = openAdditions(context);
  let [subject] = context.subjects.values();
  for (const segment of context.message.segments) {
    if (segment.name === 'PID') subject = context.subjects.get(segment);
    const hook = hooks[segment.name];
    if (!hook) continue;
    const scope: SegmentScope = {
      patient: context.bundle.find<Patient>(subject?.patient),
      encounter: context.bundle.find<Encounter>(subject?.encounter),
      references: { patient: subject?.patient, encounter: subject?.encounter },
      add: (resource, key) => add(resource, key, segment, subject),
      dateTime: (field) => toDateTime(segment.field(field), context),
    };
    runHook(segment.name, () => hook(segment, scope));
  }
};

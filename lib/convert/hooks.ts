import type { Encounter, Patient } from 'fhir/r4.js';
import { describeSafely, PermanentError } from '../core/errors.ts';
import type { Segment } from '../hl7v2/segment.ts';
import type { SegmentScope } from './config.ts';
import type { Context, Subject } from './context.ts';
import { toDateTime } from './datatypes/time.ts';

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

const scopeOf = (segment: Segment, subject: Subject | undefined, context: Context): SegmentScope => ({
  patient: context.bundle.find<Patient>(subject?.patient),
  encounter: context.bundle.find<Encounter>(subject?.encounter),
  references: { patient: subject?.patient, encounter: subject?.encounter },
  add: (resource, key) =>
    subject
      ? context.bundle.ownFor(subject.key, resource, [subject.key, 'hook', key])
      : context.bundle.own(resource, [context.sender, 'hook', key]),
  dateTime: (field) => toDateTime(segment.field(field), context),
});

export const runSegmentHooks = (context: Context): void => {
  const hooks = context.feed.segments;
  if (!hooks) return;
  let [subject] = context.subjects.values();
  for (const segment of context.message.segments) {
    if (segment.name === 'PID') subject = context.subjects.get(segment);
    const hook = hooks[segment.name];
    if (hook) runHook(segment.name, () => hook(segment, scopeOf(segment, subject, context)));
  }
};

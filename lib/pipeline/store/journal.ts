// The journal is a write-ahead record of one commit, from which the commit can be repeated after a crash.
import { type Held, referenceOfHeld, type Section } from '../../chart/section.ts';
import { isSameJson } from '../../fhir/json.ts';
import { type ChartEvent, withVersion } from './events.ts';

/** A section as it is stored. The item's key is only a hash, so the section's own key is kept inside it. */
export type StoredSection = Section & { readonly key: string };

export interface Journal {
  readonly writes: readonly { readonly section: StoredSection; readonly before: string | undefined }[];
  readonly events: readonly (ChartEvent & { readonly isHeld?: true })[];
}

const heldIn = ({ writes }: Journal): ((event: ChartEvent) => Held | undefined) => {
  const all = writes.flatMap(({ section }) => section.resources);
  const byReference = new Map(all.map((held) => [referenceOfHeld(held), held]));
  return ({ resourceType, id }) => byReference.get(`${resourceType}/${id}`);
};

/**
 * Leaves out each event's resource where a section in the journal has the same. That saves a third of the write's cost.
 */
export const packJournal = (journal: Journal): Journal => {
  const heldOf = heldIn(journal);
  const events = journal.events.map((event) => {
    const held = heldOf(event);
    const isHeld = held && isSameJson(event.resource, withVersion(held));
    return isHeld ? { ...event, resource: undefined, isHeld } : event;
  });
  return { ...journal, events };
};

export const unpackJournal = (journal: Journal): Journal => {
  const heldOf = heldIn(journal);
  const events = journal.events.map((event) =>
    event.isHeld ? { ...event, resource: withVersion(heldOf(event) as Held) } : event,
  );
  return { ...journal, events };
};

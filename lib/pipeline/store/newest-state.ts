// Replaying a failed notification sends the resource's newest state, not the old one. The event is produced while the
// group is locked, so it cannot overtake a newer version.
import { type Held, referenceOfHeld } from '../../chart/section.ts';
import { decodeEvent } from '../../fhir/event.ts';
import { formatReference } from '../../fhir/resource.ts';
import { arrivalTimeOf, originOf } from '../../runtime/kafka/event.ts';
import type { StageRecord } from '../../runtime/kafka/stage.ts';
import type { Backend } from './backend.ts';
import { toEvent } from './events.ts';
import type { StoredSection } from './journal.ts';
import type { GroupServices, LockedGroup } from './locked-group.ts';
import type { Session } from './session.ts';

/** Looks in the section that the event named, and then in all others, since an order or a report may have moved. */
const findHeld = async ({ items }: GroupServices, group: LockedGroup, sk: string, reference: string) => {
  const within = (sections: readonly { value: StoredSection }[]) =>
    sections
      .flatMap(({ value }) => value.resources.map((held): [string, Held] => [value.key, held]))
      .find(([, held]) => referenceOfHeld(held) === reference);
  const named = within(await items.get<StoredSection>([{ pk: group.id, sk }]));
  if (named) return named;
  for await (const page of group.listSections()) {
    const found = within(page);
    if (found) return found;
  }
  return undefined;
};

/** Returns the reference of the version that it sent, or nothing if the resource is gone. */
export const sendNewestState = async (
  services: GroupServices,
  backend: Backend,
  session: Session,
  record: StageRecord,
): Promise<string[]> => {
  const { chart = '', subscriptionId, eventTime, ...asked } = decodeEvent(record);
  const [id = '', sk = ''] = chart.split(' ');
  const { group } = await session.lockGroup({ required: [id], optional: [] });
  await group.commit();
  const [section, held] = (await findHeld(services, group, sk, formatReference(asked))) ?? [];
  const resource = held && (await backend.read(held));
  if (!section || !held || (!resource && !held.isDeleted)) return [];
  const isSame = held.version === asked.versionId;
  const cause = {
    origin: originOf(record),
    arrived: arrivalTimeOf(record),
    subscriptionId,
    eventTime: isSame ? eventTime : undefined,
  };
  const operation = held.isDeleted ? 'delete' : isSame ? asked.operation : 'update';
  await services.publish([
    toEvent({ section, held, resource, operation, before: undefined, isMention: false }, cause, group.addressOf),
  ]);
  return [`${referenceOfHeld(held)}/_history/${held.version}`];
};

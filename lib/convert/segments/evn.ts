import type { Provenance, Reference } from 'fhir/r4.js';
import type { Context } from '../context.ts';
import { conceptOf, toCodeableConcept } from '../datatypes/coded.ts';
import { toFacility, toPractitioner } from '../datatypes/parties.ts';
import { toDateTime } from '../datatypes/time.ts';
import { asDateTime, extensionFields, toExtensions } from '../extensions.ts';
import { terminology } from '../urls.ts';

const EXTENSIONS = extensionFields({ 3: ['planned-time', asDateTime] });
const ENTERER = conceptOf(terminology('provenance-participant-type'), 'enterer');
const AUTHOR = conceptOf(terminology('provenance-participant-type'), 'author');

/** EVN says who recorded the event, when it occurred and why. US Core asks for a Provenance without one too. */
export const addProvenance = (header: Reference, recorded: string | undefined, context: Context): void => {
  const { message, evn } = context;
  if (!(evn || context.feed.profile) || !recorded) return;
  evn?.skip(1);
  const subjects = [...context.subjects.values()].filter(({ isAuthority }) => isAuthority);
  const facility = toFacility(evn?.field(7) ?? message.header.field(4), context);
  const provenance: Provenance = {
    resourceType: 'Provenance',
    extension: toExtensions(evn, EXTENSIONS, context),
    target: [header, ...subjects.flatMap(({ patient, encounter }) => (encounter ? [patient, encounter] : patient))],
    occurredDateTime: toDateTime(evn?.field(6), context),
    recorded,
    reason: evn?.map(4, toCodeableConcept, context),
    activity: conceptOf(terminology('v2-0003'), context.trigger),
    agent: [
      { type: AUTHOR, who: facility ?? { display: message.header.get(3) ?? 'unknown' } },
      ...(evn?.map(5, toPractitioner, context)?.map((who) => ({ type: ENTERER, who })) ?? []),
    ],
  };
  context.bundle.own(provenance, [context.eventId]);
};

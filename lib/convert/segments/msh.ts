import type { Coding, Identifier, MessageHeader } from 'fhir/r4.js';
import type { Field } from '../../hl7v2/field.ts';
import { runsOf } from '../../hl7v2/groups.ts';
import type { EntryReference } from '../bundle.ts';
import type { Context } from '../context.ts';
import { toSystem } from '../datatypes/authority.ts';
import { toFacility, toOrganization } from '../datatypes/parties.ts';
import { hasTime, toDateTime, toVitalDateTime } from '../datatypes/time.ts';
import { as, asConcept, asDateTime, asString, extensionFields, segmentExtension, toExtensions } from '../extensions.ts';
import { filled, list } from '../lists.ts';
import { BASE, pathStep, terminology } from '../urls.ts';
import { noteExtensions } from './nte.ts';

const asEndpoint = as('valueUri', toSystem);
const EXTENSIONS = extensionFields({
  8: ['message-security', asString],
  12: ['hl7-version', as('valueString', (vid) => vid.get())],
  17: ['country', asString],
  19: ['message-language', asConcept],
  21: ['message-profile', as('valueString', (ei) => ei.get())],
  24: ['sending-address', asEndpoint],
  25: ['receiving-address', asEndpoint],
});
const softwareExtensions = segmentExtension('SFT', 'software', {
  1: ['vendor', as('valueString', (xon) => xon.get())],
  2: ['version', asString],
  3: ['name', asString],
  4: ['binary-id', asString],
  5: ['information', asString],
  6: ['installed', asDateTime],
});
const EVENTS = terminology('v2-0003');
const PROCESSING_TAGS = new Map<string | undefined, Coding[]>(
  ['P', 'T', 'D'].map((code) => [code, [{ system: terminology('v2-0103'), code }]]),
);

const endpointOf = (hd: Field | undefined, context: Context): string =>
  (hd?.get(2) && toSystem(hd, context)) || `${BASE}application/${pathStep(hd?.get(1) ?? 'unknown')}`;

/** When the sender recorded the event. A message that is sent again may have a new MSH-7, so EVN-2 comes first. */
export const eventTimeOf = (context: Context): string | undefined => {
  const sent = toVitalDateTime(context.message.header.field(7), context);
  const recorded = toDateTime(context.evn?.field(2), context);
  return hasTime(recorded) ? recorded : hasTime(sent) ? sent : undefined;
};

export const messageIdentifier = (context: Context): Identifier => ({
  system: `${BASE}message/${context.sender}`,
  value: context.message.header.get(10) ?? context.eventId,
});

export const addMessageHeader = (context: Context): EntryReference => {
  const { message } = context;
  const msh = message.header;
  // The delimiters, the character set and the wish for an acknowledgment concern only the transport, and the
  // structure in MSH-9 follows from the trigger.
  msh.skip(1, 2, 9, 13, 15, 16, 18, 20);
  const sft = message.find('SFT');
  const receiver = toFacility(msh.field(6), context);
  const responsible = toOrganization(msh.field(23), context);
  const application = msh.field(5);
  const tag = PROCESSING_TAGS.get(msh.get(11));
  const focus = [...new Map(context.subjects.values().map(({ key, patient }) => [key, patient])).values()];
  const header: MessageHeader = {
    resourceType: 'MessageHeader',
    meta: filled({ tag }),
    extension: list(
      toExtensions(msh, EXTENSIONS, context),
      sft && softwareExtensions(message.segments, context),
      noteExtensions(runsOf(message.segments, 'MSH', ['SFT', 'UAC', 'NTE'])[0]?.rest ?? [], context),
    ),
    eventCoding: { system: EVENTS, code: context.trigger },
    destination: list(
      (application || receiver) && { name: application?.get(), endpoint: endpointOf(application, context), receiver },
      responsible && { endpoint: endpointOf(application, context), receiver: responsible },
    ),
    sender: toFacility(msh.field(4), context),
    source: {
      name: msh.get(3),
      software: sft?.get(3),
      version: sft?.get(2),
      endpoint: endpointOf(msh.field(3), context),
    },
    responsible: toOrganization(msh.field(22), context),
    focus: list(focus),
  };
  return context.bundle.own(header, [context.eventId]);
};

import type { Extension, Identifier, Reference, ServiceRequest } from 'fhir/r4.js';
import type { Field } from '../../hl7v2/field.ts';
import type { Segment } from '../../hl7v2/segment.ts';
import type { Context, Subject } from '../context.ts';
import { toAddress } from '../datatypes/address.ts';
import { senderSystem } from '../datatypes/authority.ts';
import { lookUp } from '../datatypes/coded.ts';
import { type FullIdentifier, isPlaceholder, toEntityIdentifier } from '../datatypes/identifier.ts';
import { toLocation } from '../datatypes/location.ts';
import { addContactDetails, toOrganization, toPractitioner } from '../datatypes/parties.ts';
import { toContactPoint } from '../datatypes/telecom.ts';
import { as, asConcept, asContactPoint, asDateTime, extensionFields, toExtensions } from '../extensions.ts';
import { derivedIdentity, type Identity } from '../identity.ts';
import { list, table } from '../lists.ts';
import { ownExtension } from '../urls.ts';

export type OrderStatus = ServiceRequest['status'];

const byStatus = (codes: Partial<Record<OrderStatus, string>>): ReadonlyMap<string, OrderStatus> =>
  table(
    Object.fromEntries(
      Object.entries(codes).flatMap(([status, list]) => list.split(' ').map((code) => [code, status as OrderStatus])),
    ),
  );

/** ORC-1. A request to cancel counts as the cancellation, since the filler's answer may never reach this feed. */
const BY_CONTROL = byStatus({
  active: 'AF CH NA NW OE OK OR PA PR PY RL RO SN UC UD UH XO XR XX',
  revoked: 'CA CR DC DF DR OC OD RP RQ RU UA',
  'on-hold': 'HD HR OH',
  completed: 'FU',
  unknown: 'RE SC',
});
/** ORC-5. */
const BY_STATE = byStatus({
  active: 'A IP SC',
  revoked: 'CA DC RP',
  completed: 'CM',
  'on-hold': 'HD',
  'entered-in-error': 'ER',
});

/** A control code that stops an order wins over ORC-5, which senders often leave as it was. */
export const orderStatus = (orc: Segment | undefined, context: Context): OrderStatus => {
  const byControl = lookUp(orc?.field(1), BY_CONTROL, context);
  const byState = lookUp(orc?.field(5), BY_STATE, context);
  return (byControl === 'revoked' || byControl === 'on-hold' ? byControl : (byState ?? byControl)) ?? 'unknown';
};

export interface OrderNumbers {
  readonly placer: FullIdentifier | undefined;
  readonly filler: FullIdentifier | undefined;
}

const numberAt = (
  number: number,
  type: string,
  orc: Segment | undefined,
  obr: Segment | undefined,
  context: Context,
) => {
  const common = toEntityIdentifier(orc?.field(number), context, type);
  const own = toEntityIdentifier(obr?.field(number), context, type);
  if (common && own && common.value !== own.value)
    obr?.warn(number, `this differs from ORC-${number}, which is left out`);
  const chosen = own && (own.value !== common?.value || own.system !== senderSystem(context)) ? own : common;
  return chosen && !isPlaceholder(chosen.value) ? chosen : undefined;
};

/** Fields 2 and 3, which ORC and OBR share. */
export const orderNumbers = (orc: Segment | undefined, obr: Segment | undefined, context: Context): OrderNumbers => ({
  placer: numberAt(2, 'PLAC', orc, obr, context),
  filler: numberAt(3, 'FILL', orc, obr, context),
});

/** A placer number without an authority comes back from the filler, so it is not scoped to whoever sends it. */
export const orderKey = ({ placer, filler }: OrderNumbers, context: Context): string | undefined => {
  if (placer) return `P\x1E${placer.system.replace(senderSystem(context), '')}\x1E${placer.value}`;
  return filler && `F\x1E${filler.system}\x1E${filler.value}`;
};

/** Undefined for an order with no number. `item` separates orders that share one. */
export const orderIdentity = (
  type: string,
  numbers: OrderNumbers,
  subject: Subject,
  context: Context,
  item?: string,
): Identity | undefined => {
  const key = orderKey(numbers, context);
  return key ? derivedIdentity(type, [subject.key, key, item]) : undefined;
};

/** ORC-4, which is an EI before version 2.7 and a pair of them after. */
export const toRequisition = (field: Field | undefined, context: Context): Identifier | undefined => {
  const placer = field?.part(1);
  return toEntityIdentifier(placer && placer.size > 1 ? placer : field, context);
};

/** The ordering provider, else the ordering facility. */
export const toRequester = (
  orc: Segment | undefined,
  obr: Segment | undefined,
  context: Context,
): Reference | undefined => {
  const inOrc = toPractitioner(orc?.field(12), context);
  const provider = toPractitioner(obr?.field(16), context) ?? inOrc;
  if (provider?.reference) addContactDetails(provider, orc?.map(24, toAddress, context), undefined, context);
  return provider ?? toOrganization(orc?.field(21), context);
};

const asPerson = as('valueReference', toPractitioner);
const EXTENSIONS = extensionFields({
  1: ['order-control', asConcept],
  5: ['order-status', asConcept],
  10: ['entered-by', asPerson],
  11: ['verified-by', asPerson],
  13: ['entered-at', as('valueReference', toLocation)],
  14: ['callback', asContactPoint],
  15: ['order-effective', asDateTime],
  16: ['order-control-reason', asConcept],
  17: ['entering-organization', asConcept],
  18: ['entering-device', asConcept],
  19: ['action-by', asPerson],
  20: ['beneficiary-notice', asConcept],
  25: ['order-status-modifier', asConcept],
  26: ['beneficiary-notice-override', asConcept],
  27: ['expected-availability', asDateTime],
  28: ['confidentiality', asConcept],
  29: ['order-type', asConcept],
  30: ['authorization-mode', asConcept],
  31: ['parent-service', asConcept],
});
const ORDERING_FACILITY = ownExtension('ordering-facility');

/** What ORC says of any kind of order, and FHIR has no element for. */
export const orderExtensions = (orc: Segment | undefined, context: Context): Extension[] | undefined => {
  if (!orc) return undefined;
  // The response flag concerns only the acknowledgment.
  orc.skip(6);
  const facilities = orc.map(21, toOrganization, context);
  if (facilities)
    addContactDetails(
      facilities[0],
      orc.map(22, toAddress, context),
      orc.map(23, toContactPoint, 'work' as const),
      context,
    );
  return list<Extension>(
    toExtensions(orc, EXTENSIONS, context),
    facilities?.map((valueReference) => ({ url: ORDERING_FACILITY, valueReference })),
  );
};

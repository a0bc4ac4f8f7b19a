// Orders for drugs, diets and supplies, which have an ORC but no OBR.

import type { MedicationRequest, NutritionOrder, SupplyRequest } from 'fhir/r4.js';
import { before, first, type Group, named } from '../../hl7v2/groups.ts';
import type { Segment } from '../../hl7v2/segment.ts';
import type { Context, Subject } from '../context.ts';
import { derivedIdentity, type Identity } from '../identity.ts';
import { joined, list } from '../lists.ts';
import { addDiagnosis } from '../segments/dg1.ts';
import { addObservations } from '../segments/obx.ts';
import { toNutritionOrder } from '../segments/ods.ts';
import { type OrderNumbers, orderIdentity, orderNumbers, orderStatus } from '../segments/orc.ts';
import type { Order } from '../segments/order-groups.ts';
import { toSupplyRequest } from '../segments/rqd.ts';
import { clearedOfDrug, toMedicationRequest } from '../segments/rxe.ts';
import { addAdministrative } from './administrative.ts';
import { ordersSharingNumbers } from './shared-numbers.ts';

type Request = MedicationRequest | NutritionOrder | SupplyRequest;

/** An ORC and what follows it. */
export interface OtherOrder extends Group {
  /** Whether the message gives its number to an order for something else too. */
  readonly isShared: boolean;
}

const itemOf = (segments: readonly Segment[]): string | undefined =>
  first(segments, 'RXO')?.get(1) ??
  first(segments, 'RXE')?.get(2) ??
  first(segments, 'RXD')?.get(2) ??
  first(segments, 'RXA')?.get(5) ??
  first(segments, 'RQD')?.get(2);

/** One order may be filled with several products, so only what was ordered counts here. */
export const sharingItems = (orders: readonly Order[], context: Context): ReadonlySet<Order> =>
  ordersSharingNumbers(orders, ({ body }) => itemOf(before(body, ['RXD', 'RXA'])), context);

/**
 * Undefined for an order with no number. Orders that share one are told apart by what they order, and last by their
 * place. `role` separates a request about an order from the order.
 */
export const identityOfOrder = (
  type: Request['resourceType'],
  { head: orc, rest, isShared }: OtherOrder,
  subject: Subject,
  context: Context,
  role?: string,
): Identity | undefined => {
  const numbers = orderNumbers(orc, undefined, context);
  const item = isShared || context.feed.sharedOrderNumbers ? itemOf(rest) : undefined;
  const identity = orderIdentity(type, numbers, subject, context, joined(' ', role, item));
  // A dispense or a dose names its order again without being another.
  if (!identity || context.type === 'RDS' || context.type === 'RAS') return identity;
  const place = context.occurrence(identity.value);
  if (!place) return identity;
  orc.warn(2, 'only its place tells this order from an earlier one, so a later message may not reach it');
  return derivedIdentity(type, [identity.value, place]);
};

/** Adds an order that the message is the authority for, with its diagnoses and observations. */
const addOrder = <Kind extends Request>(
  type: Kind['resourceType'],
  order: OtherOrder,
  build: (numbers: OrderNumbers, key: string) => Kind,
  subject: Subject,
  context: Context,
  role?: string,
): Kind => {
  const { head: orc, rest } = order;
  let identity = identityOfOrder(type, order, subject, context, role);
  if (!identity && orderStatus(orc, context) !== 'active' && orderStatus(orc, context) !== 'unknown')
    throw orc.fault(2, 'HL7_NO_ORDER_NUMBER', 'the order has no placer or filler number');
  if (!identity) orc.warn(2, 'the order has no placer or filler number, so no later message can reach it');
  identity ??= derivedIdentity(type, [subject.key, context.eventId, orc.position(0)]);
  const numbers = orderNumbers(orc, undefined, context);
  const request = build(numbers, identity.value);
  const reference = context.bundle.put(
    request,
    identity,
    type === 'MedicationRequest' ? clearedOfDrug(orc, rest, context) : undefined,
  );
  const reasons = list(named(rest, 'DG1').flatMap((dg1) => addDiagnosis(dg1, subject, context) ?? []));
  const observations = list(addObservations(rest, subject, context, { key: reference.reference }));
  if (request.resourceType !== 'NutritionOrder') request.reasonReference = reasons;
  if (request.resourceType === 'MedicationRequest') request.supportingInformation = observations;
  addAdministrative(rest, subject, context);
  return request;
};

export const addMedicationOrder = (
  order: OtherOrder,
  subject: Subject,
  context: Context,
  role?: string,
): MedicationRequest =>
  addOrder(
    'MedicationRequest',
    order,
    (numbers, key) => toMedicationRequest(order.head, order.rest, numbers, key, subject, context),
    subject,
    context,
    role,
  );

/** Maps an order that has no OBR, and says whether it was of a kind that it knows. */
export const addOtherOrder = (order: OtherOrder, subject: Subject, context: Context): boolean => {
  const { head: orc, rest: segments } = order;
  const has = (...names: string[]) => segments.some(({ name }) => names.includes(name));
  if (has('RXO', 'RXE')) addMedicationOrder(order, subject, context);
  else if (has('ODS', 'ODT'))
    addOrder(
      'NutritionOrder',
      order,
      (numbers) => toNutritionOrder(orc, segments, numbers, subject, context),
      subject,
      context,
    );
  else if (has('RQD'))
    addOrder(
      'SupplyRequest',
      order,
      (numbers) => toSupplyRequest(orc, segments, numbers, subject, context),
      subject,
      context,
    );
  else return false;
  return true;
};

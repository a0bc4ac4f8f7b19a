import { first, type Group } from '../../hl7v2/groups.ts';
import type { Segment } from '../../hl7v2/segment.ts';
import type { Context, Mapper, Subject, Triggers } from '../context.ts';
import { derivedIdentity } from '../identity.ts';
import { list } from '../lists.ts';
import { toNotes } from '../segments/nte.ts';
import { clearedOfRequest, toServiceRequest } from '../segments/obr-request.ts';
import { addObservations } from '../segments/obx.ts';
import {
  type OrderNumbers,
  type OrderStatus,
  orderIdentity,
  orderNumbers,
  orderStatus,
  toRequisition,
} from '../segments/orc.ts';
import { type Order, orderGroups } from '../segments/order-groups.ts';
import { addAdministrative } from './administrative.ts';
import { addBackground } from './background.ts';
import { addOtherOrder, sharingItems } from './other-orders.ts';
import { addReport, type Reports, reportsOf } from './results.ts';
import { ordersSharingNumbers } from './shared-numbers.ts';
import { addSubject, patientGroups } from './subject.ts';

const isPriorOrder = (segment: Segment | undefined): boolean => segment?.name === 'ORC' && segment.get(1) === 'PR';

/**
 * An order may quote earlier results, even another patient's such as a mother's. They are no news, and could overwrite
 * a later correction, so they are left out. Whatever order follows them is again the first patient's.
 */
const withoutPriorResults = (groups: readonly Group[], context: Context): Group[] => {
  const kept: Group[] = [];
  let isPrior = false;
  for (const { head, rest } of groups) {
    const opener = rest.find(({ name }) => name === 'ORC' || name === 'OBR');
    const quotes = kept.length > 0 && (isPriorOrder(opener) || (opener?.name === 'OBR' && context.type !== 'ORM'));
    if (!quotes) kept.push({ head, rest: [] });
    else head.warn(0, 'prior results are left out');
    isPrior = quotes;
    for (const segment of rest) {
      if (segment.name === 'ORC') isPrior = isPriorOrder(segment);
      if (segment.name === 'SGH') isPrior = true;
      if (isPriorOrder(segment)) segment.warn(1, 'prior results are left out');
      if (!isPrior) kept.at(-1)?.rest.push(segment);
      if (segment.name === 'SGT') isPrior = false;
    }
  }
  return kept;
};

/** ORC-1 `RE` says that results follow, and so does a final OBR that has no ORC of its own. */
const isReport = ({ orc, obr, body }: Order): boolean =>
  obr !== undefined && first(body, 'OBX') !== undefined && (orc ? orc.get(1) === 'RE' : obr.get(25) !== undefined);

/** The filler has given up a test that it had numbered, and of which it may have sent results. */
const withdrawsReport = (order: Order): boolean =>
  !isReport(order) && order.obr?.get(25) === 'X' && (order.obr.get(3) ?? order.orc?.get(3)) !== undefined;

/** An order with no number of its own is still known within its group, ORC-4. */
const identityOfOrder = (
  { orc, obr }: Order,
  numbers: OrderNumbers,
  isShared: boolean,
  subject: Subject,
  context: Context,
) => {
  const item = isShared || context.feed.sharedOrderNumbers ? obr?.get(4) : undefined;
  const group = obr?.get(4) && orc?.raw(4) && toRequisition(orc.field(4), context);
  return (
    orderIdentity('ServiceRequest', numbers, subject, context, item) ??
    (group ? derivedIdentity('ServiceRequest', [subject.key, group.system, group.value, obr?.get(4)]) : undefined)
  );
};

const addRequest = (
  order: Order,
  status: OrderStatus,
  isShared: boolean,
  { subject, specimens }: Reports,
  context: Context,
): void => {
  const { orc, obr, body } = order;
  const head = (orc ?? obr) as Segment;
  const numbers = orderNumbers(orc, obr, context);
  let identity = identityOfOrder(order, numbers, isShared, subject, context);
  if (!identity && (status === 'revoked' || !obr))
    throw head.fault(2, 'HL7_NO_ORDER_NUMBER', 'the order has no placer or filler number');
  if (!identity) head.warn(2, 'the order has no placer or filler number, so no later message can reach it');
  identity ??= derivedIdentity('ServiceRequest', [subject.key, context.eventId, head.position(0)]);
  const request = toServiceRequest(order, numbers, status, toNotes(order.details, context), subject, context);
  const reference = context.bundle.put(request, identity, clearedOfRequest(order, context));
  request.specimen = list(specimens.of(order, identity.value).map((specimen) => specimen.reference));
  request.supportingInfo = list(addObservations(body, subject, context, { key: reference.reference }));
  if (first(body, 'FT1') ?? first(body, 'CTI')) addAdministrative(body, subject, context);
};

const mapOrders: Mapper = (context) => {
  for (const group of withoutPriorResults(patientGroups(context), context)) {
    const subject = addSubject(group, context);
    const { background, orders, specimens } = orderGroups(group.rest, context.trigger);
    if (!orders.length) throw group.head.fault(0, 'HL7_NO_ORDER', 'no ORC or OBR follows this patient');
    addBackground(background, subject, context);
    const reports = reportsOf(orders, subject, context);
    const sharedServices = ordersSharingNumbers(orders, ({ obr }) => obr?.get(4), context);
    const sharedItems = sharingItems(orders, context);
    let status: OrderStatus = 'active';
    for (const order of orders) {
      // One ORC may govern several OBRs.
      if (order.orc) status = orderStatus(order.orc, context);
      const isCalledOff = status === 'unknown' && order.obr?.get(25) === 'X';
      const isOther =
        order.orc !== undefined &&
        addOtherOrder({ head: order.orc, rest: order.body, isShared: sharedItems.has(order) }, subject, context);
      if (isReport(order)) addReport(order, order.obr as Segment, reports, context);
      else if (order.obr || !isOther)
        addRequest(order, isCalledOff ? 'revoked' : status, sharedServices.has(order), reports, context);
      if (withdrawsReport(order)) addReport(order, order.obr as Segment, reports, context);
    }
    reports.specimens.addRemaining(specimens);
  }
};

export const orderTriggers: Triggers = {
  ORM: { O01: mapOrders },
  OML: { O21: mapOrders, O33: mapOrders, O35: mapOrders },
  OMG: { O19: mapOrders },
  OMI: { O23: mapOrders },
};

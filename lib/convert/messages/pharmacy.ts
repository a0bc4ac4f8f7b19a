import type { Reference } from 'fhir/r4.js';
import { before, first, type Group, groupsOf, named } from '../../hl7v2/groups.ts';
import type { Context, Mapper, Subject, Triggers } from '../context.ts';
import { codeKey } from '../datatypes/coded.ts';
import { toVitalDateTime } from '../datatypes/time.ts';
import { addTrial } from '../segments/cti.ts';
import { addIncidentalCharge } from '../segments/ft1.ts';
import { addObservations } from '../segments/obx.ts';
import { orderNumbers } from '../segments/orc.ts';
import { orderGroups } from '../segments/order-groups.ts';
import { toAdministration } from '../segments/rxa.ts';
import { addDispense, isReversal } from '../segments/rxd.ts';
import { detailsOf, toMedicationRequest } from '../segments/rxe.ts';
import { addBackground } from './background.ts';
import { addMedicationOrder, identityOfOrder, type OtherOrder, sharingItems } from './other-orders.ts';
import { addSubject, patientGroups } from './subject.ts';

const DRUGS = new Set(['RXO', 'RXE', 'RXD', 'RXA']);

const eachOrder =
  (map: (order: OtherOrder, subject: Subject, context: Context) => unknown): Mapper =>
  (context) => {
    for (const group of patientGroups(context)) {
      const subject = addSubject(group, context);
      const { background, orders } = orderGroups(group.rest, context.trigger);
      const orphan = background.find(({ name }) => DRUGS.has(name));
      if (orphan) throw orphan.fault(0, 'HL7_NO_ORDER', 'no ORC comes before this');
      if (!orders.some(({ orc }) => orc)) throw group.head.fault(0, 'HL7_NO_ORDER', 'no ORC follows this patient');
      addBackground(background, subject, context);
      const shared = sharingItems(orders, context);
      for (const order of orders) {
        const { orc, obr, body } = order;
        const second = named(body, 'RXE')[1] ?? named(body, 'RXO')[1];
        if (second) throw second.fault(0, 'HL7_NO_ORDER', 'this drug has no ORC of its own');
        if (!orc) throw obr?.fault(0, 'HL7_NO_ORDER', 'no ORC comes before this');
        map({ head: orc, rest: body, isShared: shared.has(order) }, subject, context);
      }
    }
  };

/** A request for a refill, and its refusal, leave the prescription as it was. */
const addRefillRequest = (order: OtherOrder, subject: Subject, context: Context): void => {
  const request = addMedicationOrder(order, subject, context, 'refill');
  request.intent = 'proposal';
  if (request.status === 'unknown') request.status = 'active';
  const { placer, filler } = orderNumbers(order.head, undefined, context);
  if (placer ?? filler) request.priorPrescription = { type: 'MedicationRequest', identifier: placer ?? filler };
};

/** ORC-1 here is about the dispense or the dose, so only ORC-5 tells the order's state. */
const mentionOrder = (order: OtherOrder, subject: Subject, context: Context): Reference | undefined => {
  const { head: orc, rest } = order;
  const identity = identityOfOrder('MedicationRequest', order, subject, context);
  if (!identity) return undefined;
  // A mixture's Medication is the order's own, and a mention must not change it.
  const segments = before(rest, ['RXD', 'RXA']).filter(({ name }) => name !== 'RXC');
  const request = toMedicationRequest(
    orc,
    segments,
    orderNumbers(orc, undefined, context),
    identity.value,
    subject,
    context,
  );
  if (!orc.get(5)) request.status = 'unknown';
  for (const cti of named(rest, 'CTI')) addTrial(cti, subject, context);
  return context.bundle.mention(request, identity);
};

const addDispenses = (order: OtherOrder, subject: Subject, context: Context): void => {
  const request = mentionOrder(order, subject, context);
  const fills = groupsOf(order.rest, 'RXD');
  if (!fills.length) throw order.head.fault(0, 'HL7_NO_DRUG', 'no RXD follows this order');
  for (const { head: rxd, rest } of fills) {
    const dispense = addDispense(order.head, rxd, detailsOf(rxd, [rxd, ...rest]), request, subject, context);
    addObservations(rest, subject, context, {
      key: dispense.reference,
      isWithdrawn: isReversal(order.head, context),
      partOf: [dispense],
    });
    for (const ft1 of named(rest, 'FT1')) addIncidentalCharge(ft1, [dispense], subject, context);
  }
};

const addDoses = (order: OtherOrder, subject: Subject, context: Context): void => {
  const request = mentionOrder(order, subject, context);
  const doses = groupsOf(order.rest, 'RXA');
  if (!doses.length) throw order.head.fault(0, 'HL7_NO_DRUG', 'no RXA follows this order');
  // Several RXA in a row share the RXR after the last, so they are read backwards.
  let rxr: Group['head'] | undefined;
  const routes = doses
    .toReversed()
    .map(({ rest }) => {
      rxr = first(rest, 'RXR') ?? rxr;
      return rxr ? [rxr] : [];
    })
    .reverse();
  for (const [index, { head: rxa, rest }] of doses.entries()) {
    const details = [...before(rest, ['OBX']), ...(routes[index] ?? [])];
    const time = toVitalDateTime(rxa.field(3), context);
    const key = [
      subject.key,
      request?.reference ?? context.sender,
      rxa.get(1),
      rxa.get(2),
      time,
      codeKey(rxa.field(5)),
    ];
    const administration = toAdministration(rxa, details, request, subject, context);
    if (isReversal(order.head, context)) administration.status = 'entered-in-error';
    const isWithdrawn = administration.status === 'entered-in-error';
    const occurrence = context.occurrence(`RXA ${isWithdrawn} ${key}`);
    const dose = context.bundle.replace(administration, [...key, occurrence]);
    addObservations(rest, subject, context, { key: dose.reference, isWithdrawn, partOf: [dose], effective: time });
  }
};

const mapPrescriptions = eachOrder(addMedicationOrder);

export const pharmacyTriggers: Triggers = {
  OMP: { O09: mapPrescriptions },
  RDE: { O01: mapPrescriptions, O11: mapPrescriptions, O25: eachOrder(addRefillRequest) },
  RDS: { O01: eachOrder(addDispenses), O13: eachOrder(addDispenses) },
  RAS: { O01: eachOrder(addDoses), O17: eachOrder(addDoses) },
};

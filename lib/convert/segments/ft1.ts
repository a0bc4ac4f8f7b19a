import type { ChargeItem, PaymentReconciliation, Reference } from 'fhir/r4.js';
import { PermanentError } from '../../core/errors.ts';
import type { Field } from '../../hl7v2/field.ts';
import type { Segment } from '../../hl7v2/segment.ts';
import type { Context, Subject } from '../context.ts';
import { senderSystem } from '../datatypes/authority.ts';
import { codeKey, codeOf, conceptOf, lookUp, toCodeableConcept, UNKNOWN_CONCEPT } from '../datatypes/coded.ts';
import { toEntityIdentifier } from '../datatypes/identifier.ts';
import { toLocation } from '../datatypes/location.ts';
import { asMoney, toMoney } from '../datatypes/money.ts';
import { toCodedOrganization, toPractitioner } from '../datatypes/parties.ts';
import { toDecimal } from '../datatypes/quantity.ts';
import { toDate, toDateTime, toPeriod } from '../datatypes/time.ts';
import { as, asConcept, asString, extensionFields, toExtensions } from '../extensions.ts';
import type { Key } from '../identity.ts';
import { list, table } from '../lists.ts';
import { terminology } from '../urls.ts';

/** Table 0017, with the spellings that senders use. `C` is not here, since it means a charge to some and a credit to others. */
const KINDS = table({
  CG: 'charge',
  CH: 'charge',
  CHARGE: 'charge',
  CD: 'credit',
  CR: 'credit',
  CREDIT: 'credit',
  PY: 'payment',
  CO: 'payment',
  AJ: 'adjustment',
});

const EXTENSIONS = extensionFields({
  3: ['charge-batch', asString],
  6: ['charge-type', asConcept],
  12: ['charge-unit-price', asMoney],
  14: ['charge-health-plan', asConcept],
  16: ['charge-location', as('valueReference', toLocation)],
  18: ['charge-patient-type', asConcept],
  21: ['charge-ordered-by', as('valueReference', toPractitioner)],
  23: ['charge-order', as('valueIdentifier', toEntityIdentifier)],
  25: ['charge-procedure', asConcept],
  26: ['charge-modifier', asConcept],
});

/** A credit's numbers are negative, whether or not they were sent so: a charge and its credit then add up to nothing. */
const signed = (field: Field | undefined, isCredit: boolean): number | undefined => {
  const text = field?.part(1)?.get();
  if (!text) return undefined;
  const value = toDecimal(isCredit ? text.replace(/^[+-]?/, '-') : text);
  if (value === undefined) throw field?.fault('HL7_BAD_NUMBER', 'this is not a number');
  return value;
};

/** A posting never changes. One without a number is known by its message, as two equal charges are still two. */
const postingKeyOf = (ft1: Segment, kind: string, subject: Subject, context: Context): Key => {
  const { header } = context.message;
  // An order repeats its charges with each change, so there the message is no part of the key.
  const number = ft1.get(2) ?? (context.type === 'DFT' ? `${header.raw(7)} ${header.raw(10)}` : (ft1.get(23) ?? ''));
  const posting = [subject.key, context.sender, number, kind, codeKey(ft1.field(7)), ft1.raw(4)].join(' ');
  return [posting, context.occurrence(`FT1 ${posting}`)];
};

const identifiersOf = (ft1: Segment, context: Context) =>
  ft1.get(2) ? [{ system: senderSystem(context), value: ft1.get(2) }] : undefined;

const toCharge = (ft1: Segment, isCredit: boolean, subject: Subject, context: Context): ChargeItem => {
  const period = toPeriod(ft1.field(4), context);
  const count = signed(ft1.field(10), isCredit) ?? (isCredit ? -1 : undefined);
  const price = signed(ft1.field(11), isCredit);
  const code = toCodeableConcept(ft1.field(7), context) ?? toCodeableConcept(ft1.field(25), context);
  const text = code?.text ?? ft1.text(8);
  return {
    resourceType: 'ChargeItem',
    extension: toExtensions(ft1, EXTENSIONS, context),
    identifier: identifiersOf(ft1, context),
    status: 'billable',
    code: code || text ? { coding: code?.coding, text } : UNKNOWN_CONCEPT,
    subject: subject.patient,
    context: subject.encounter,
    occurrenceDateTime: period?.end ? undefined : period?.start,
    occurrencePeriod: period?.end ? period : undefined,
    performer: ft1.map(20, toPractitioner, context)?.map((actor) => ({ actor })),
    costCenter: toCodedOrganization(ft1.field(13), context),
    quantity: count === undefined ? undefined : { value: count },
    priceOverride: price === undefined ? undefined : { value: price, currency: toMoney(ft1.field(11))?.currency },
    enterer: toPractitioner(ft1.field(24), context),
    enteredDate: toDateTime(ft1.field(5), context),
    reason: ft1.map(19, toCodeableConcept, context),
    productCodeableConcept: toCodeableConcept(ft1.field(29), context),
    account: list(subject.account),
  };
};

const toPayment = (ft1: Segment, kind: string, subject: Subject, context: Context): PaymentReconciliation => {
  const amount = toMoney(ft1.field(11));
  const paymentDate = toDate(ft1.field(4)) ?? toDate(ft1.field(5));
  if (!amount) throw ft1.fault(11, 'HL7_BAD_NUMBER', 'a payment or an adjustment needs an amount');
  if (!paymentDate) throw ft1.fault(4, 'HL7_BAD_TIME', 'a payment or an adjustment needs a date');
  return {
    resourceType: 'PaymentReconciliation',
    extension: toExtensions(ft1, EXTENSIONS, context),
    identifier: identifiersOf(ft1, context),
    status: 'active',
    created: toDateTime(ft1.field(5), context) ?? paymentDate,
    disposition: ft1.field(7)?.get(2) ?? ft1.text(8),
    paymentDate,
    paymentAmount: amount,
    detail: [
      { type: conceptOf(terminology('payment-type'), kind), request: subject.account ?? subject.patient, amount },
    ],
  };
};

/** `services` are the procedures or the dispense that the charge is for. */
export const addTransaction = (
  ft1: Segment,
  services: Reference[] | undefined,
  notes: ChargeItem['note'],
  subject: Subject,
  context: Context,
): void => {
  ft1.skip(1);
  const kind = codeOf(ft1.field(6), context) ? lookUp(ft1.field(6), KINDS, context) : 'charge';
  if (!kind) context.notebook?.noteLocalCode(ft1.field(6));
  if (!kind)
    throw ft1.fault(
      6,
      'HL7_BAD_CODE',
      'this does not say whether it is a charge, a credit or a payment: add a code map',
    );
  const resource =
    kind === 'charge' || kind === 'credit'
      ? { ...toCharge(ft1, kind === 'credit', subject, context), service: services, note: notes }
      : toPayment(ft1, kind, subject, context);
  context.bundle.ownFor(subject.key, resource, postingKeyOf(ft1, kind, subject, context));
};

/** A charge that comes with an order, a result or a dispense. A fault in it must not hold those up. */
export const addIncidentalCharge = (
  ft1: Segment,
  services: Reference[] | undefined,
  subject: Subject,
  context: Context,
): void => {
  try {
    addTransaction(ft1, services, undefined, subject, context);
  } catch (error) {
    if (!(error instanceof PermanentError)) throw error;
    context.message.warn(error.position ?? ft1.position(0), 'the transaction has a fault here, and is left out');
  }
};

// RXA records a dose, of a drug in RAS and of a vaccine in VXU.

import type { Immunization, ImmunizationPerformer, MedicationAdministration, Reference } from 'fhir/r4.js';
import { first } from '../../hl7v2/groups.ts';
import type { Segment } from '../../hl7v2/segment.ts';
import type { Context, Subject } from '../context.ts';
import { ABSENT, ABSENT_FOR_ERROR } from '../datatypes/absent.ts';
import { codeOf, conceptOf, toCodeableConcept, UNKNOWN_CONCEPT } from '../datatypes/coded.ts';
import { toLocation } from '../datatypes/location.ts';
import { toCodedOrganization, toPractitioner } from '../datatypes/parties.ts';
import { periodOf, toDate, toDateTime, toVitalDateTime } from '../datatypes/time.ts';
import { as, asConcept, asDateTime, asString, extensionFields, toExtensions } from '../extensions.ts';
import { filled, list, table } from '../lists.ts';
import { terminology } from '../urls.ts';
import { toDose, toRoute, wordsOf } from './dosage.ts';
import { toNotes } from './nte.ts';
import { orderNumbers, toRequester } from './orc.ts';
import { asAmount } from './rxe.ts';

const COMPLETION = table({ CP: 'completed', PA: 'completed', RE: 'not-done', NA: 'not-done' });
const UNKNOWN_AMOUNT = '999';
const ADMINISTERING = conceptOf(terminology('v2-0443'), 'AP');
const ORDERING = conceptOf(terminology('v2-0443'), 'OP');
const REFUSED = conceptOf(terminology('v3-ActReason'), 'PATOBJ');

const DRUG_EXTENSIONS = extensionFields({
  8: ['dose-form', asConcept],
  11: ['administered-at', as('valueReference', toLocation)],
  12: ['give-per', asString],
  13: ['strength', asAmount],
  15: ['lot-number', asString],
  16: ['expiration', asDateTime],
  17: ['manufacturer', asConcept],
  20: ['completion-status', asConcept],
});

export const isDeleted = (rxa: Segment, context: Context): boolean => codeOf(rxa.field(21), context) === 'D';

/** American senders of version 2.3.1 tell of a refused dose by its number 0 and its amount 0. */
const isDoseZero = (rxa: Segment): boolean => Number(rxa.get(2)) === 0 && Number(rxa.get(6)) === 0;

/** A status that is not understood could be a refusal, so it is never taken for a dose given. */
const doseStatusOf = (rxa: Segment, context: Context) => {
  if (isDeleted(rxa, context)) return 'entered-in-error';
  const status = COMPLETION.get(codeOf(rxa.field(20), context) ?? (rxa.field(18) || isDoseZero(rxa) ? 'RE' : 'CP'));
  if (!status) context.notebook?.noteLocalCode(rxa.field(20));
  if (!status) throw rxa.fault(20, 'HL7_BAD_CODE', 'this does not say whether the dose was given: add a code map');
  return status;
};

const substanceOf = (rxa: Segment, context: Context) => {
  const substance = toCodeableConcept(rxa.field(5), context);
  if (substance || isDeleted(rxa, context)) return substance ?? UNKNOWN_CONCEPT;
  throw rxa.fault(5, 'HL7_NO_DRUG', 'the dose does not say what was given');
};

const reasonsNotGiven = (rxa: Segment, context: Context) =>
  rxa.map(18, toCodeableConcept, context) ?? (codeOf(rxa.field(20), context) === 'RE' ? [REFUSED] : undefined);

export const toAdministration = (
  rxa: Segment,
  details: readonly Segment[],
  order: Reference | undefined,
  subject: Subject,
  context: Context,
): MedicationAdministration => {
  const status = doseStatusOf(rxa, context);
  const start = toVitalDateTime(rxa.field(3), context);
  if (!start) throw rxa.fault(3, 'HL7_BAD_TIME', 'the dose has no time');
  const end = toDateTime(rxa.field(4), context);
  const period = end && end !== start ? periodOf(start, end, rxa.field(4)) : undefined;
  const isUnknown = rxa.get(6) === UNKNOWN_AMOUNT && !rxa.field(7);
  const dose = isUnknown || status === 'not-done' ? undefined : toDose(rxa.field(6), rxa.field(7), context);
  const route = filled(toRoute(first(details, 'RXR'), context));
  const remarks = wordsOf(rxa, 9);
  return {
    resourceType: 'MedicationAdministration',
    extension: toExtensions(rxa, DRUG_EXTENSIONS, context),
    status,
    statusReason: reasonsNotGiven(rxa, context),
    medicationCodeableConcept: substanceOf(rxa, context),
    subject: subject.patient,
    context: subject.encounter,
    effectiveDateTime: period ? undefined : start,
    effectivePeriod: period,
    performer: rxa.map(10, toPractitioner, context)?.map((actor) => ({ actor })),
    reasonCode: rxa.map(19, toCodeableConcept, context),
    request: order,
    note: list(remarks ? { text: remarks } : undefined, toNotes(details, context)),
    // FHIR allows no route without a dose.
    dosage: dose || route ? { ...route, dose: dose ?? ABSENT } : undefined,
  };
};

const performersOf = (
  orc: Segment | undefined,
  rxa: Segment,
  context: Context,
): ImmunizationPerformer[] | undefined => {
  const orderer = toRequester(orc, undefined, context);
  return list<ImmunizationPerformer>(
    rxa.map(10, toPractitioner, context)?.map((actor) => ({ function: ADMINISTERING, actor })),
    orderer && { function: ORDERING, actor: orderer },
  );
};

/** Unlike a drug's, a vaccine's amount does not decide what was done. */
const vaccineDoseOf = (rxa: Segment, context: Context): Immunization['doseQuantity'] => {
  try {
    return toDose(rxa.field(6), rxa.field(7), context);
  } catch (error) {
    context.unreadable.tolerate(error);
    return ABSENT_FOR_ERROR;
  }
};

export const toImmunization = (
  orc: Segment | undefined,
  rxa: Segment,
  details: readonly Segment[],
  subject: Subject,
  context: Context,
): Immunization => {
  rxa.skip(1, 2, 4);
  const { placer, filler } = orderNumbers(orc, undefined, context);
  const status = doseStatusOf(rxa, context);
  const given = toVitalDateTime(rxa.field(3), context);
  const { route, site } = toRoute(first(details, 'RXR'), context);
  // In the US, 00 is a dose that the sender gave, and 01 to 08 are sources of a historical one.
  const source = rxa.repeats(9).find((cwe) => /^0[0-8]$/.test(cwe.get(1) ?? ''));
  const remarks = rxa.repeats(9).flatMap((cwe) => (cwe.raw !== source?.raw && (cwe.get(2) ?? cwe.get(1))) || []);
  const primarySource = source && source.get(1) === '00';
  return {
    resourceType: 'Immunization',
    identifier: list(placer, filler),
    status,
    statusReason: status === 'not-done' ? reasonsNotGiven(rxa, context)?.[0] : undefined,
    vaccineCode: substanceOf(rxa, context),
    patient: subject.patient,
    encounter: subject.encounter,
    occurrenceDateTime: given,
    _occurrenceDateTime: given ? undefined : ABSENT,
    recorded: toDateTime(rxa.field(22) ?? orc?.field(9), context),
    primarySource,
    reportOrigin: primarySource ? undefined : toCodeableConcept(source, context),
    location: toLocation(rxa.field(27) ?? rxa.field(11), context),
    manufacturer: toCodedOrganization(rxa.field(17), context),
    lotNumber: rxa.get(15),
    expirationDate: toDate(rxa.field(16)),
    site,
    route,
    doseQuantity: rxa.get(6) === UNKNOWN_AMOUNT || status === 'not-done' ? undefined : vaccineDoseOf(rxa, context),
    performer: performersOf(orc, rxa, context),
    note: list(
      remarks.map((text) => ({ text })),
      toNotes(details, context),
    ),
    reasonCode: rxa.map(19, toCodeableConcept, context),
    isSubpotent: codeOf(rxa.field(20), context) === 'PA' || undefined,
  };
};

import type {
  Coding,
  Duration,
  Encounter,
  EncounterLocation,
  EncounterParticipant,
  Extension,
  Reference,
} from 'fhir/r4.js';
import type { Field } from '../../hl7v2/field.ts';
import { first } from '../../hl7v2/groups.ts';
import type { Segment } from '../../hl7v2/segment.ts';
import type { Context } from '../context.ts';
import { UCUM } from '../datatypes/code-systems.ts';
import { codeOf, conceptIn, conceptOf, toCodeableConcept, vocabulary } from '../datatypes/coded.ts';
import { toIdentifier } from '../datatypes/identifier.ts';
import { toLocation } from '../datatypes/location.ts';
import { toCodedOrganization, toPractitioner } from '../datatypes/parties.ts';
import { quantityOf } from '../datatypes/quantity.ts';
import { periodBetween } from '../datatypes/time.ts';
import {
  ADMISSION_TYPE,
  AMBULATORY_STATUS,
  HOSPITAL_SERVICE,
  PATIENT_CLASS,
  READMISSION,
  VISIT_PRIORITY,
} from '../datatypes/user-tables.ts';
import { clearedPaths, toExtensions } from '../extensions.ts';
import { filled, list, table } from '../lists.ts';
import { toPatientIdentifier } from '../patient-identity.ts';
import { ownExtension, terminology } from '../urls.ts';
import { noteExtensions } from './nte.ts';
import { type Participation, participationExtensions, toParticipations } from './participation.ts';
import { PV1_EXTENSIONS, PV1_PATHS, PV2_EXTENSIONS, PV2_PATHS } from './pv1-fields.ts';
import { toVisitNumber } from './visit-identity.ts';

export type VisitStatus = Encounter['status'];

const CLASSES = vocabulary({ 'v3-ActCode': 'E>EMER I>IMP O>AMB P>PRENC', 'v2-0004': 'R B C N U' });
export const UNKNOWN_CLASS: Coding = { system: terminology('v3-NullFlavor'), code: 'UNK' };
const toAdmissionType = conceptIn(vocabulary({ 'v2-0007': 'A C E L N R U' }, ADMISSION_TYPE));
const toService = conceptIn(vocabulary({ 'v2-0069': 'CAR MED PUL SUR URO' }, HOSPITAL_SERVICE));
const toReadmission = conceptIn(vocabulary({ 'v2-0092': 'R' }, READMISSION));
const toAmbulatoryStatus = conceptIn(
  vocabulary({ 'v2-0009': 'A0 A1 A2 A3 A4 A5 A6 A7 A8 A9 B1 B2 B3 B4 B5 B6' }, AMBULATORY_STATUS),
);
const toPriority = conceptIn(vocabulary({ 'v3-ActPriority': '1>EM 2>UR 3>EL' }, VISIT_PRIORITY));

const participantType = (code: string) => [conceptOf(terminology('v3-ParticipationType'), code)];
const ATTENDER = participantType('ATND');
const REFERRER = participantType('REF');
const CONSULTANT = participantType('CON');
const ADMITTER = participantType('ADM');
const OTHER = participantType('PART');
const ROLES = table({ AT: ATTENDER, RP: REFERRER, CP: CONSULTANT, AD: ADMITTER });

const classOf = (field: Field | undefined, context: Context): Coding =>
  CLASSES.codings.get(codeOf(field, context, PATIENT_CLASS) ?? '') ??
  toCodeableConcept(field, context)?.coding?.[0] ??
  UNKNOWN_CLASS;

const doctors = (segment: Segment | undefined, number: number, type: typeof ATTENDER, context: Context) =>
  segment?.map(number, toPractitioner, context)?.map((individual): EncounterParticipant => ({ type, individual }));

const toParticipants = ({ code, role, period, people = [] }: Participation): EncounterParticipant[] =>
  people.map((individual) => ({ type: ROLES.get(code ?? '') ?? list(role), period, individual }));

const placed = (
  pl: Field | undefined,
  status: EncounterLocation['status'],
  context: Context,
  extension?: Extension[],
) => {
  const location = toLocation(pl, context);
  return location && { extension, location, status };
};

const TEMPORARY = [{ url: ownExtension('temporary-location'), valueBoolean: true }];
const PLACE_STATUSES = table<EncounterLocation['status']>({
  planned: 'planned',
  finished: 'completed',
  cancelled: undefined,
});

const locationsOf = (pv1: Segment, pv2: Segment | undefined, status: VisitStatus, context: Context) =>
  list<EncounterLocation>(
    placed(pv1.field(3), PLACE_STATUSES.has(status) ? PLACE_STATUSES.get(status) : 'active', context),
    placed(pv1.field(6), 'completed', context),
    placed(pv1.field(11), status === 'finished' ? 'completed' : 'active', context, TEMPORARY),
    placed(pv1.field(43), 'completed', context, TEMPORARY),
    placed(pv1.field(42), 'planned', context),
    placed(pv2?.field(1), 'planned', context),
  );

const toDays = (nm: Field | undefined): Duration | undefined =>
  nm && (quantityOf(nm.get(), { unit: 'd', system: UCUM, code: 'd' }) ?? nm.warn('this is not a number'));

const toDestination = (dld: Field | undefined): Reference | undefined =>
  filled({ display: dld?.part(1)?.get(2) ?? dld?.part(1)?.get(1) });

/** `details` are the PV2, NTE, ROL and PRT that belong to the PV1. */
export const toEncounter = (
  pv1: Segment,
  details: readonly Segment[],
  status: VisitStatus,
  patient: Reference,
  context: Context,
): Encounter => {
  pv1.skip(1);
  const pv2 = first(details, 'PV2');
  const participations = toParticipations(details, context);
  const episode = toIdentifier(pv1.field(54), context);
  return {
    resourceType: 'Encounter',
    extension: list<Extension>(
      toExtensions(pv1, PV1_EXTENSIONS, context),
      toExtensions(pv2, PV2_EXTENSIONS, context),
      noteExtensions(details, context),
      participationExtensions(participations),
    ),
    identifier: list(toVisitNumber(pv1.field(19), context, 'VN'), pv1.map(50, toAlternateNumber, context)),
    status,
    class: classOf(pv1.field(2), context),
    type: list(toAdmissionType(pv1.field(4), context)),
    serviceType: toService(pv1.field(10), context),
    priority: toPriority(pv2?.field(25), context),
    subject: patient,
    episodeOfCare: episode && [{ identifier: episode, display: pv1.text(53) }],
    participant: list(
      doctors(pv1, 7, ATTENDER, context),
      doctors(pv1, 8, REFERRER, context),
      doctors(pv1, 9, CONSULTANT, context),
      doctors(pv1, 17, ADMITTER, context),
      doctors(pv1, 52, OTHER, context),
      doctors(pv2, 13, REFERRER, context),
      participations.flatMap(toParticipants),
    ),
    period: periodBetween(pv1, 44, 45, context),
    length: toDays(pv2?.field(11)),
    reasonCode: pv2?.map(3, toCodeableConcept, context),
    hospitalization: filled({
      preAdmissionIdentifier: toIdentifier(pv1.field(5), context),
      admitSource: toCodeableConcept(pv1.field(14), context),
      reAdmission: toReadmission(pv1.field(13), context),
      dietPreference: pv1.map(38, toCodeableConcept, context),
      specialCourtesy: pv1.map(16, toCodeableConcept, context),
      specialArrangement: pv1.map(15, toAmbulatoryStatus, context),
      destination: toDestination(pv1.field(37)),
      dischargeDisposition: toCodeableConcept(pv1.field(36), context),
    }),
    location: locationsOf(pv1, pv2, status, context),
    serviceProvider: toCodedOrganization(pv1.field(39), context),
  };
};

/** PV1-50 is another series than PV1-19, and a search for a visit number must not find a stranger's by it. */
const toAlternateNumber = (cx: Field, context: Context) => toPatientIdentifier(cx, context, 'alternate');

export const clearedOfVisit = (pv1: Segment, details: readonly Segment[], context: Context): string[] | undefined =>
  list(
    clearedPaths(pv1, PV1_PATHS, context, PV1_EXTENSIONS),
    clearedPaths(first(details, 'PV2'), PV2_PATHS, context, PV2_EXTENSIONS),
  );

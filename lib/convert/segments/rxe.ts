// RXO is a drug as the prescriber asked for it, and RXE as the pharmacy will give it.

import type { Annotation, Extension, Identifier, MedicationRequest } from 'fhir/r4.js';
import { before, first, named, runsOf } from '../../hl7v2/groups.ts';
import type { Segment } from '../../hl7v2/segment.ts';
import type { Context, Subject } from '../context.ts';
import { senderSystem } from '../datatypes/authority.ts';
import { codeOf, toCodeableConcept, translate } from '../datatypes/coded.ts';
import { toCodedOrganization, toPractitioner } from '../datatypes/parties.ts';
import { toInteger, toQuantity } from '../datatypes/quantity.ts';
import { toDateTime } from '../datatypes/time.ts';
import { type Schedule, toFieldSchedule, toSchedule } from '../datatypes/timing.ts';
import {
  as,
  asBoolean,
  asConcept,
  asDateTime,
  asDecimal,
  clearedPaths,
  extensionFields,
  toExtensions,
} from '../extensions.ts';
import { filled, list, table } from '../lists.ts';
import { medicationStatus } from '../order-statuses.ts';
import { ownExtension } from '../urls.ts';
import { toDosages, wordsOf } from './dosage.ts';
import { toNotes } from './nte.ts';
import { type OrderNumbers, orderExtensions, orderStatus, toRequester, toRequisition } from './orc.ts';
import { actorsIn, participationExtensions, toParticipations } from './participation.ts';
import { toMedication } from './rxc.ts';

/** An amount whose units are in the next field. */
export const asAmount = as('valueQuantity', (nm, context) => toQuantity(nm, nm.segment.field(nm.number + 1), context));

const RXO = {
  drug: 1,
  dose: { amount: 2, per: 17, rate: 21, dailyTotal: 23 },
  supply: 11,
  refills: 13,
  prescriber: 14,
  indication: 20,
  pharmacy: 32,
  remarks: 6,
  extensions: extensionFields({
    5: ['dose-form', asConcept],
    16: ['needs-review', asBoolean],
    18: ['strength', asAmount],
    25: ['strength-volume', asAmount],
  }),
};
const RXE = {
  drug: 2,
  dose: { amount: 3, per: 22, rate: 23, dailyTotal: 19 },
  supply: 10,
  refills: 12,
  prescriber: 13,
  indication: 27,
  pharmacy: 40,
  remarks: 21,
  extensions: extensionFields({
    6: ['dose-form', asConcept],
    9: ['substitution-status', asConcept],
    14: ['pharmacist', as('valueReference', toPractitioner)],
    16: ['refills-remaining', asDecimal],
    17: ['refills-dispensed', asDecimal],
    18: ['last-dispensed', asDateTime],
    20: ['needs-review', asBoolean],
    25: ['strength', asAmount],
    33: ['strength-volume', asAmount],
    35: ['controlled-substance-schedule', asConcept],
  }),
};
const REQUESTED = extensionFields({ 1: ['requested-medication', asConcept] });
const REQUESTED_DOSAGE = ownExtension('requested-dosage');
const SUBSTITUTION = table({ N: false, G: true, T: true });
const DETAILS = ['RXO', 'RXE', 'RXD', 'RXG', 'RXA', 'OBX', 'FT1', 'DG1'];

/** The TQ1, RXR, RXC and NTE segments that belong to `head`. */
export const detailsOf = (head: Segment | undefined, segments: readonly Segment[]): readonly Segment[] =>
  head ? before(segments.slice(segments.indexOf(head) + 1), DETAILS) : [];

const drugOrderStatusOf = (orc: Segment, context: Context) =>
  medicationStatus(orderStatus(orc, context), [codeOf(orc.field(1), context), codeOf(orc.field(5), context)]);

const schedulesOf = (
  orc: Segment,
  rxe: Segment | undefined,
  segments: readonly Segment[],
  context: Context,
): Schedule[] => {
  const inSegments = (among: readonly Segment[]) => list(named(among, 'TQ1').map((tq1) => toSchedule(tq1, context)));
  return (
    inSegments(detailsOf(rxe, segments)) ??
    rxe?.map(1, toFieldSchedule, context) ??
    inSegments(rxe ? before(segments, ['RXE']) : before(segments, ['RXD', 'RXG', 'RXA'])) ??
    orc.map(7, toFieldSchedule, context) ??
    []
  );
};

/**
 * With an RXE, the drug and its amounts are all the RXE's: the RXO's dose may be of another product. `key` stands for
 * the order.
 */
export const toMedicationRequest = (
  orc: Segment,
  segments: readonly Segment[],
  { placer, filler }: OrderNumbers,
  key: string,
  subject: Subject,
  context: Context,
): MedicationRequest => {
  const rxo = first(segments, 'RXO');
  const rxe = first(segments, 'RXE');
  const head = rxe ?? rxo;
  const at = rxe ? RXE : RXO;
  const details = detailsOf(head, segments);
  const asked = rxe ? detailsOf(rxo, segments) : [];
  const afterDiagnoses = runsOf(segments, 'DG1', ['NTE']).flatMap(({ rest }) => rest);
  const ofOrder = [...before(segments, DETAILS), ...asked, ...details, ...afterDiagnoses];
  const schedules = schedulesOf(orc, rxe, segments, context);
  const participations = toParticipations(ofOrder, context);
  const routes = named(first(details, 'RXR') ? details : asked, 'RXR');
  const remarks = list(rxe && rxo && wordsOf(rxo, RXO.remarks), head && wordsOf(head, at.remarks));
  // An order may be written out in RXO-6 alone.
  const drug = toCodeableConcept(head?.field(at.drug), context) ?? (rxe ? undefined : filled({ text: remarks?.[0] }));
  const requested =
    rxe &&
    rxo &&
    toDosages(
      rxo,
      RXO.dose,
      schedulesOf(orc, undefined, before(segments, ['RXE']), context),
      named(asked, 'RXR'),
      context,
    );
  const prescription = rxe?.get(15);
  const allowedBoolean = translate(rxo?.field(9), SUBSTITUTION, context);
  return {
    resourceType: 'MedicationRequest',
    extension: list<Extension>(
      orderExtensions(orc, context),
      toExtensions(head, at.extensions, context),
      rxe && toExtensions(rxo, REQUESTED, context),
      requested?.map((valueDosage) => ({ url: REQUESTED_DOSAGE, valueDosage })),
      participationExtensions(participations),
    ),
    identifier: list<Identifier>(
      placer,
      filler,
      prescription
        ? { type: { text: 'Prescription number' }, system: senderSystem(context), value: prescription }
        : undefined,
    ),
    status: drugOrderStatusOf(orc, context),
    intent: rxe ? 'order' : 'original-order',
    priority: schedules[0]?.priority,
    ...toMedication(drug, details, key, context),
    subject: subject.patient,
    encounter: subject.encounter,
    authoredOn: /^(NW|RF)$/.test(orc.get(1) ?? '') ? toDateTime(orc.field(9), context) : undefined,
    requester:
      actorsIn(participations, 'OP')?.[0] ??
      toRequester(orc, undefined, context) ??
      toPractitioner(head?.field(at.prescriber), context),
    reasonCode:
      head?.map(at.indication, toCodeableConcept, context) ?? rxo?.map(RXO.indication, toCodeableConcept, context),
    groupIdentifier: toRequisition(orc.field(4), context),
    note: list<Annotation>(
      remarks?.map((text) => ({ text })),
      toNotes(ofOrder, context),
    ),
    dosageInstruction: head && toDosages(head, at.dose, schedules, routes, context),
    dispenseRequest: filled({
      numberOfRepeatsAllowed: toInteger(head?.field(at.refills)),
      quantity: toQuantity(head?.field(at.supply), head?.field(at.supply + 1), context),
      performer: toCodedOrganization(head?.field(at.pharmacy), context),
    }),
    substitution: allowedBoolean === undefined ? undefined : { allowedBoolean },
  };
};

/** What `""` clears in each field of an RXO or an RXE. */
const pathsOf = (at: typeof RXO) => ({
  [at.dose.amount]: 'dosageInstruction.doseAndRate',
  [at.dose.per]: `dosageInstruction.extension[url=${ownExtension('give-per')}]`,
  [at.dose.rate]: 'dosageInstruction.doseAndRate.rate[x]',
  [at.dose.dailyTotal]: 'dosageInstruction.maxDosePerPeriod',
  7: 'dosageInstruction.text',
  [at.supply]: 'dispenseRequest.quantity',
  [at.refills]: 'dispenseRequest.numberOfRepeatsAllowed',
  [at.pharmacy]: 'dispenseRequest.performer',
  [at.indication]: 'reasonCode',
  [at.remarks]: 'note',
});
const TIMING = 'dosageInstruction.timing';
const RXO_PATHS = { ...pathsOf(RXO), 9: 'substitution' };
const RXE_PATHS = { ...pathsOf(RXE), 1: TIMING };
const RXR_PATHS = { 1: 'dosageInstruction.route', 2: 'dosageInstruction.site', 4: 'dosageInstruction.method' };
const TQ1_PATHS = { 3: TIMING, 8: `${TIMING}.repeat.boundsPeriod.end`, 9: 'priority', 11: 'dosageInstruction.text' };

export const clearedOfDrug = (orc: Segment, segments: readonly Segment[], context: Context): string[] | undefined =>
  context.hasNulls
    ? list(
        clearedPaths(orc, { 7: TIMING, 12: 'requester' }, context),
        clearedPaths(first(segments, 'RXO'), RXO_PATHS, context, RXO.extensions),
        clearedPaths(first(segments, 'RXE'), RXE_PATHS, context, RXE.extensions),
        clearedPaths(first(segments, 'RXR'), RXR_PATHS, context),
        clearedPaths(first(segments, 'TQ1'), TQ1_PATHS, context),
      )
    : undefined;

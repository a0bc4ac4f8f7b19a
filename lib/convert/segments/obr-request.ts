import type { Annotation, Extension, Identifier, ServiceRequest } from 'fhir/r4.js';
import { first, named } from '../../hl7v2/groups.ts';
import type { Segment } from '../../hl7v2/segment.ts';
import type { Context, Subject } from '../context.ts';
import { isOid } from '../datatypes/code-systems.ts';
import { toCodeableConcept } from '../datatypes/coded.ts';
import { toEntityIdentifier, toIdentifier } from '../datatypes/identifier.ts';
import { toDateTime } from '../datatypes/time.ts';
import { PRIORITIES, type Schedule, toFieldSchedule, toSchedule } from '../datatypes/timing.ts';
import { clearedPaths, toExtensions } from '../extensions.ts';
import { filled, list, table } from '../lists.ts';
import { ownExtension } from '../urls.ts';
import { addDiagnosis } from './dg1.ts';
import { OBR_EXTENSIONS, OBR_PATHS, orderSegmentExtensions } from './obr-fields.ts';
import { toSection } from './obr-report.ts';
import { type OrderNumbers, type OrderStatus, orderExtensions, toRequester, toRequisition } from './orc.ts';
import type { Order } from './order-groups.ts';
import { actorsIn, participationExtensions, toParticipations } from './participation.ts';
import { toNumberPair } from './spm.ts';

const INTENTS = table<ServiceRequest['intent']>({ G: 'reflex-order' });

const scheduleOf = ({ orc, obr, details }: Order, context: Context): Schedule | undefined => {
  const tq1 = first(details, 'TQ1');
  if (tq1) return toSchedule(tq1, context);
  if (orc?.raw(7) === obr?.raw(27)) orc?.skip(7);
  return toFieldSchedule(obr?.field(27) ?? orc?.field(7), context);
};

/** A start alone is a time, not a schedule. */
const occurrenceOf = (schedule: Schedule | undefined, requested: string | undefined): Partial<ServiceRequest> => {
  const timing = schedule?.timing;
  if (!timing) return { occurrenceDateTime: requested };
  const { boundsPeriod, ...pattern } = timing.repeat ?? {};
  if (!boundsPeriod || timing.code || filled(pattern)) return { occurrenceTiming: timing };
  return boundsPeriod.end ? { occurrencePeriod: boundsPeriod } : { occurrenceDateTime: boundsPeriod.start };
};

/** IPC, from an imaging order: the accession number and the DICOM study. */
const imagingIdentifiers = (ipc: Segment, context: Context): Identifier[] => {
  const study = ipc.get(3);
  const uid =
    study && isOid(study)
      ? { system: 'urn:dicom:uid', value: `urn:oid:${study}` }
      : toEntityIdentifier(ipc.field(3), context);
  return (
    list<Identifier>(
      toEntityIdentifier(ipc.field(1), context, 'ACSN'),
      toEntityIdentifier(ipc.field(2), context),
      uid,
    ) ?? []
  );
};

export const toServiceRequest = (
  order: Order,
  numbers: OrderNumbers,
  status: OrderStatus,
  notes: Annotation[] | undefined,
  subject: Subject,
  context: Context,
): ServiceRequest => {
  const { orc, obr, details, body } = order;
  obr?.skip(1);
  const schedule = scheduleOf(order, context);
  const participations = toParticipations(details, context);
  const ipcs = named(body, 'IPC');
  // A follow-up test often has its parent's numbers, and a number that it shares would refer to itself.
  const parent = toNumberPair(obr?.field(29) ?? orc?.field(8), context)?.find((number) =>
    [numbers.placer, numbers.filler].every((own) => own?.value !== number.value),
  );
  const entered = toDateTime(orc?.field(9), context);
  return {
    resourceType: 'ServiceRequest',
    extension: list<Extension>(
      orderExtensions(orc, context),
      toExtensions(obr, OBR_EXTENSIONS, context),
      entered ? { url: ownExtension('transaction-time'), valueDateTime: entered } : undefined,
      participationExtensions(participations),
      orderSegmentExtensions(body, context),
    ),
    identifier: list<Identifier>(
      numbers.placer,
      numbers.filler,
      (obr?.raw(53) ? obr.map(53, toIdentifier, context) : undefined) ?? orc?.map(33, toIdentifier, context),
      ipcs.flatMap((ipc) => imagingIdentifiers(ipc, context)),
    ),
    basedOn: parent && [{ type: 'ServiceRequest', identifier: parent }],
    requisition: toRequisition(orc?.field(4), context),
    status,
    intent: INTENTS.get(obr?.get(11) ?? '') ?? 'order',
    category: list(toSection(obr?.field(24), context)),
    priority: PRIORITIES.get(obr?.get(5)?.toUpperCase() ?? '') ?? schedule?.priority,
    code: toCodeableConcept(obr?.field(4), context),
    orderDetail: obr?.field(4)
      ? list(
          obr.map(46, toCodeableConcept, context),
          obr.map(47, toCodeableConcept, context),
          ipcs.flatMap(
            (ipc) => list(toCodeableConcept(ipc.field(5), context), ipc.map(6, toCodeableConcept, context)) ?? [],
          ),
        )
      : undefined,
    quantityQuantity: schedule?.quantity,
    subject: subject.patient,
    encounter: subject.encounter,
    ...occurrenceOf(schedule, toDateTime(obr?.field(6) ?? obr?.field(7), context)),
    asNeededBoolean: schedule?.isAsNeeded || undefined,
    // ORC-9 is the time of this transaction, which is when the order was written only if it is new.
    authoredOn: orc?.get(1) === 'NW' ? entered : undefined,
    requester: toRequester(orc, obr, context) ?? actorsIn(participations, 'OP')?.[0],
    reasonCode: obr?.map(31, toCodeableConcept, context),
    reasonReference: list(named(body, 'DG1').flatMap((dg1) => addDiagnosis(dg1, subject, context) ?? [])),
    note: list(notes, filled({ text: schedule?.text as string })),
  };
};

export const clearedOfRequest = ({ obr }: Order, context: Context): string[] | undefined =>
  clearedPaths(obr, OBR_PATHS, context, OBR_EXTENSIONS);

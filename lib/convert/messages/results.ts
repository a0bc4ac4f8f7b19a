import type { DiagnosticReport, Reference } from 'fhir/r4.js';
import { first } from '../../hl7v2/groups.ts';
import type { Segment } from '../../hl7v2/segment.ts';
import type { Context, Mapper, Subject, Triggers } from '../context.ts';
import { codeKey } from '../datatypes/coded.ts';
import { isCounter } from '../datatypes/identifier.ts';
import { toVitalDateTime } from '../datatypes/time.ts';
import { derivedIdentity, uuidOf } from '../identity.ts';
import { list, table } from '../lists.ts';
import { categoryOf, clearedOfReport, toDiagnosticReport, withLab } from '../segments/obr-report.ts';
import { toServiceRequest } from '../segments/obr-request.ts';
import { addObservations } from '../segments/obx.ts';
import { LABORATORY } from '../segments/obx-codes.ts';
import { type OrderNumbers, type OrderStatus, orderIdentity, orderNumbers, orderStatus } from '../segments/orc.ts';
import { type Order, orderGroups } from '../segments/order-groups.ts';
import { withPdfsAsResults } from '../segments/zef.ts';
import { addAdministrative } from './administrative.ts';
import { addBackground } from './background.ts';
import { Specimens } from './specimens.ts';
import { addSubject, checkOneVisit, patientGroups } from './subject.ts';

/** What one patient's reports in a message share. */
export interface Reports {
  readonly subject: Subject;
  readonly specimens: Specimens;
  /** The results so far, for a later order that names one as its parent. Unset where none does. */
  readonly results: Map<string, Reference> | undefined;
}

const REQUEST_STATUSES = table<OrderStatus>({
  registered: 'active',
  partial: 'active',
  preliminary: 'active',
  final: 'completed',
  corrected: 'completed',
  cancelled: 'revoked',
});

/** The filler's number is the report's. Panels share one, and the isolates of a culture share a panel too. */
const reportKey = (obr: Segment, { placer, filler }: OrderNumbers, subject: Subject, context: Context): string => {
  const number = filler ?? placer;
  // Monitors and bedside devices give each day's readings the number 1, and one must not overwrite another.
  const time = number && !isCounter(number.value) ? '' : toVitalDateTime(obr.field(7), context);
  const order = number
    ? `${number.system}\x1E${number.value}\x1E${time ?? ''}`
    : `${context.sender}\x1E\x1E${time ?? context.eventId}`;
  if (!number) obr.warn(3, 'the order has no number, so a correction reaches it only by its service and time');
  const parent = obr.field(26);
  const key = `${order}\x1E${codeKey(obr.field(4))}\x1E${parent?.part(1)?.get() ?? ''}\x1E${parent?.get(2) ?? ''}`;
  const occurrence = context.occurrence(subject.key + key);
  if (occurrence) obr.warn(3, 'only its place tells this report from an earlier one, so a correction may not reach it');
  return uuidOf('DiagnosticReport', [subject.key, key, occurrence]);
};

const resultName = (filler: string | undefined, code: string | undefined, subId: string | undefined): string =>
  [filler, code, subId].join('\x1E');

const parentResultOf = (obr: Segment, numbers: OrderNumbers, { results }: Reports): Reference[] | undefined => {
  const parent = obr.field(26);
  const filler = obr.field(29)?.part(2)?.get() ?? numbers.filler?.value;
  return parent && list(results?.get(resultName(filler, parent.part(1)?.get(), parent.part(2)?.get())));
};

const mentionRequest = (
  order: Order,
  numbers: OrderNumbers,
  report: DiagnosticReport,
  key: string,
  subject: Subject,
  context: Context,
) => {
  const stated = orderStatus(order.orc, context);
  const status = REQUEST_STATUSES.get(report.status) ?? stated;
  const item = context.feed.sharedOrderNumbers ? order.obr?.get(4) : undefined;
  const identity =
    orderIdentity('ServiceRequest', numbers, subject, context, item) ??
    derivedIdentity('ServiceRequest', [subject.key, key]);
  return context.bundle.mention(toServiceRequest(order, numbers, status, undefined, subject, context), identity);
};

/** Adds an order's report and results. Its request is only mentioned. */
export const addReport = (order: Order, obr: Segment, reports: Reports, context: Context): void => {
  const { subject, results } = reports;
  const numbers = orderNumbers(order.orc, obr, context);
  const key = reportKey(obr, numbers, subject, context);
  const report = toDiagnosticReport(obr, numbers, order.details, subject, context);
  // A new report of a cancelled order is cancelled. Only OBR-25 can withdraw one that is stored, with its results.
  const isCalledOff = report.status === 'unknown' && orderStatus(order.orc, context) === 'revoked';
  if (isCalledOff) report.status = 'cancelled';
  report.basedOn = [mentionRequest(order, numbers, report, key, subject, context)];
  const effective = report.effectiveDateTime ?? report.effectivePeriod?.start;
  const specimens = reports.specimens.of(order, key, effective);
  const reference = context.bundle.own(report, [subject.key, key], clearedOfReport(obr, context));
  if (isCalledOff) context.bundle.assume(reference, 'status');
  const category = categoryOf(obr, specimens.length > 0 || context.type === 'OUL', context);
  if (category === LABORATORY) {
    // A specimen alone must not take away the section that an earlier message named.
    if (!report.category) context.bundle.assume(reference, 'category');
    report.category = withLab(report.category);
  }
  const observations = addObservations(order.body, subject, context, {
    key,
    isWithdrawn: report.status === 'entered-in-error',
    effective: report._effectiveDateTime ? null : effective,
    issued: report.issued,
    category,
    specimen: specimens.length === 1 ? specimens[0]?.reference : undefined,
    specimens: reports.specimens.byNumber,
    derivedFrom: parentResultOf(obr, numbers, reports),
    onAdded:
      results && ((obx, result) => results.set(resultName(numbers.filler?.value, obx.get(3), obx.get(4)), result)),
  });
  if (first(order.body, 'FT1')) addAdministrative(order.body, subject, context);
  report.specimen = list(specimens.map(({ reference }) => reference));
  // A sender that puts SPM before the results has made them observations of the specimen.
  report.result = list<Reference>(
    observations.length || context.type === 'OUL'
      ? observations
      : specimens.flatMap((specimen) => specimen.observations),
  );
};

export const reportsOf = (orders: readonly Order[], subject: Subject, context: Context): Reports => ({
  subject,
  specimens: new Specimens(subject, context),
  results: orders.some(({ obr }) => obr?.raw(26)) ? new Map() : undefined,
});

const mapResults: Mapper = (context) => {
  for (const group of patientGroups(context)) {
    checkOneVisit(group);
    const subject = addSubject(group, context);
    const { background, orders, specimens } = orderGroups(withPdfsAsResults(group.rest), context.trigger);
    addBackground(background, subject, context);
    const reports = reportsOf(orders, subject, context);
    for (const order of orders) {
      const orphan = order.obr ? undefined : first(order.body, 'OBX');
      if (orphan) throw orphan.fault(0, 'HL7_NO_ORDER', 'this result follows an ORC that has no OBR');
      if (order.obr) addReport(order, order.obr, reports, context);
    }
    reports.specimens.addRemaining(specimens);
  }
  context.unreadable.refuseIfNothingIsLeft();
};

export const resultTriggers: Triggers = {
  ORU: { R01: mapResults, R03: mapResults, R30: mapResults, R31: mapResults, R32: mapResults },
  OUL: { R21: mapResults, R22: mapResults, R23: mapResults, R24: mapResults },
};

import type { Appointment, AppointmentParticipant, Reference } from 'fhir/r4.js';
import type { Field } from '../../hl7v2/field.ts';
import { before, first, named } from '../../hl7v2/groups.ts';
import type { Segment } from '../../hl7v2/segment.ts';
import type { Context, Subject } from '../context.ts';
import { ABSENT } from '../datatypes/absent.ts';
import { toCodeableConcept, translate, vocabulary } from '../datatypes/coded.ts';
import { addSeconds, secondsOf } from '../datatypes/elapsed.ts';
import { isPlaceholder, toEntityIdentifier } from '../datatypes/identifier.ts';
import { toPractitioner } from '../datatypes/parties.ts';
import { hasTime, toVitalDateTime } from '../datatypes/time.ts';
import { as, asConcept, asIdentifier, asString, clearedPaths, extensionFields, toExtensions } from '../extensions.ts';
import { list, table } from '../lists.ts';
import { bookedPeriods, toParticipants } from './appointment-resources.ts';
import { toNotes } from './nte.ts';

type Status = Appointment['status'];

/** Table 0278, with the spellings that senders use. */
const STATUSES = table<Status>({
  PENDING: 'pending',
  WAITLIST: 'waitlist',
  BOOKED: 'booked',
  SCHEDULED: 'booked',
  OVERBOOK: 'booked',
  ARRIVED: 'arrived',
  STARTED: 'checked-in',
  COMPLETE: 'fulfilled',
  COMPLETED: 'fulfilled',
  CANCELLED: 'cancelled',
  CANCELED: 'cancelled',
  DC: 'cancelled',
  DISCONTINUED: 'cancelled',
  DELETED: 'entered-in-error',
  NOSHOW: 'noshow',
  'NO SHOW': 'noshow',
  'NO-SHOW': 'noshow',
});
const MAY_LACK_TIMES: readonly Status[] = ['proposed', 'cancelled', 'waitlist'];
const REASONS = vocabulary({ 'v2-0276': 'ROUTINE WALKIN CHECKUP FOLLOWUP EMERGENCY' });
const TYPES = vocabulary({ 'v2-0277': 'Normal Tentative Complete NORMAL>Normal' });

// Those who arrange an appointment do not attend it, and a search for a doctor's appointments must not find them.
const asPractitioner = as('valueReference', toPractitioner);
const EXTENSIONS = extensionFields({
  3: ['appointment-occurrence', asString],
  4: ['appointment-group', asIdentifier],
  5: ['appointment-schedule', asConcept],
  6: ['appointment-event-reason', asConcept],
  12: ['appointment-placer-contact', asPractitioner],
  16: ['appointment-filler-contact', asPractitioner],
  20: ['appointment-entered-by', asPractitioner],
});
const CLEARS = { 7: 'reasonCode', 8: 'appointmentType' };

/** A word that is not understood in a change could be a cancellation, so it is never taken for a booking. */
const appointmentStatusOf = (field: Field | undefined, context: Context): Status => {
  const status = translate(field, STATUSES, context);
  if (!status && field?.get() && context.trigger === 'S14')
    throw field.fault('HL7_BAD_CODE', 'this does not say whether the appointment stands: add a code map');
  return status ?? 'booked';
};

/** TQ1 says when it is, else SCH-11, else its services and resources do. */
const timesOf = (sch: Segment, segments: readonly Segment[], context: Context) => {
  const tq1 = first(before(segments, ['RGS']), 'TQ1');
  const periods = bookedPeriods(segments, context);
  const instants = (times: (string | undefined)[]) =>
    times.filter(hasTime).sort((a, b) => Date.parse(a) - Date.parse(b));
  const [sentStart, sentEnd] = [0, 1].map(
    (step) => toVitalDateTime(tq1?.field(7 + step), context) ?? toVitalDateTime(sch.field(11), context, 4 + step),
  );
  const start = hasTime(sentStart) ? sentStart : instants(periods.map((period) => period.start))[0];
  const length = tq1?.field(6);
  const seconds = secondsOf(sch.field(9), sch.get(10)) ?? secondsOf(length, length?.part(2)?.get());
  const end = hasTime(sentEnd)
    ? sentEnd
    : (addSeconds(start, seconds) ?? instants(periods.map((period) => period.end)).at(-1));
  if (start && end && Date.parse(start) > Date.parse(end))
    throw sch.fault(11, 'HL7_BAD_TIME', 'the appointment ends before it starts');
  const minutes = seconds && seconds % 60 === 0 && seconds < 2 ** 31 ? seconds / 60 : undefined;
  return { start, end, minutes, day: start ? undefined : sentStart };
};

const ordersOf = (sch: Segment, context: Context): Reference[] | undefined =>
  list(
    sch.map(26, (ei) => toEntityIdentifier(ei, context, 'PLAC')),
    sch.map(27, (ei) => toEntityIdentifier(ei, context, 'FILL')),
  )?.map((identifier) => ({ type: 'ServiceRequest', identifier }));

/** An appointment is known by its number alone, since it may have several patients and a cancellation may name none. */
export const addAppointment = (
  sch: Segment,
  segments: readonly Segment[],
  subjects: readonly Subject[],
  context: Context,
  outcome?: Status,
): void => {
  const placer = toEntityIdentifier(sch.field(1), context, 'PLAC');
  const filler = toEntityIdentifier(sch.field(2), context, 'FILL');
  const number = [filler, placer].find((identifier) => identifier && !isPlaceholder(identifier.value));
  if (!number) throw sch.fault(2, 'HL7_NO_APPOINTMENT_ID', 'the appointment has no number here or in SCH-1');
  const services = named(segments, 'AIS');
  const statusField = sch.field(25) ?? services[0]?.field(10);
  const status = outcome ?? appointmentStatusOf(statusField, context);
  const isStatusUnsaid = context.trigger === 'S14' && !statusField?.get();
  const { start, end, minutes, day } = timesOf(sch, segments, context);
  const needsTimes = Boolean(start || end) || !MAY_LACK_TIMES.includes(status);
  const patients = subjects.map(({ patient }): AppointmentParticipant => ({ actor: patient, status: 'accepted' }));
  const appointment: Appointment = {
    resourceType: 'Appointment',
    extension: toExtensions(sch, EXTENSIONS, context),
    identifier: list(placer, filler),
    status,
    cancelationReason: status === 'cancelled' ? toCodeableConcept(sch.field(6), context) : undefined,
    serviceType: list(
      services.flatMap((ais) => (ais.get(2) === 'D' ? [] : (toCodeableConcept(ais.field(3), context) ?? []))),
    ),
    appointmentType: toCodeableConcept(sch.field(8), context, TYPES),
    reasonCode: list(toCodeableConcept(sch.field(7), context, REASONS)),
    start,
    _start: needsTimes && !start ? ABSENT : undefined,
    end,
    _end: needsTimes && !end ? ABSENT : undefined,
    minutesDuration: minutes,
    comment: toNotes(segments, context)
      ?.map(({ text }) => text)
      .join('\n'),
    basedOn: ordersOf(sch, context),
    participant: list(patients, toParticipants(segments, context)) ?? [{ actor: ABSENT, status: 'needs-action' }],
    requestedPeriod: day ? [{ start: day }] : undefined,
  };
  // A new time outdates all of the old one, and a reinstated appointment has no reason for its cancellation.
  const outdated = list<string>(
    start && !end ? 'end' : undefined,
    day && ['start', 'end'],
    subjects.length && segments.some(({ name }) => /^AI[GLP]$/.test(name)) ? 'participant' : undefined,
    status === 'cancelled' || isStatusUnsaid ? undefined : 'cancelationReason',
  );
  const key = [number === filler ? 'FILL' : 'PLAC', number.system, number.value, sch.get(3)];
  const reference = context.bundle.own(
    appointment,
    key,
    list(outdated, clearedPaths(sch, CLEARS, context, EXTENSIONS)),
  );
  if (isStatusUnsaid) context.bundle.assume(reference, 'status');
};

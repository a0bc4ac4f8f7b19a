import type { Encounter, Patient } from 'fhir/r4.js';
import { PermanentError } from '../../core/errors.ts';
import { first, type Group, groupsOf, named, runsOf } from '../../hl7v2/groups.ts';
import type { Segment } from '../../hl7v2/segment.ts';
import type { EntryReference } from '../bundle.ts';
import { referenceTo } from '../bundle.ts';
import type { Context, Subject } from '../context.ts';
import { codeOf } from '../datatypes/coded.ts';
import { toDate } from '../datatypes/time.ts';
import { PATIENT_CLASS } from '../datatypes/user-tables.ts';
import { derivedIdentity } from '../identity.ts';
import { list } from '../lists.ts';
import { identityOf, isSame, otherRecordNumbers, toPatientIdentifier } from '../patient-identity.ts';
import { addRelatedPerson } from '../segments/nk1.ts';
import { clearedOfPatient, toPatient } from '../segments/pid.ts';
import { clearedOfVisit, toEncounter, type VisitStatus } from '../segments/pv1.ts';
import { numberIdentity, toAccount, visitIdentity } from '../segments/visit-identity.ts';

export interface SubjectOptions {
  /** Whether the message is the authority for the patient. @default false */
  readonly isAuthority?: boolean;
  /**
   * Makes the message the authority for the visit, and says what state the event leaves it in: `unknown` where it does
   * not say. A time of discharge turns `unknown` and `in-progress` into `finished`.
   */
  readonly visitStatus?: VisitStatus | undefined;
  /** Changes the visit where the trigger says more than the fields do, and gives the paths that this clears. */
  readonly amendVisit?: ((encounter: Encounter, pv1: Segment, context: Context) => string[] | undefined) | undefined;
}

const PATIENT_DETAILS = ['PD1', 'NTE', 'ROL', 'PRT', 'ARV'];
const VISIT_DETAILS = ['PV2', 'NTE', 'ROL', 'PRT', 'ARV'];
const OF_A_PATIENT = new Set([
  'PV1',
  'MRG',
  'NK1',
  'AL1',
  'IAM',
  'DG1',
  'PR1',
  'IN1',
  'GT1',
  'ORC',
  'OBR',
  'OBX',
  'SPM',
]);
const RESULTS = new Set(['OBR', 'OBX', 'SPM']);

/** Each PID with the segments up to the next. A misplaced segment before a lone PID is that patient's, unless a result. */
export const patientGroups = ({ message }: Context): Group[] => {
  const groups = groupsOf(message.segments, 'PID');
  const [group] = groups;
  if (!group)
    throw new PermanentError('HL7_NO_PATIENT', 'PID-3: the message has no PID segment', { position: 'PID-3' });
  const early = message.segments
    .slice(0, message.segments.indexOf(group.head))
    .filter(({ name }) => OF_A_PATIENT.has(name));
  const unclear = early.find(({ name }) => groups.length > 1 || RESULTS.has(name));
  if (unclear) throw unclear.fault(0, 'HL7_NO_PATIENT', 'this comes before the first PID, so its patient is not known');
  return early.length ? [{ head: group.head, rest: [...early, ...group.rest] }] : groups;
};

/** Refuses a second visit under one PID, since nothing says which visit the other segments are about. */
export const checkOneVisit = ({ rest }: Group): void => {
  const [visit, ...others] = named(rest, 'PV1');
  const another = others.find((pv1) => pv1.raw(19) !== visit?.raw(19));
  if (another) throw another.fault(19, 'HL7_SEVERAL_VISITS', 'a second visit needs a PID of its own');
};

/** The segments of these kinds that directly follow `head`, and the one of the first kind wherever it is. */
const detailsOf = (head: Segment, segments: readonly Segment[], kinds: readonly string[]): readonly Segment[] => {
  const details = runsOf([head, ...segments.slice(segments.indexOf(head) + 1)], head.name, kinds)[0]?.rest ?? [];
  const astray = first(details, kinds[0] as string) ? undefined : first(segments, kinds[0] as string);
  return astray ? [...details, astray] : details;
};

const visitStatusOf = (pv1: Segment, stated: VisitStatus | undefined, context: Context): VisitStatus => {
  const isOpen = stated === undefined || stated === 'unknown' || stated === 'in-progress';
  if (isOpen && toDate(pv1.field(45))) return 'finished';
  if (stated && (stated !== 'in-progress' || context.trigger !== 'A04')) return stated;
  const patientClass = codeOf(pv1.field(2), context, PATIENT_CLASS) ?? 'U';
  return patientClass === 'P' ? 'planned' : patientClass === 'U' && !stated ? 'unknown' : 'in-progress';
};

/** Adds the visit that a PV1 among `group.rest` describes. */
export const addVisit = (
  { head: pid, rest }: Group,
  { patient, account }: Pick<Subject, 'patient' | 'account'>,
  context: Context,
  { visitStatus, amendVisit }: SubjectOptions,
): EntryReference | undefined => {
  const pv1 = first(rest, 'PV1');
  if (!pv1) return undefined;
  pv1.skip(1);
  // Class N is the PV1 that the grammar requires of a message which has no visit.
  if (!pv1.get(19) && pv1.get(2) === 'N') return undefined;
  let identity = visitIdentity(pid, pv1, patient, context);
  if (!identity && !visitStatus) return undefined;
  if (!identity)
    pv1.warn(19, 'the visit has no number, account or time of admission, so no later message can reach it');
  identity ??= derivedIdentity('Encounter', [patient.reference, context.eventId]);
  const known = context.subjects.size ? context.bundle.find<Encounter>(referenceTo('Encounter', identity)) : undefined;
  if (known && known.subject?.reference !== patient.reference)
    throw pv1.fault(
      19,
      'HL7_SHARED_VISIT',
      "two patients have one visit number: see the feed's visitNumbersPerPatient",
    );
  const details = detailsOf(pv1, rest, VISIT_DETAILS);
  const encounter = toEncounter(pv1, details, visitStatusOf(pv1, visitStatus, context), patient, context);
  encounter.account = list(account);
  const cleared = list(clearedOfVisit(pv1, details, context), amendVisit?.(encounter, pv1, context));
  return context.bundle.add(visitStatus !== undefined, encounter, identity, cleared);
};

const addPatient = ({ head: pid, rest }: Group, context: Context, options: SubjectOptions): EntryReference => {
  const identifiers = pid.map(3, toPatientIdentifier, context) ?? [];
  const identity = identityOf(pid, context, identifiers);
  const details = detailsOf(pid, rest, PATIENT_DETAILS);
  const patient = toPatient(pid, details, identifiers, context);
  context.notebook?.findings.patients.push({
    identity,
    others: identifiers.filter((each) => !isSame(each, identity)),
    birthDate: patient.birthDate,
  });
  const known = context.subjects.size ? context.bundle.find<Patient>(referenceTo('Patient', identity)) : undefined;
  if (known?.birthDate && patient.birthDate && known.birthDate.slice(0, 4) !== patient.birthDate.slice(0, 4))
    throw pid.fault(3, 'HL7_SHARED_PATIENT_ID', 'an earlier PID has this identifier, but another year of birth');
  const cleared = clearedOfPatient(pid, details, context);
  const reference = context.bundle.add(options.isAuthority ?? false, patient, identity, cleared);
  for (const { system, value } of otherRecordNumbers(pid, identifiers, identity, context))
    context.bundle.mark(reference, 'record-number', { valueIdentifier: { system, value } });
  return reference;
};

/** Adds the patient of a group from `patientGroups`, with their account, visit and next of kin. */
export const addSubject = (group: Group, context: Context, options: SubjectOptions = {}): Subject => {
  const { head: pid, rest } = group;
  const patient = addPatient(group, context, options);
  const accountIdentity = numberIdentity('Account', pid.field(18), patient, context);
  const account =
    accountIdentity && context.bundle.mention(toAccount(pid.field(18), patient, context), accountIdentity);
  const encounter = addVisit(group, { patient, account }, context, options);
  const subject = { patient, encounter, account, key: patient.reference, isAuthority: options.isAuthority ?? false };
  context.subjects.set(pid, subject);
  for (const nk1 of named(rest, 'NK1')) addRelatedPerson(nk1, subject, context);
  return subject;
};

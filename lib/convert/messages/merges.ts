import type { Account, Encounter, Patient, PatientLink } from 'fhir/r4.js';
import { before, first, type Group, groupsOf, named } from '../../hl7v2/groups.ts';
import type { Segment } from '../../hl7v2/segment.ts';
import { type EntryReference, referenceTo } from '../bundle.ts';
import type { Context, Mapper, Subject } from '../context.ts';
import { type FullIdentifier, namedSystem } from '../datatypes/identifier.ts';
import { toHumanName } from '../datatypes/name.ts';
import { DERIVED_SYSTEM, type Identity } from '../identity.ts';
import {
  chooseIdentity,
  identityOf,
  isSame,
  toPatientIdentifier,
  toPriorIdentifiers,
  typeOf,
} from '../patient-identity.ts';
import { UNKNOWN_CLASS, type VisitStatus } from '../segments/pv1.ts';
import { numberIdentity, toAccount } from '../segments/visit-identity.ts';
import { ownExtension } from '../urls.ts';
import { addBackground } from './background.ts';
import { addSubject, addVisit, patientGroups, type SubjectOptions } from './subject.ts';

// In every one of these events PID and PV1 hold what is right, and MRG what is given up.

type Step = (mrg: Segment, subject: Subject, group: Group, context: Context) => void;

const REPLACED_BY = ownExtension('replaced-by');

const forEachMerge =
  (options: SubjectOptions, ...steps: Step[]): Mapper =>
  (context) => {
    for (const group of patientGroups(context)) {
      const mrgs = named(group.rest, 'MRG');
      if (!mrgs.length) throw group.head.fault(0, 'HL7_BAD_MERGE', 'no MRG segment follows this patient');
      const subject = addSubject(group, context, { ...options, isAuthority: true });
      addBackground(group.rest, subject, context);
      for (const mrg of mrgs) for (const step of steps) step(mrg, subject, group, context);
    }
  };

/** MRG-1 pairs with PID-3. Before version 2.3.1 a person merge has only MRG-4, which pairs with PID-2. */
const priorIdentifiers = (mrg: Segment, pid: Segment, context: Context): FullIdentifier[] | undefined => {
  const listed = pid.map(3, toPatientIdentifier, context) ?? [];
  const external = pid.map(2, (cx) => toPatientIdentifier(cx, context, 'external')) ?? [];
  const current = [identityOf(pid, context), ...listed];
  return toPriorIdentifiers(mrg, 1, current, context) ?? toPriorIdentifiers(mrg, 4, external, context);
};

const linksOf = (reference: EntryReference, context: Context): PatientLink[] =>
  context.bundle.find<Patient>(reference)?.link ?? [];

const retire = (
  priors: readonly FullIdentifier[] | undefined,
  mrg: Segment,
  { patient }: Subject,
  context: Context,
): void => {
  const identity = chooseIdentity(priors, mrg, 1, context);
  const reference = referenceTo('Patient', identity);
  if (reference.reference === patient.reference)
    throw mrg.fault(1, 'HL7_BAD_MERGE', 'a patient cannot be merged into themselves');
  const survivor = context.bundle.find<Patient>(patient) as Patient;
  const earlier = linksOf(reference, context);
  if (
    survivor.active === false ||
    earlier.some(({ type, other }) => type === 'replaced-by' && other.reference !== patient.reference)
  )
    throw mrg.fault(1, 'HL7_BAD_MERGE', 'this message has already merged one of these patients into another');
  if (earlier.some(({ type }) => type === 'replaced-by')) return;
  mrg.countCopies(survivor.identifier?.length ?? 0);
  // Were an identifier on both, a request by it would find two patients.
  survivor.identifier = survivor.identifier?.filter((identifier) => !isSame(identifier as Identity, identity));
  const retired: Patient = {
    resourceType: 'Patient',
    identifier: priors?.filter((prior) => !isSame(prior, patient.identifier as Identity)),
    active: false,
    name: mrg.map(7, toHumanName, context),
    link: [...earlier, { other: patient, type: 'replaced-by' }],
  };
  context.bundle.put(retired, identity);
  survivor.active = true;
  survivor.link ??= [];
  survivor.link.push({ other: reference, type: 'replaces' });
};

/** Each further number of the same series in MRG-1 may be a record of its own, and is retired too. */
const retirePatient: Step = (mrg, subject, { head }, context) => {
  const priors = priorIdentifiers(mrg, head, context);
  const chosen = chooseIdentity(priors, mrg, 1, context);
  const isFurther = (prior: FullIdentifier) =>
    prior.system === chosen.system && typeOf(prior) === typeOf(chosen) && prior.value !== chosen.value;
  retire(
    priors?.filter((prior) => !isFurther(prior)),
    mrg,
    subject,
    context,
  );
  for (const prior of priors ?? [])
    if (isFurther(prior) && !isSame(prior, subject.patient.identifier as Identity))
      retire([prior], mrg, subject, context);
};

/** A new identity is a merge into it. Any other identifier that changes is only dropped from the patient. */
const replaceIdentifier: Step = (mrg, subject, { head: pid }, context) => {
  const priors = priorIdentifiers(mrg, pid, context);
  const prior = chooseIdentity(priors, mrg, 1, context);
  const identity = identityOf(pid, context);
  const current = pid.map(3, toPatientIdentifier, context) ?? [];
  const isOfOtherSeries =
    prior.system !== identity.system &&
    current.some((each) => each.system === prior.system && typeOf(each) === typeOf(prior));
  if (!isOfOtherSeries && !isSame(prior, identity)) return retire(priors, mrg, subject, context);
  const kept = new Set(current.map(({ system, value }) => `${system}|${value}`));
  const dropped = priors?.filter(({ system, value }) => !kept.has(`${system}|${value}`)) ?? [];
  if (!dropped.length) throw mrg.fault(1, 'HL7_BAD_MERGE', 'the prior identifiers are the same as the new ones');
  for (const { value } of dropped) context.bundle.clearItems(subject.patient, 'identifier', 'value', value);
};

/** In a move, MRG-1 is the patient whom the account or the visit leaves. */
const priorPatient = (mrg: Segment, pid: Segment, context: Context): EntryReference | undefined => {
  const priors = priorIdentifiers(mrg, pid, context);
  return priors && referenceTo('Patient', chooseIdentity(priors, mrg, 1, context));
};

const markMove = (moved: EntryReference, from: EntryReference | undefined, context: Context): void => {
  if (from) context.bundle.mark(moved, 'moved-from', { valueIdentifier: from.identifier });
};

/** A prior number that names no authority has that of the number which replaces it. */
const priorIdentity = (
  type: 'Account' | 'Encounter',
  mrg: Segment,
  current: EntryReference,
  owner: EntryReference,
  context: Context,
) => {
  const cx = mrg.field(type === 'Account' ? 3 : 5);
  const identity = numberIdentity(type, cx, owner, context);
  const system = current.identifier?.system;
  const inherits =
    cx && identity && system && !namedSystem(cx, context) && ![system, identity.system].includes(DERIVED_SYSTEM);
  return inherits && system !== identity.system ? { system, value: identity.value } : identity;
};

/** Says whether MRG-3 names another account than PID-18. */
const retirePriorAccount = (mrg: Segment, subject: Subject, context: Context, owner = subject.patient): boolean => {
  const identity = subject.account && priorIdentity('Account', mrg, subject.account, owner, context);
  if (!identity || referenceTo('Account', identity).reference === subject.account?.reference) return false;
  const account: Account = {
    resourceType: 'Account',
    extension: [{ url: REPLACED_BY, valueReference: subject.account }],
    status: 'inactive',
    subject: [subject.patient],
  };
  context.bundle.put(account, identity);
  return true;
};

/** Says whether MRG-5 names another visit than PV1-19. */
export const retirePriorVisit = (
  mrg: Segment,
  subject: Subject,
  status: VisitStatus,
  context: Context,
  owner = subject.patient,
): boolean => {
  const identity = subject.encounter && priorIdentity('Encounter', mrg, subject.encounter, owner, context);
  if (!identity || referenceTo('Encounter', identity).reference === subject.encounter?.reference) return false;
  const encounter: Encounter = {
    resourceType: 'Encounter',
    extension: [{ url: REPLACED_BY, valueReference: subject.encounter }],
    status,
    class: UNKNOWN_CLASS,
    subject: subject.patient,
  };
  context.bundle.put(encounter, identity);
  return true;
};

/** Makes the message the authority for whose the account is. */
const claimAccount = (segment: Segment, number: number, { patient }: Subject, context: Context): EntryReference => {
  const identity = numberIdentity('Account', segment.field(number), patient, context);
  if (!identity) throw segment.fault(number, 'HL7_BAD_MERGE', 'the account has no number');
  return context.bundle.put(toAccount(segment.field(number), patient, context), identity);
};

const retireAccount: Step = (mrg, subject, _group, context) => void retirePriorAccount(mrg, subject, context);

export const mergePatients = forEachMerge({}, retirePatient);
export const changeIdentifier = forEachMerge({}, replaceIdentifier, retireAccount);
export const mergePatientsAndAccounts = forEachMerge({}, retirePatient, retireAccount);

export const mergeAccounts = forEachMerge({}, (mrg, subject, { head: pid }, context) => {
  mrg.skip(1);
  claimAccount(pid, 18, subject, context);
  if (!retirePriorAccount(mrg, subject, context))
    throw mrg.fault(3, 'HL7_BAD_MERGE', 'this must name another account than PID-18');
});

/** MRG-1 is the patient whom the account leaves, and who is otherwise untouched. */
export const moveAccounts = forEachMerge({ visitStatus: 'unknown' }, (mrg, subject, { head: pid }, context) => {
  const from = priorPatient(mrg, pid, context);
  const account = subject.account ? claimAccount(pid, 18, subject, context) : claimAccount(mrg, 3, subject, context);
  markMove(account, from, context);
  retirePriorAccount(mrg, subject, context, from);
});

export const mergeVisits = forEachMerge({ visitStatus: 'unknown' }, (mrg, subject, _group, context) => {
  mrg.skip(1, 3);
  if (!retirePriorVisit(mrg, subject, 'entered-in-error', context))
    throw mrg.fault(5, 'HL7_BAD_MERGE', 'this must name another visit than PV1-19');
});

/** Each MRG and PV1 is a visit that now belongs to the PID's patient and account. */
export const moveVisits: Mapper = (context) => {
  for (const { head: pid, rest } of patientGroups(context)) {
    const moves = groupsOf(rest, 'MRG');
    if (!moves.length) throw pid.fault(0, 'HL7_BAD_MERGE', 'no MRG segment follows this patient');
    const subject = addSubject({ head: pid, rest: before(rest, ['MRG']) as Segment[] }, context, { isAuthority: true });
    for (const { head: mrg, rest: visit } of moves) {
      mrg.skip(3);
      if (!first(visit, 'PV1')?.get(19)) throw mrg.fault(5, 'HL7_BAD_MERGE', 'no PV1 with a visit number follows this');
      const encounter = addVisit({ head: pid, rest: visit }, subject, context, { visitStatus: 'unknown' });
      const from = priorPatient(mrg, pid, context);
      if (encounter) markMove(encounter, from, context);
      retirePriorVisit(mrg, { ...subject, encounter }, 'entered-in-error', context, from);
    }
  }
};

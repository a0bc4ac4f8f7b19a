import type { Account } from 'fhir/r4.js';
import { before, type Group, groupsOf } from '../../hl7v2/groups.ts';
import type { Context, Mapper, Subject, Triggers } from '../context.ts';
import { list } from '../lists.ts';
import { addTransaction } from '../segments/ft1.ts';
import { toNotes } from '../segments/nte.ts';
import { addProcedures } from '../segments/pr1.ts';
import { numberIdentity } from '../segments/visit-identity.ts';
import { addBackground } from './background.ts';
import { addSubject, addVisit, patientGroups } from './subject.ts';

/** An account may have several visits, and each owns the segments up to the next. */
const addVisits = ({ head: pid, rest }: Group, subject: Subject, context: Context): void => {
  const [, ...later] = groupsOf(rest, 'PV1');
  addBackground(later[0] ? rest.slice(0, rest.indexOf(later[0].head)) : rest, subject, context);
  for (const visit of later) {
    const encounter = addVisit({ head: pid, rest: [visit.head, ...visit.rest] }, subject, context, {});
    addBackground(visit.rest, { ...subject, encounter }, context);
  }
};

/**
 * Billing only mentions the patient and the visit. It is the authority for the account, which it leaves in `status`,
 * and for the insurance, diagnoses and procedures.
 */
const mapAccounts =
  (status?: Account['status']): Mapper =>
  (context) => {
    for (const group of patientGroups(context)) {
      const subject = addSubject(group, context);
      const account = context.bundle.find<Account>(subject.account);
      const identity = numberIdentity('Account', group.head.field(18), subject.patient, context);
      if (status && account && identity) context.bundle.put(Object.assign(account, { status }), identity);
      else if (status) group.head.warn(18, 'the account has no number, so there is no Account');
      addVisits(group, { ...subject, isAuthority: status !== 'inactive' }, context);
    }
  };

const mapTransactions: Mapper = (context) => {
  for (const group of patientGroups(context)) {
    const subject = addSubject(group, context);
    const postings = groupsOf(group.rest, 'FT1');
    if (!postings.length) throw group.head.fault(0, 'HL7_NO_TRANSACTION', 'no FT1 follows this patient');
    for (const { head: ft1, rest } of postings) {
      const procedures = list(addProcedures(rest, subject, context));
      addTransaction(ft1, procedures, toNotes(before(rest, ['PR1', 'ORC', 'OBR', 'OBX']), context), subject, context);
    }
    // The results that a posting quotes are no news, and the postings and their procedures have been added.
    const common = before(group.rest, ['FT1']);
    const background = group.rest.filter(
      ({ name }, index) => name !== 'OBX' && name !== 'FT1' && (name !== 'PR1' || index < common.length),
    );
    addBackground(background, subject, context);
  }
};

export const billingTriggers: Triggers = {
  BAR: {
    P01: mapAccounts('active'),
    P02: mapAccounts('inactive'),
    P05: mapAccounts('active'),
    P06: mapAccounts('inactive'),
    P12: mapAccounts(),
  },
  DFT: { P03: mapTransactions, P11: mapTransactions },
};

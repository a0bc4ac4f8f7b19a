import type { RelatedPerson } from 'fhir/r4.js';
import type { Segment } from '../../hl7v2/segment.ts';
import type { Context, Subject } from '../context.ts';
import { toAddress } from '../datatypes/address.ts';
import { codeKey, conceptIn, vocabulary } from '../datatypes/coded.ts';
import { toIdentifier } from '../datatypes/identifier.ts';
import { displayOf, toHumanName } from '../datatypes/name.ts';
import { toOrganization } from '../datatypes/parties.ts';
import { toContactPoint } from '../datatypes/telecom.ts';
import { periodBetween, toDate } from '../datatypes/time.ts';
import { CONTACT_ROLE } from '../datatypes/user-tables.ts';
import { as, asBoolean, asConcept, asString, clearedPaths, extensionFields, toExtensions } from '../extensions.ts';
import { derivedIdentity } from '../identity.ts';
import { list } from '../lists.ts';
import { toGender, toLanguage, toMaritalStatus, toRelationship, toReligion, toSsn } from './demographics.ts';

const toContactRole = conceptIn(vocabulary({ 'v2-0131': 'C E F I N O S U' }, CONTACT_ROLE));
const EXTENSIONS = extensionFields({
  10: ['job-title', asString],
  11: ['job-code', asConcept],
  13: ['organization', as('valueReference', toOrganization)],
  14: ['marital-status', as('valueCodeableConcept', toMaritalStatus)],
  19: ['citizenship', asConcept],
  22: ['publicity', asConcept],
  23: ['protected', asBoolean],
  25: ['religion', as('valueCodeableConcept', toReligion)],
  27: ['nationality', asConcept],
  28: ['ethnic-group', asConcept],
  29: ['contact-reason', asConcept],
  34: ['job-status', asConcept],
  35: ['race', asConcept],
  38: ['birth-place', asString],
});
const PATHS = {
  4: 'address',
  5: 'telecom[use=home]',
  6: 'telecom[use=work]',
  8: 'period.start',
  9: 'period.end',
  15: 'gender',
  16: 'birthDate',
};

export const addRelatedPerson = (nk1: Segment, subject: Subject, context: Context): void => {
  nk1.skip(1);
  const language = toLanguage(nk1.field(20), context);
  const person: RelatedPerson = {
    resourceType: 'RelatedPerson',
    extension: toExtensions(nk1, EXTENSIONS, context),
    identifier: list(nk1.map(12, toIdentifier, context), nk1.map(33, toIdentifier, context), toSsn(nk1.get(37))),
    patient: subject.patient,
    relationship: list(toRelationship(nk1.field(3), context), nk1.map(7, toContactRole, context)),
    name: list(nk1.map(2, toHumanName, context), nk1.map(30, toHumanName, context)),
    telecom: list(
      nk1.map(5, toContactPoint, 'home' as const),
      nk1.map(6, toContactPoint, 'work' as const),
      ...[31, 40, 41].map((number) => nk1.map(number, toContactPoint, undefined)),
    ),
    gender: toGender(nk1.field(15), context),
    birthDate: toDate(nk1.field(16)),
    address: list(nk1.map(4, toAddress, context), nk1.map(32, toAddress, context)),
    period: periodBetween(nk1, 8, 9, context),
    communication: language && [{ language }],
  };
  const who = displayOf(person.name?.[0]) ?? nk1.get(13) ?? person.identifier?.[0]?.value ?? person.telecom?.[0]?.value;
  if (!who && !person.relationship && !person.address) return;
  const key = `${subject.key}\x1E${who?.toUpperCase() ?? ''}\x1E${codeKey(nk1.field(3))}`;
  const identity = derivedIdentity('RelatedPerson', [key, context.occurrence(key)]);
  context.bundle.add(subject.isAuthority, person, identity, clearedPaths(nk1, PATHS, context, EXTENSIONS));
};

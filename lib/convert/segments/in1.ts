import type { CodeableConcept, Coverage, CoverageClass, Identifier, Reference } from 'fhir/r4.js';
import { first, type Group, runsOf } from '../../hl7v2/groups.ts';
import type { Segment } from '../../hl7v2/segment.ts';
import type { Context, Subject } from '../context.ts';
import { ABSENT } from '../datatypes/absent.ts';
import { toAddress } from '../datatypes/address.ts';
import { codeKey, codeOf, conceptOf, toCodeableConcept } from '../datatypes/coded.ts';
import { identifierType, identityListedAs, isPlaceholder, toIdentifier } from '../datatypes/identifier.ts';
import { asMoney } from '../datatypes/money.ts';
import { addContactDetails, mentionOrganization, toOrganization } from '../datatypes/parties.ts';
import { toInteger } from '../datatypes/quantity.ts';
import { toContactPoint } from '../datatypes/telecom.ts';
import { periodBetween } from '../datatypes/time.ts';
import { RELATIONSHIP } from '../datatypes/user-tables.ts';
import {
  as,
  asAddress,
  asBoolean,
  asConcept,
  asContactPoint,
  asDateTime,
  asIdentifier,
  asString,
  clearedPaths,
  extensionFields,
  toExtensions,
} from '../extensions.ts';
import { derivedIdentity } from '../identity.ts';
import { list, table } from '../lists.ts';
import { terminology } from '../urls.ts';
import { addRelative, isSelf } from './relative.ts';

const IN1_EXTENSIONS = extensionFields({
  10: ['coverage-group-employer', asIdentifier],
  14: ['coverage-authorization', asString],
  20: ['coverage-assignment-of-benefits', asConcept],
  21: ['coverage-coordination-of-benefits', asConcept],
  29: ['coverage-verified', asDateTime],
  27: ['coverage-release-of-information', asConcept],
  31: ['coverage-agreement', asConcept],
  35: ['coverage-company-plan', asConcept],
  37: ['coverage-deductible', asMoney],
  42: ['coverage-employment-status', asConcept],
  44: ['coverage-employer-address', asAddress],
  47: ['coverage-kind', asConcept],
});
const IN2_EXTENSIONS = extensionFields({
  1: ['coverage-employee-number', asIdentifier],
  5: ['coverage-claim-recipient', asConcept],
  6: ['coverage-medicare-number', asString],
  8: ['coverage-medicaid-number', asString],
  10: ['coverage-military-number', asString],
  25: ['coverage-payor-id', asIdentifier],
  63: ['coverage-insured-telecom', asContactPoint],
  64: ['coverage-employer-telecom', asContactPoint],
  70: ['coverage-employer', as('valueReference', toOrganization)],
  72: ['coverage-patient-relationship', asConcept],
});
const IN3_EXTENSIONS = extensionFields({
  2: ['certification-number', asIdentifier],
  4: ['certification-required', asBoolean],
  9: ['certification-start', asDateTime],
  10: ['certification-end', asDateTime],
  21: ['certification-case-manager', asString],
});
const CLEARS = {
  12: 'period.start',
  13: 'period.end',
  15: 'type',
  16: 'subscriber',
  17: 'relationship',
  22: 'order',
  49: 'subscriberId',
};
const INSURED = { name: 16, relationship: 17, birthDate: 18, address: 19, sex: 43 };

/** IN1-17 is what the insured is to the patient, and FHIR wants the reverse: a mother's policy covers her `child`. */
const PATIENT_IS = table({
  SPO: 'spouse',
  DOM: 'common',
  MTH: 'child',
  FTH: 'child',
  PAR: 'child',
  CHD: 'parent',
  NCH: 'parent',
  SCH: 'parent',
  FCH: 'parent',
});

const relationshipOf = (in1: Segment, context: Context): CodeableConcept | undefined => {
  const code = codeOf(in1.field(17), context, RELATIONSHIP);
  if (!code || code === 'UNK') return undefined;
  const reverse = isSelf(in1.field(17), context) ? 'self' : PATIENT_IS.get(code);
  // A local code may mean anything, self included, and stays on the subscriber as sent.
  return reverse ? conceptOf(terminology('subscriber-relationship'), reverse) : undefined;
};

const addPayor = (in1: Segment, context: Context): Reference | undefined => {
  const identifier = toIdentifier(in1.field(3), context);
  const payor =
    identifier && !isPlaceholder(identifier.value)
      ? mentionOrganization(in1.get(4), identifier, context, identityListedAs(identifier, in1.field(3), context))
      : toOrganization(in1.field(4), context);
  addContactDetails(
    payor,
    in1.map(5, toAddress, context),
    in1.map(7, (xtn) => toContactPoint(xtn, 'work')),
    context,
  );
  return payor;
};

const classOf = (code: string, value: string | undefined, name: string | undefined): CoverageClass | undefined => {
  const known = value ?? name;
  return known ? { type: conceptOf(terminology('coverage-class'), code), value: known, name } : undefined;
};

/** The payor's numbers. They get no system where they name none, since they are not the sender's. */
const numberOf = (
  segment: Segment | undefined,
  number: number,
  type: string,
  context: Context,
): Identifier | undefined => {
  const cx = segment?.field(number);
  if (cx?.get(4)) return toIdentifier(cx, context, type);
  return cx?.get() ? { type: identifierType(type), value: cx.get() } : undefined;
};

const addCoverage = ({ head: in1, rest }: Group, subject: Subject, context: Context): Reference | undefined => {
  const in2 = first(rest, 'IN2');
  const plan = in1.field(2);
  const policy = in1.get(36);
  const payor = addPayor(in1, context);
  if (!payor && !plan && !policy) return undefined;
  // The policy number is left out of the key, so that its correction reaches the same coverage.
  const kind = `${subject.key} ${payor?.reference ?? context.sender} ${codeKey(plan)}`;
  const identity = derivedIdentity('Coverage', [kind, context.occurrence(`IN1 ${kind}`)]);
  const coverage: Coverage = {
    resourceType: 'Coverage',
    extension: list(
      toExtensions(in1, IN1_EXTENSIONS, context),
      toExtensions(in2, IN2_EXTENSIONS, context),
      toExtensions(first(rest, 'IN3'), IN3_EXTENSIONS, context),
    ),
    identifier: list<Identifier>(
      plan?.get() ? { type: { text: 'Health plan' }, value: plan.get() } : undefined,
      policy ? { type: { text: 'Policy number' }, value: policy } : undefined,
      numberOf(in1, 49, 'SN', context),
      numberOf(in2, 61, 'MB', context),
    ),
    status: in1.get(55) === 'D' ? 'entered-in-error' : 'active',
    type: toCodeableConcept(in1.field(15), context),
    policyHolder: toOrganization(in1.field(11), context),
    subscriber: addRelative(in1, INSURED, subject, context),
    subscriberId: in1.get(49) ?? policy,
    beneficiary: subject.patient,
    relationship: relationshipOf(in1, context),
    period: periodBetween(in1, 12, 13, context),
    payor: [payor ?? ABSENT],
    class: list(classOf('plan', plan?.get(1), plan?.get(2)), classOf('group', in1.get(8), in1.get(9))),
    order: toInteger(in1.field(22) ?? in1.field(1), 1),
  };
  in1.skip(1);
  return context.bundle.add(
    subject.isAuthority,
    coverage,
    identity,
    clearedPaths(in1, CLEARS, context, IN1_EXTENSIONS),
  );
};

/** Each IN1, with its IN2 and IN3. */
export const addCoverages = (segments: readonly Segment[], subject: Subject, context: Context): Reference[] =>
  runsOf(segments, 'IN1', ['IN2', 'IN3']).flatMap((group) => addCoverage(group, subject, context) ?? []);

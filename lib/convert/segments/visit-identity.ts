import type { Account } from 'fhir/r4.js';
import type { Field } from '../../hl7v2/field.ts';
import type { Segment } from '../../hl7v2/segment.ts';
import type { EntryReference } from '../bundle.ts';
import type { Context } from '../context.ts';
import { LOCAL_SYSTEMS, senderSystem, systemOf } from '../datatypes/authority.ts';
import {
  type FullIdentifier,
  identityListedAs,
  isCounter,
  isPlaceholder,
  toIdentifier,
  toRecordNumber,
} from '../datatypes/identifier.ts';
import { toDateTime } from '../datatypes/time.ts';
import { derivedIdentity, type Identity } from '../identity.ts';
import { SERIES } from '../patient-identity.ts';
import { pathStep } from '../urls.ts';

/** A visit's or an account's number. Under the feed's `defaultAuthority` each kind is a series with a system of its own. */
export const toVisitNumber = (
  cx: Field | undefined,
  context: Context,
  type: 'VN' | 'AN',
): FullIdentifier | undefined => {
  const authority = systemOf(context.feed.defaultAuthority, undefined, context);
  const local = authority?.startsWith(LOCAL_SYSTEMS) ? authority : authority && LOCAL_SYSTEMS + pathStep(authority);
  return toIdentifier(cx, context, type, local && local + SERIES + type);
};

/** The identity that a visit or account number gives. It does not include the patient, so it outlives a merge. */
export const numberIdentity = (
  type: 'Encounter' | 'Account',
  cx: Field | undefined,
  patient: EntryReference,
  context: Context,
): Identity | undefined => {
  const listed = toVisitNumber(cx, context, type === 'Account' ? 'AN' : 'VN');
  if (!listed || isPlaceholder(listed.value)) return undefined;
  const identity = identityListedAs(listed, cx, context);
  const system = identity.idSystem ?? identity.system;
  const isPerPatient =
    context.feed.visitNumbersPerPatient ??
    (isCounter(listed.value) || (!context.sender && system.startsWith(senderSystem(context))));
  return isPerPatient ? derivedIdentity(type, [patient.reference, system, listed.value]) : identity;
};

/** Without a visit number, the account or else the time of admission tells one patient's visits apart. */
export const visitIdentity = (
  pid: Segment,
  pv1: Segment,
  patient: EntryReference,
  context: Context,
): Identity | undefined => {
  const numbered = numberIdentity('Encounter', pv1.field(19), patient, context);
  if (numbered) return numbered;
  const other = toRecordNumber(pv1.field(50), context) ?? toRecordNumber(pid.field(18), context);
  if (other && !isPlaceholder(other.value))
    return derivedIdentity('Encounter', [patient.reference, other.system, other.value]);
  const admitted = pv1.raw(44) ? toDateTime(pv1.field(44), context) : undefined;
  return admitted ? derivedIdentity('Encounter', [patient.reference, context.sender, admitted]) : undefined;
};

export const toAccount = (cx: Field | undefined, patient: EntryReference, context: Context): Account => {
  const identifier = toVisitNumber(cx, context, 'AN');
  return { resourceType: 'Account', identifier: identifier && [identifier], status: 'active', subject: [patient] };
};

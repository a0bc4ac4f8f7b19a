import type { Consent } from 'fhir/r4.js';
import type { Segment } from '../../hl7v2/segment.ts';
import type { EntryReference } from '../bundle.ts';
import type { Context, Subject } from '../context.ts';
import { LOINC } from '../datatypes/code-systems.ts';
import { codeKey, conceptOf, toCodeableConcept, translate, UNKNOWN_CONCEPT } from '../datatypes/coded.ts';
import { toEntityIdentifier } from '../datatypes/identifier.ts';
import { displayOf, toHumanName } from '../datatypes/name.ts';
import { periodBetween, toDateTime, toPeriod } from '../datatypes/time.ts';
import { asConcept, asString, extensionFields, toExtensions } from '../extensions.ts';
import { filled, list, table } from '../lists.ts';
import { terminology } from '../urls.ts';

const PRIVACY = conceptOf(terminology('consentscope'), 'patient-privacy');
const TREATMENT = conceptOf(terminology('consentscope'), 'treatment');
const PATIENT_CONSENT = conceptOf(LOINC, '59284-0');

const ARV_EXTENSIONS = extensionFields({
  4: ['restriction-reason', asConcept],
  5: ['restriction-instruction', asString],
});
const CON_EXTENSIONS = extensionFields({
  3: ['consent-form', asString],
  5: ['consent-text', asString],
  6: ['consent-subject-text', asString],
});

/** Table 0498. A bypassed consent was never given. */
const STATUSES = table<Consent['status']>({
  A: 'active',
  L: 'active',
  P: 'proposed',
  R: 'rejected',
  X: 'inactive',
  B: 'inactive',
});
/** The consents of table 0496 that are about information and not about a treatment. */
const PRIVACY_TYPES = new Set(['001', '098']);

/** ARV: the patient's record, or a part of it, is not to be disclosed. ARV-2 `D` lifts the restriction. */
export const addRestriction = (arv: Segment, subject: Subject, context: Context): void => {
  arv.skip(1);
  const restricted = toCodeableConcept(arv.field(3), context);
  if (!restricted) return;
  const consent: Consent = {
    resourceType: 'Consent',
    extension: toExtensions(arv, ARV_EXTENSIONS, context),
    status: arv.get(2) === 'D' ? 'inactive' : 'active',
    scope: PRIVACY,
    category: [PATIENT_CONSENT],
    patient: subject.patient,
    policyRule: conceptOf(terminology('v3-ActCode'), 'OPTOUT'),
    provision: { type: 'deny', period: toPeriod(arv.field(6), context), code: [restricted] },
  };
  context.bundle.ownFor(subject.key, consent, [subject.key, 'ARV', codeKey(arv.field(3))]);
};

/** CON: a consent that a document records. */
export const addConsent = (con: Segment, document: EntryReference, subject: Subject, context: Context): void => {
  con.skip(1);
  const identifier = toEntityIdentifier(con.field(4), context);
  const consent: Consent = {
    resourceType: 'Consent',
    extension: toExtensions(con, CON_EXTENSIONS, context),
    identifier: list(identifier),
    status: translate(con.field(11), STATUSES, context) ?? 'draft',
    scope: PRIVACY_TYPES.has(con.get(2) ?? '') ? PRIVACY : TREATMENT,
    category: [toCodeableConcept(con.field(2), context) ?? PATIENT_CONSENT],
    patient: subject.patient,
    dateTime: toDateTime(con.field(13) ?? con.field(12), context),
    performer: con.map(24, (xpn) => filled({ display: displayOf(toHumanName(xpn, context)) })),
    sourceReference: document,
    policyRule: UNKNOWN_CONCEPT,
    provision: filled({ period: periodBetween(con, 14, 15, context) }),
  };
  const kind = `${document.reference} ${codeKey(con.field(2))}`;
  const key = identifier ? [identifier.system, identifier.value] : [kind, context.occurrence(`CON ${kind}`)];
  context.bundle.ownFor(subject.key, consent, [subject.key, 'CON', ...key]);
};

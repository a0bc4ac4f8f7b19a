import type { Annotation, Condition, Encounter } from 'fhir/r4.js';
import type { Segment } from '../../hl7v2/segment.ts';
import type { EntryReference } from '../bundle.ts';
import type { Context, Subject } from '../context.ts';
import { codeSystemOf, systemOfCode } from '../datatypes/code-systems.ts';
import { codeKey, codeOf, conceptIn, conceptOf, toCodeableConcept, vocabulary } from '../datatypes/coded.ts';
import { toEntityIdentifier } from '../datatypes/identifier.ts';
import { toPractitioner } from '../datatypes/parties.ts';
import { toInteger } from '../datatypes/quantity.ts';
import { toDateTime } from '../datatypes/time.ts';
import { DIAGNOSIS_TYPE } from '../datatypes/user-tables.ts';
import {
  as,
  asBoolean,
  asConcept,
  asDecimal,
  clearedPaths,
  extensionFields,
  toExtensions,
  WITHDRAWAL,
} from '../extensions.ts';
import { derivedIdentity } from '../identity.ts';
import { list } from '../lists.ts';
import { terminology } from '../urls.ts';

const toDiagnosisType = conceptIn(vocabulary({ 'v2-0052': 'A W F' }, DIAGNOSIS_TYPE));
const CATEGORY = [conceptOf(terminology('condition-category'), 'encounter-diagnosis')];
const ENTERED_IN_ERROR = conceptOf(terminology('condition-ver-status'), 'entered-in-error');
const EXTENSIONS = extensionFields({
  6: ['diagnosis-type', as('valueCodeableConcept', toDiagnosisType)],
  7: ['major-diagnostic-category', asConcept],
  8: ['diagnosis-related-group', asConcept],
  9: ['drg-approved', asBoolean],
  15: ['diagnosis-priority', asDecimal],
  17: ['diagnosis-classification', asConcept],
  18: ['confidential', asBoolean],
  22: ['parent-diagnosis', as('valueIdentifier', toEntityIdentifier)],
  26: ['present-on-admission', asConcept],
});
const PATHS = { 5: 'onset[x]', 16: 'asserter', 19: 'recordedDate' };

/** Before version 2.3, DG1-2 names the coding system and DG1-4 has the text. */
const toDiagnosisCode = (dg1: Segment, context: Context): Condition['code'] => {
  const concept = toCodeableConcept(dg1.field(3), context);
  const method = dg1.get(2);
  const text = dg1.text(4) ?? concept?.text;
  const coding = concept?.coding?.map((each) =>
    each.system
      ? each
      : { ...each, system: systemOfCode(codeSystemOf(method, undefined, context), each.code ?? '', context) },
  );
  return coding || text ? { coding, text } : undefined;
};

const isDeletion = (dg1: Segment, context: Context): boolean => codeOf(dg1.field(21), context) === 'D';

export const addDiagnosis = (
  dg1: Segment,
  subject: Subject,
  context: Context,
  note?: Annotation[],
): EntryReference | undefined => {
  dg1.skip(1);
  const code = toDiagnosisCode(dg1, context);
  const identifier = toEntityIdentifier(dg1.field(20), context);
  if (!code && !identifier) return dg1.warn(3, 'the diagnosis has neither a code nor a text, and is left out');
  const isDeleted = isDeletion(dg1, context);
  const condition: Condition = {
    resourceType: 'Condition',
    extension: toExtensions(dg1, EXTENSIONS, context),
    identifier: list(identifier),
    verificationStatus: isDeleted ? ENTERED_IN_ERROR : undefined,
    category: CATEGORY,
    code,
    subject: subject.patient,
    encounter: subject.encounter,
    onsetDateTime: toDateTime(dg1.field(5), context),
    recordedDate: toDateTime(dg1.field(19), context),
    asserter: toPractitioner(dg1.field(16), context),
    note,
  };
  const what = dg1.get(3) ? codeKey(dg1.field(3)) : code?.text;
  // Some senders number diagnoses afresh in each visit, so the identifier alone is not enough.
  const key = identifier ? [identifier.system, identifier.value] : [what, dg1.get(6)];
  const identity = derivedIdentity('Condition', [subject.key, subject.encounter?.reference, ...key]);
  const cleared = list(clearedPaths(dg1, PATHS, context, EXTENSIONS), isDeleted ? undefined : WITHDRAWAL);
  return context.bundle.add(subject.isAuthority || isDeleted, condition, identity, cleared);
};

/** Adds the Condition, and lists it among the diagnoses of the subject's encounter. */
export const addVisitDiagnosis = (
  dg1: Segment,
  note: Annotation[] | undefined,
  subject: Subject,
  context: Context,
): void => {
  const condition = addDiagnosis(dg1, subject, context, note);
  const encounter = context.bundle.find<Encounter>(subject.encounter);
  if (!condition || !encounter || isDeletion(dg1, context)) return;
  encounter.diagnosis ??= [];
  const rank = dg1.get(15) === '0' ? undefined : toInteger(dg1.field(15), 1);
  encounter.diagnosis.push({ condition, use: toDiagnosisType(dg1.field(6), context), rank });
};

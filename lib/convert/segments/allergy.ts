import type { AllergyIntolerance, AllergyIntoleranceReaction, Annotation } from 'fhir/r4.js';
import type { Group } from '../../hl7v2/groups.ts';
import { type EntryReference, referenceTo } from '../bundle.ts';
import type { Context, Subject } from '../context.ts';
import { codeKey, codeOf, conceptOf, lookUp, toCodeableConcept } from '../datatypes/coded.ts';
import { toEntityIdentifier } from '../datatypes/identifier.ts';
import { displayOf, toHumanName } from '../datatypes/name.ts';
import { toPractitioner } from '../datatypes/parties.ts';
import { toDateTime } from '../datatypes/time.ts';
import { ALLERGEN_TYPE, ALLERGY_SEVERITY, ALLERGY_STATUS } from '../datatypes/user-tables.ts';
import {
  as,
  asConcept,
  asDateTime,
  asString,
  clearedPaths,
  extensionFields,
  toExtensions,
  WITHDRAWAL,
} from '../extensions.ts';
import { derivedIdentity } from '../identity.ts';
import { filled, list, table } from '../lists.ts';
import { terminology } from '../urls.ts';
import { toNotes } from './nte.ts';

type Category = NonNullable<AllergyIntolerance['category']>[number];

const CATEGORIES = table<Category>({
  DA: 'medication',
  FA: 'food',
  EA: 'environment',
  AA: 'biologic',
  PA: 'environment',
  LA: 'environment',
});
const CRITICALITIES = table<AllergyIntolerance['criticality']>({ SV: 'high', MI: 'low' });
const SEVERITIES = table<AllergyIntoleranceReaction['severity']>({ SV: 'severe', MO: 'moderate', MI: 'mild' });
const SEVERITY_CODES = table({ SV: 'SV', MO: 'MO', MI: 'MI', U: 'U', SEVERE: 'SV', MODERATE: 'MO', MILD: 'MI' });
const TYPES = table<AllergyIntolerance['type']>({ AL: 'allergy', IN: 'intolerance' });
/** By IAM-17, from table 0438. */
const VERIFICATIONS = table({
  C: 'confirmed',
  E: 'entered-in-error',
  U: 'unconfirmed',
  P: 'unconfirmed',
  S: 'unconfirmed',
  D: 'unconfirmed',
  I: 'confirmed',
});

// FHIR's categories and severities are coarser than HL7's, so the codes are kept as sent too.
const SHARED = { 2: ['allergen-type', asConcept], 4: ['allergy-severity', asConcept] } as const;
const AL1_EXTENSIONS = extensionFields(SHARED);
const IAM_EXTENSIONS = extensionFields({
  ...SHARED,
  8: ['action-reason', asString],
  10: ['allergen-group', asConcept],
  15: ['reporter-relationship', asConcept],
  16: ['alert-device', asConcept],
  20: ['status-time', asDateTime],
  21: ['inactivated-by', as('valueReference', toPractitioner)],
  22: ['inactivated-time', asDateTime],
  23: ['first-recorded-by', as('valueReference', toPractitioner)],
  24: ['first-recorded-time', asDateTime],
  25: ['modified-by', as('valueReference', toPractitioner)],
  26: ['modified-time', asDateTime],
  27: ['clinician-identified-allergen', asConcept],
});
const PATHS = { 2: 'category', 4: 'criticality', 5: 'reaction' };

const clinical = (code: string) => conceptOf(terminology('allergyintolerance-clinical'), code);

const iamDetails = ({ head: iam }: Group, context: Context): Partial<AllergyIntolerance> => {
  const status = codeOf(iam.field(17), context, ALLERGY_STATUS);
  const action = codeOf(iam.field(6), context);
  const verification = action === 'D' ? 'entered-in-error' : VERIFICATIONS.get(status ?? '');
  const isInactive = status ? status === 'I' : toDateTime(iam.field(22), context) !== undefined;
  const onsetDateTime = toDateTime(iam.field(11), context);
  return {
    identifier: list(toEntityIdentifier(iam.field(7), context)),
    clinicalStatus: verification === 'entered-in-error' ? undefined : clinical(isInactive ? 'inactive' : 'active'),
    verificationStatus: verification && conceptOf(terminology('allergyintolerance-verification'), verification),
    onsetDateTime,
    onsetString: onsetDateTime ? undefined : iam.text(12),
    recordedDate: toDateTime(iam.field(13), context),
    recorder: toPractitioner(iam.field(18), context),
    asserter: filled({ display: displayOf(toHumanName(iam.field(14), context)) }),
  };
};

const reactionsOf = (
  { head, rest }: Group,
  severity: string,
  context: Context,
): AllergyIntoleranceReaction[] | undefined => {
  const manifestation = head.map(5, (reaction) =>
    reaction.size > 1 ? toCodeableConcept(reaction, context) : filled({ text: reaction.text() }),
  );
  const listed = rest.flatMap((iar) => {
    const concept = iar.name === 'IAR' && toCodeableConcept(iar.field(1), context);
    return concept
      ? {
          manifestation: [concept],
          severity: lookUp(iar.field(2), SEVERITIES, context, ALLERGY_SEVERITY),
          note: list<Annotation>(filled({ text: iar.text(4) as string })),
        }
      : [];
  });
  return list<AllergyIntoleranceReaction>(
    manifestation && { manifestation, severity: SEVERITIES.get(severity) },
    listed,
  );
};

/** An AL1 or an IAM, with its NTEs and IARs. The two agree on their first five fields. */
export const addAllergy = (group: Group, subject: Subject, context: Context): EntryReference | undefined => {
  const { head, rest } = group;
  const isIam = head.name === 'IAM';
  head.skip(1);
  const code = toCodeableConcept(head.field(3), context);
  const uniqueId = isIam ? toEntityIdentifier(head.field(7), context) : undefined;
  if (!code && !uniqueId) return head.warn(3, 'the allergy names no allergen, and is left out');
  const kind = codeOf(head.field(2), context, ALLERGEN_TYPE) ?? '';
  const category = CATEGORIES.get(kind);
  const isAllergy = category !== undefined || kind === 'MA';
  if (isAllergy) context.notebook?.noteUnderstood(head.field(2));
  const severity = lookUp(head.field(4), SEVERITY_CODES, context, ALLERGY_SEVERITY) ?? '';
  const extensions = isIam ? IAM_EXTENSIONS : AL1_EXTENSIONS;
  const allergy: AllergyIntolerance = {
    resourceType: 'AllergyIntolerance',
    extension: toExtensions(head, extensions, context),
    ...(isIam
      ? iamDetails(group, context)
      : { clinicalStatus: clinical('active'), onsetDateTime: toDateTime(head.field(6), context) }),
    type: TYPES.get((isIam && head.get(9)) || '') ?? (isAllergy ? 'allergy' : undefined),
    category: list(category),
    criticality: CRITICALITIES.get(severity),
    code,
    patient: subject.patient,
    note: toNotes(rest, context),
    reaction: reactionsOf(group, severity, context),
  };
  // Senders give every free-text allergen one code, so without a coding system the text is part of what it is.
  const allergen = head.field(3);
  const key = uniqueId
    ? [uniqueId.system, uniqueId.value]
    : [codeKey(allergen), allergen?.get(3) ? '' : allergen?.get(2)?.toUpperCase()];
  const identity = derivedIdentity('AllergyIntolerance', [subject.key, ...key]);
  const earlier = context.bundle.find<AllergyIntolerance>(referenceTo('AllergyIntolerance', identity));
  if (earlier) {
    // One allergen may come once for each reaction.
    for (const reaction of earlier.reaction ? (allergy.reaction ?? []) : []) earlier.reaction?.push(reaction);
    allergy.reaction = earlier.reaction ?? allergy.reaction;
    if (!allergy.clinicalStatus) earlier.clinicalStatus = undefined;
    else if (!earlier.clinicalStatus) earlier.verificationStatus = undefined;
    if (earlier.criticality === 'high') allergy.criticality = 'high';
  }
  const isWithdrawn = !allergy.clinicalStatus;
  const cleared = list(clearedPaths(head, PATHS, context, extensions), isWithdrawn ? 'clinicalStatus' : WITHDRAWAL);
  return context.bundle.add(subject.isAuthority || isWithdrawn, allergy, identity, cleared);
};

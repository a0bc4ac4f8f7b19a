// PRB, GOL and PTH: a patient's problems, goals and pathways. Each has an action code and an instance id.
import type { Annotation, CarePlan, Condition, Goal } from 'fhir/r4.js';
import type { Segment } from '../../hl7v2/segment.ts';
import type { EntryReference } from '../bundle.ts';
import type { Context, Subject } from '../context.ts';
import { codeKey, codeOf, conceptOf, toCodeableConcept, UNKNOWN_CONCEPT } from '../datatypes/coded.ts';
import { toEntityIdentifier } from '../datatypes/identifier.ts';
import { toDate, toDateTime } from '../datatypes/time.ts';
import { asConcept, asDateTime, asDecimal, clearedPaths, extensionFields, toExtensions } from '../extensions.ts';
import { derivedIdentity } from '../identity.ts';
import { list, table } from '../lists.ts';
import { terminology } from '../urls.ts';

const clinical = (code: string) => conceptOf(terminology('condition-clinical'), code);
const verification = (code: string) => conceptOf(terminology('condition-ver-status'), code);

// HL7 leaves these statuses to each site. A code map can turn a site's own codes into these words.
const CLINICAL = table({
  A: 'active',
  ACTIVE: 'active',
  I: 'inactive',
  INACTIVE: 'inactive',
  R: 'resolved',
  RESOLVED: 'resolved',
  REMISSION: 'remission',
  RECURRENCE: 'recurrence',
  RELAPSE: 'relapse',
});
const VERIFICATION = table({
  C: 'confirmed',
  CONFIRMED: 'confirmed',
  PROVISIONAL: 'provisional',
  DIFFERENTIAL: 'differential',
  UNCONFIRMED: 'unconfirmed',
  REFUTED: 'refuted',
});
const GOAL_STATUSES = table<Goal['lifecycleStatus']>({
  ACTIVE: 'active',
  ACHIEVED: 'completed',
  COMPLETED: 'completed',
  SUSPENDED: 'on-hold',
  CANCELLED: 'cancelled',
  PLANNED: 'planned',
});
const PATHWAY_STATUSES = table<CarePlan['status']>({
  ACTIVE: 'active',
  COMPLETE: 'completed',
  COMPLETED: 'completed',
  SUSPENDED: 'on-hold',
  CANCELLED: 'revoked',
});

const PROBLEM_LIST_ITEM = [conceptOf(terminology('condition-category'), 'problem-list-item')];
const PRB_EXTENSIONS = extensionFields({
  6: ['problem-priority', asDecimal],
  8: ['problem-expected-resolution', asDateTime],
  10: ['problem-classification', asConcept],
  12: ['problem-persistence', asConcept],
  13: ['problem-confirmation', asConcept],
  14: ['problem-life-cycle', asConcept],
  22: ['problem-prognosis', asConcept],
});
const GOL_EXTENSIONS = extensionFields({ 6: ['goal-priority', asDecimal], 18: ['goal-life-cycle', asConcept] });
const PRB_CLEARS = { 9: 'abatement[x]', 16: 'onset[x]', 26: 'severity' };
/** Unchanged, link and unlink: the segment only says which one is meant. */
const POINTERS = new Set(['UC', 'LI', 'UN']);

const isDeleted = (segment: Segment, context: Context): boolean => {
  const action = codeOf(segment.field(1), context);
  return action === 'DE' || (context.trigger === 'PC3' && segment.name === 'PRB' && !POINTERS.has(action ?? ''));
};

/** `number` is the field of the instance id, and the code is in the one before. */
const add = (
  resource: Condition | Goal | CarePlan,
  segment: Segment,
  number: number,
  subject: Subject,
  context: Context,
  cleared?: string[],
): EntryReference => {
  const identifier = toEntityIdentifier(segment.field(number), context);
  const code = codeKey(segment.field(number - 1));
  if (!identifier && !code)
    throw segment.fault(number, 'HL7_NO_RECORD_KEY', 'this has neither an instance id nor a code');
  resource.identifier = list(identifier);
  const key = identifier ? [identifier.system, identifier.value] : [context.sender, code];
  const identity = derivedIdentity(resource.resourceType, [subject.key, segment.name, ...key]);
  return context.bundle.add(!POINTERS.has(codeOf(segment.field(1), context) ?? ''), resource, identity, cleared);
};

export const addProblem = (
  prb: Segment,
  note: Annotation[] | undefined,
  subject: Subject,
  context: Context,
): EntryReference => {
  const isWithdrawn = isDeleted(prb, context);
  const [confirmation = '', lifeCycle = ''] = [13, 14].map((number) => codeOf(prb.field(number), context));
  // Senders also put the life cycle's word in the field before it.
  const stated = CLINICAL.get(lifeCycle) ?? (confirmation.length > 1 ? CLINICAL.get(confirmation) : undefined);
  if (lifeCycle && !stated && !isWithdrawn) {
    prb.warn(14, 'this status is not understood: add a code map');
    context.notebook?.noteLocalCode(prb.field(14));
  }
  const isOngoing = stated === 'active' || stated === 'recurrence' || stated === 'relapse';
  const abated = isOngoing ? undefined : toDateTime(prb.field(9), context);
  const isNew = !lifeCycle && codeOf(prb.field(1), context) === 'AD';
  const status = stated ?? (abated ? 'resolved' : isNew ? 'active' : undefined);
  const verified = isWithdrawn ? 'entered-in-error' : VERIFICATION.get(confirmation);
  const onset = toDateTime(prb.field(16), context);
  const condition: Condition = {
    resourceType: 'Condition',
    extension: toExtensions(prb, PRB_EXTENSIONS, context),
    clinicalStatus: status && !isWithdrawn ? clinical(status) : undefined,
    verificationStatus: verified && verification(verified),
    category: PROBLEM_LIST_ITEM,
    severity: toCodeableConcept(prb.field(26), context),
    code: toCodeableConcept(prb.field(3), context),
    subject: subject.patient,
    encounter: subject.encounter,
    onsetDateTime: onset,
    onsetString: onset ? undefined : prb.text(17),
    abatementDateTime: isWithdrawn ? undefined : abated,
    recordedDate: toDateTime(prb.field(7) ?? (isNew ? prb.field(2) : undefined), context),
    note,
  };
  // FHIR allows a withdrawn problem no clinical status, and an ongoing one no abatement.
  const outdated = list<string>(
    isWithdrawn ? 'clinicalStatus' : undefined,
    isWithdrawn || isOngoing ? 'abatement[x]' : undefined,
    codeOf(prb.field(1), context) === 'AD' ? 'verificationStatus' : undefined,
  );
  return add(
    condition,
    prb,
    4,
    subject,
    context,
    list(outdated, clearedPaths(prb, PRB_CLEARS, context, PRB_EXTENSIONS)),
  );
};

export const addGoal = (
  gol: Segment,
  problem: EntryReference | undefined,
  note: Annotation[] | undefined,
  subject: Subject,
  context: Context,
): void => {
  const dueDate = toDate(gol.field(8));
  const goal: Goal = {
    resourceType: 'Goal',
    extension: toExtensions(gol, GOL_EXTENSIONS, context),
    lifecycleStatus: isDeleted(gol, context)
      ? 'entered-in-error'
      : (GOAL_STATUSES.get(codeOf(gol.field(18), context) ?? '') ?? 'active'),
    category: list(toCodeableConcept(gol.field(9), context)),
    description: toCodeableConcept(gol.field(3), context) ?? UNKNOWN_CONCEPT,
    subject: subject.patient,
    startDate: toDate(gol.field(7)),
    target: dueDate ? [{ dueDate }] : undefined,
    statusDate: toDate(gol.field(19)),
    addresses: codeOf(gol.field(1), context) === 'UN' ? undefined : list(problem),
    note,
  };
  add(goal, gol, 4, subject, context);
};

export const addPathway = (
  pth: Segment,
  problem: EntryReference | undefined,
  subject: Subject,
  context: Context,
): void => {
  const plan: CarePlan = {
    resourceType: 'CarePlan',
    status: isDeleted(pth, context)
      ? 'entered-in-error'
      : (PATHWAY_STATUSES.get(codeOf(pth.field(5), context) ?? 'ACTIVE') ?? 'unknown'),
    intent: 'plan',
    category: list(toCodeableConcept(pth.field(2), context)),
    subject: subject.patient,
    encounter: subject.encounter,
    created: toDateTime(pth.field(4), context),
    addresses: codeOf(pth.field(1), context) === 'UN' ? undefined : list(problem),
  };
  add(plan, pth, 3, subject, context);
};

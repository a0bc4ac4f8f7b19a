import type { CodeableConcept, Observation, Reference } from 'fhir/r4.js';
import type { Segment } from '../../hl7v2/segment.ts';
import type { EntryReference } from '../bundle.ts';
import type { Context, Subject } from '../context.ts';
import { ABSENT_FOR_ERROR } from '../datatypes/absent.ts';
import { toAddress } from '../datatypes/address.ts';
import { codeOf, toCodeableConcept, translate, UNKNOWN_CONCEPT } from '../datatypes/coded.ts';
import { toEntityIdentifier } from '../datatypes/identifier.ts';
import {
  addContactDetails,
  toCodedOrganization,
  toDevice,
  toOrganization,
  toPractitioner,
} from '../datatypes/parties.ts';
import { toUnits } from '../datatypes/quantity.ts';
import { toDateTimeOrNull } from '../datatypes/time.ts';
import { membersJson } from '../entry-json.ts';
import { as, asConcept, asDateTime, asDecimal, asString, extensionFields, toExtensions } from '../extensions.ts';
import { list } from '../lists.ts';
import { ownExtension } from '../urls.ts';
import { isCoverNote } from './document-content.ts';
import { toNotes } from './nte.ts';
import { ABSENT_REASONS, STATUSES, toInterpretation, UNREADABLE, vitalSignCategory } from './obx-codes.ts';
import { setValue } from './obx-content.ts';
import { isLine, isText, type Result, remarksOn, resultsIn, setIdOf } from './obx-grouping.ts';
import { toReferenceRange } from './obx-value.ts';
import { participationExtensions, toParticipations } from './participation.ts';

/** What a group of OBX belongs to. */
export interface ObservationParent
  extends Pick<Observation, 'basedOn' | 'partOf' | 'category' | 'specimen' | 'derivedFrom'> {
  /**
   * Tells the order, specimen or other parent from the patient's others. Without it the observations stand alone, and
   * the visit and OBX-14 tell them apart.
   */
  readonly key?: string | undefined;
  /** For an OBX without OBX-14. Null where the parent's time cannot be read. */
  readonly effective?: string | null | undefined;
  readonly issued?: string | undefined;
  /** Whether the parent is withdrawn, and its observations with it, whatever OBX-11 says. */
  readonly isWithdrawn?: boolean | undefined;
  /** Gives the specimen that OBX-33 names. */
  readonly specimens?: ReadonlyMap<string, Reference> | undefined;
  /** Is told of each observation. */
  readonly onAdded?: ((obx: Segment, reference: EntryReference) => void) | undefined;
}

const EXTENSIONS = extensionFields({
  4: ['sub-id', asString],
  9: ['probability', asDecimal],
  10: ['nature-of-abnormal-test', asConcept],
  12: ['reference-range-since', asDateTime],
  13: ['access-checks', asString],
  19: ['analysis-time', asDateTime],
  25: ['medical-director', as('valueReference', toPractitioner)],
  26: ['release-category', asConcept],
  27: ['root-cause', asConcept],
  28: ['process-control', asConcept],
  29: ['observation-type', asConcept],
  30: ['observation-sub-type', asConcept],
  32: ['value-absent-reason', asConcept],
});

const OTHER_DEVICE = ownExtension('other-device');

/** Of a text's lines, one that is not final speaks for the whole. */
const resultStatusOf = ({ obx, lines }: Result, context: Context): Observation['status'] => {
  const telling =
    lines.length > 1
      ? (lines.find((line) => (line.get(11) ?? 'F') !== 'F') ?? lines.find((line) => line.get(11)) ?? obx)
      : obx;
  if (!telling.get(11)) obx.warn(11, 'the result has no status');
  return translate(telling.field(11), STATUSES, context) ?? 'unknown';
};

/** A later line's other fields repeat the first's. Where one differs, it stays in the report of unmapped fields. */
const skipRepeatedFields = ({ obx, lines }: Result): void => {
  for (const line of lines.slice(1))
    for (let number = 1; number <= 33; number++)
      if (number === 1 || line.raw(number) === obx.raw(number)) line.skip(number);
};

/** Each line of a text may have flags, and an abnormal one must not hide behind the first line's. */
const interpretationOf = ({ obx, lines }: Result, context: Context): CodeableConcept[] | undefined => {
  if (lines.length === 1) return obx.map(8, toInterpretation, context);
  const flags = new Map(lines.flatMap((line) => line.repeats(8)).map((flag) => [flag.raw, flag]));
  return list([...flags.values()].flatMap((flag) => toInterpretation(flag, context) ?? []));
};

const performersOf = (obx: Segment, context: Context): Reference[] | undefined => {
  const laboratory = toOrganization(obx.field(23), context);
  if (laboratory) addContactDetails(laboratory, obx.map(24, toAddress, context), undefined, context);
  const producer = toCodedOrganization(obx.field(15), context);
  return list(
    obx.map(16, toPractitioner, context),
    laboratory,
    producer?.reference === laboratory?.reference ? undefined : producer,
  );
};

const codeOfResult = (obx: Segment, type: string | undefined, context: Context): CodeableConcept | undefined => {
  const code = toCodeableConcept(obx.field(3), context);
  if (code || !obx.field(5)) return code;
  // A text or a document can be read without a name. A number or an answer cannot.
  if (!isText(type) && type !== 'ED' && type !== 'RP') {
    context.unreadable.tolerate(obx.fault(3, 'HL7_NO_RESULT_CODE', 'the result does not say what was observed'));
    return UNREADABLE;
  }
  obx.warn(3, 'the result does not say what was observed');
  return UNKNOWN_CONCEPT;
};

const namedSpecimen = (obx: Segment, { specimens }: ObservationParent): Reference | undefined => {
  const numbers = specimens && obx.field(33);
  return numbers && specimens?.get(numbers.part(1)?.get() ?? numbers.part(2)?.get() ?? '');
};

/** What a group's observations have in common. It is half of each one's JSON, and so is written only once. */
const siblingsOf = (subject: Subject, parent: ObservationParent) => {
  const { basedOn, partOf, category, issued, specimen } = parent;
  const inherited = {
    basedOn,
    partOf,
    category,
    subject: subject.patient,
    encounter: subject.encounter,
    issued,
    specimen,
  };
  return { subject, parent, inherited, inheritedJson: membersJson(inherited) };
};

const addObservation = (
  result: Result,
  { subject, parent, inherited, inheritedJson }: ReturnType<typeof siblingsOf>,
  context: Context,
) => {
  const { obx, details } = result;
  obx.skip(1);
  const code = codeOfResult(obx, result.type, context);
  if (!code) return obx.warn(0, 'the segment has neither a code nor a value, and is left out');
  if (context.message.tracksReads) skipRepeatedFields(result);
  const units = toUnits(obx.field(6), context);
  const observed = toDateTimeOrNull(obx.field(14), context);
  // The order's time cannot stand in for one that cannot be read, as it is known to be another.
  const effective = observed === undefined ? parent.effective : observed;
  const devices = obx.map(18, toDevice, context);
  const observation: Observation = {
    resourceType: 'Observation',
    id: undefined,
    extension: list(
      toExtensions(obx, EXTENSIONS, context),
      participationExtensions(toParticipations(details, context)),
      devices?.slice(1).map((valueReference) => ({ url: OTHER_DEVICE, valueReference })),
    ),
    identifier: obx.map(21, toEntityIdentifier, context),

    status: parent.isWithdrawn ? 'entered-in-error' : resultStatusOf(result, context),

    code,
    effectiveDateTime: effective ?? undefined,
    _effectiveDateTime: effective === null ? ABSENT_FOR_ERROR : undefined,

    performer: performersOf(obx, context),
    interpretation: interpretationOf(result, context),
    note: list(remarksOn(result), toNotes(details, context)),
    bodySite: toCodeableConcept(obx.field(20), context),
    method: toCodeableConcept(obx.field(17), context),
    device: devices?.[0],
    // The field does not repeat, so a tilde in it means "about".
    referenceRange: toReferenceRange(obx.text(7, '~')?.trimStart(), units),
    derivedFrom: parent.derivedFrom,
  };
  const scope =
    parent.key ??
    `${subject.encounter?.reference ?? context.sender}\x1E${observed === null ? obx.get(14) : (observed ?? '')}`;
  const key = `${subject.key}\x1F${scope}\x1F${result.key}`;
  const outcome = setValue(observation, result, units, key, subject, context);
  const isWhole = outcome !== 'unreadable' && effective !== null && code !== UNREADABLE;
  if (isWhole && (outcome === 'value' || obx.get(11)) && !(result.type === 'ED' && isCoverNote(obx)))
    context.unreadable.noteWholeResult();
  const status = outcome === 'none' ? (codeOf(obx.field(11), context) ?? '') : '';
  if (outcome === 'none')
    observation.dataAbsentReason = ABSENT_REASONS.get(status) ?? toCodeableConcept(obx.field(32), context);
  const category = vitalSignCategory(code, inherited.category);
  const specimen = namedSpecimen(obx, parent);
  if (!category && !specimen && status !== 'U')
    return context.bundle.replace(observation, [key], inheritedJson, isLine(result.sentType));
  Object.assign(observation, inherited, category && { category }, specimen && { specimen });
  // U makes an earlier result final without sending it again.
  return status === 'U'
    ? context.bundle.own(observation, [key])
    : context.bundle.replace(observation, [key], '', isLine(result.sentType));
};

/** Without sub-ids, only OBX-1 can show that a correction holds just some of a text's lines. */
const markLineNumbers = ({ obx, lines, lineAfterGap }: Result, reference: EntryReference, { bundle }: Context) => {
  if (lines.length > 1 && setIdOf(obx) > 1) bundle.mark(reference, 'first-line', { valueInteger: setIdOf(obx) });
  if (lineAfterGap) bundle.mark(reference, 'line-after-gap', { valueInteger: lineAfterGap });
};

/** Adds an Observation for each result among `segments`, with the NTEs and PRTs that directly follow it. */
export const addObservations = (
  segments: readonly Segment[],
  subject: Subject,
  context: Context,
  parent: ObservationParent = {},
): EntryReference[] => {
  const references: EntryReference[] = [];
  let siblings: ReturnType<typeof siblingsOf> | undefined;
  for (const result of resultsIn(segments)) {
    siblings ??= siblingsOf(subject, parent);
    const reference = addObservation(result, siblings, context);
    if (!reference) continue;
    if (isText(result.sentType) && !result.obx.raw(4)) markLineNumbers(result, reference, context);
    references.push(reference);
    parent.onAdded?.(result.obx, reference);
  }
  return references;
};

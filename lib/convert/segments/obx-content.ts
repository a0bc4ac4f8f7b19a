import type { Attachment, DocumentReference, Extension, Observation, Reference } from 'fhir/r4.js';
import type { Context, Subject } from '../context.ts';
import { ABSENT, ABSENT_FOR_ERROR } from '../datatypes/absent.ts';
import { toAttachment, toPointer, toTextAttachment } from '../datatypes/attachment.ts';
import type { Units } from '../datatypes/quantity.ts';
import { list } from '../lists.ts';
import { ownExtension } from '../urls.ts';
import { UNREADABLE } from './obx-codes.ts';
import { isText, type Result } from './obx-grouping.ts';
import { converterFor } from './obx-value.ts';

const UNITS = ownExtension('units');
/** The most that FHIR lets a string hold. */
const MAX_STRING_LENGTH = 1024 * 1024;

const textOfLines = ({ obx, lines, type }: Result): string | undefined => {
  const text =
    lines.length > 1
      ? lines
          .map((line) => line.text(5) ?? '')
          .join('\n')
          .trimEnd()
      : obx.text(5);
  if (text && !isText(type)) obx.warn(2, 'the value type is missing or unknown, so the value is kept as text');
  return text || undefined;
};

/** A retraction need not repeat the document that it withdraws. */
const addDocument = (
  attachments: Attachment[] | undefined,
  observation: Observation,
  key: string,
  subject: Subject,
  context: Context,
): void => {
  const document: DocumentReference = {
    resourceType: 'DocumentReference',
    status: observation.status === 'entered-in-error' ? 'entered-in-error' : 'current',
    type: observation.code,
    subject: subject.patient,
    content: (attachments ?? [ABSENT]).map((attachment) => ({ attachment })),
    context: subject.encounter && { encounter: [subject.encounter] },
  };
  observation.derivedFrom = list<Reference>(observation.derivedFrom, context.bundle.replace(document, [key]));
};

/** Several answers become components, since two codings would claim to mean the same. */
const setReadableValue = (
  observation: Observation,
  result: Result,
  units: Units | undefined,
  key: string,
  subject: Subject,
  context: Context,
): boolean => {
  const { obx, type } = result;
  if (type === 'ED' || type === 'RP') {
    const attachments = obx.map(5, type === 'ED' ? toAttachment : toPointer);
    if (attachments || observation.status === 'entered-in-error')
      addDocument(attachments, observation, key, subject, context);
    else if (obx.field(5)) obx.warn(5, 'the attachment has no data');
    return attachments !== undefined;
  }
  const convert = converterFor(type);
  const values = convert && obx.map(5, (field) => convert(field, units, context));
  if (values && values.length > 1) obx.countCopies(values.length, 3, 6);
  const text = convert ? undefined : textOfLines(result);
  if (text && text.length > MAX_STRING_LENGTH)
    addDocument([toTextAttachment(text)], observation, key, subject, context);
  else if (text) observation.valueString = text;
  else if (values?.length === 1) Object.assign(observation, values[0]);
  else if (values) observation.component = values.map((value) => ({ code: observation.code, ...value }));
  const holdsUnits = values?.every(
    ({ valueQuantity, valueRange, valueRatio }) => valueQuantity ?? valueRange ?? valueRatio,
  );
  if (units?.unit && !holdsUnits)
    observation.extension = list<Extension>(observation.extension, { url: UNITS, valueString: units.unit });
  return values !== undefined || text !== undefined;
};

/** Says whether the result has a value, has none, or has one that cannot be read and is marked so. */
export const setValue = (
  observation: Observation,
  result: Result,
  units: Units | undefined,
  key: string,
  subject: Subject,
  context: Context,
): 'value' | 'none' | 'unreadable' => {
  try {
    return setReadableValue(observation, result, units, key, subject, context) ? 'value' : 'none';
  } catch (error) {
    context.unreadable.tolerate(error);
    const isFile = result.type === 'ED';
    // An earlier message may have brought this document whole, and that copy is now out of date.
    if (isFile) addDocument([ABSENT_FOR_ERROR], observation, key, subject, context);
    observation.dataAbsentReason = isFile ? UNREADABLE : { ...UNREADABLE, text: result.obx.field(5)?.text() };
    return 'unreadable';
  }
};

import type { RecordView } from '../../../api/records.ts';
import { type FhirDocument, showCutBundle, showFhir } from './fhir.ts';
import { type Hl7Document, readMessage, showMessage } from './hl7.ts';
import { showText, type TextDocument } from './text.ts';

export type ShownDocument = Hl7Document | FhirDocument | TextDocument;

export interface ShownRecord {
  readonly document: ShownDocument;
  readonly bytes: number;
  /** Whether the API gave only its beginning. */
  readonly isTruncated: boolean;
}

/** `fault` is the position of a field to show even if it is empty. */
export const showRecord = (record: RecordView, fault?: string): ShownRecord => {
  const { value, encoding, bytes, isTruncated } = record;
  const message = readMessage([Buffer.from(value, encoding), value], record.message?.charset);
  const document = message ? showMessage(message, [fault]) : (isTruncated ? showCutBundle : showFhir)(value);
  return { document: document ?? showText(value), bytes, isTruncated };
};

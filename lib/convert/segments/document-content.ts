import type { Attachment } from 'fhir/r4.js';
import { type Group, runsOf } from '../../hl7v2/groups.ts';
import type { Segment } from '../../hl7v2/segment.ts';
import type { Context } from '../context.ts';
import { ABSENT_FOR_ERROR } from '../datatypes/absent.ts';
import { dataOf, toAttachment, toPointer, toTextAttachment } from '../datatypes/attachment.ts';
import { codeKey } from '../datatypes/coded.ts';
import { joined, list } from '../lists.ts';

const TEXT_TYPES = new Set(['TX', 'FT', 'ST', '']);
/** `%PDF` in Base64. */
export const PDF_START = 'JVBER';

export interface DocumentBody {
  readonly attachments: Attachment[] | undefined;
  /** Whether OBX-11 deletes the document's content. */
  readonly isDeleted: boolean;
  /** The OBX groups that are findings and not the document itself. */
  readonly findings: Segment[];
}

/** The lines in order, blank ones too. Where the document has several sections, each gets its OBX-3 as a heading. */
const toText = (lines: readonly Group[]): Attachment | undefined => {
  const headings = lines.map(({ head }) => head.field(3)?.get(2));
  const hasSections = new Set(headings).size > 1;
  const text = lines
    .flatMap(({ head, rest }, index) => {
      const heading = hasSections && headings[index] !== headings[index - 1] ? headings[index] : undefined;
      return [
        ...(heading ? [`${heading}:`] : []),
        head.text(5) ?? '',
        ...rest.flatMap((nte) => (nte.name === 'NTE' ? (nte.text(3) ?? '') : [])),
      ];
    })
    .join('\n')
    .trimEnd();
  return text ? toTextAttachment(text) : undefined;
};

/** The ED of a PDF's pieces. Each piece was either encoded alone, and may be padded, or cut from the whole's encoding. */
export const pdfField = (pieces: readonly string[], separator: string): string => {
  const sent = pieces.join('').replace(/\s/g, '');
  const parts = sent.split(/=+/);
  // What is not Base64 is left as it is, and so is found to be faulty when the attachment is read.
  const isSound = parts.every((part) => part.length % 4 !== 1 && !/[^A-Za-z0-9+/]/.test(part));
  const data = isSound ? Buffer.concat(parts.map((part) => Buffer.from(part, 'base64'))).toString('base64') : sent;
  return ['', 'application', 'pdf', 'Base64', data].join(separator);
};

/** Senders with a limit on a field's length cut a PDF into several OBX, of which only the first starts as a PDF does. */
export const joinPieces = (files: readonly Segment[]): Segment[] => {
  const wholes: { obx: Segment; kind: string; pieces: string[] | undefined }[] = [];
  for (const obx of files) {
    const ed = obx.field(5);
    const data = dataOf(ed) ?? '';
    const kind = [ed?.get(2), ed?.get(3), codeKey(obx.field(3))].join();
    const open = wholes.at(-1);
    if (open?.pieces && open.kind === kind && data && !data.startsWith(PDF_START)) open.pieces.push(data);
    else wholes.push({ obx, kind, pieces: data.startsWith(PDF_START) ? [data] : undefined });
  }
  for (const { obx, pieces } of wholes)
    if (pieces && pieces.length > 1) obx.set(5, pdfField(pieces, obx.message.delimiters.component));
  return wholes.map(({ obx }) => obx);
};

const isRetracted = (obx: Segment): boolean => /^[DW]$/i.test(obx.get(11) ?? '');
const isFile = (obx: Segment): boolean => /^(ED|RP)$/i.test(obx.get(2) ?? '');

const isPlainText = (obx: Segment): boolean =>
  !isFile(obx) ||
  /^text$/i.test(
    joined(
      '',
      obx.field(5)?.get(2),
      obx
        .field(5)
        ?.get(3)
        ?.replace(/^plain$/i, ''),
    ) ?? '',
  );

/** It calls itself a mail or a cover note. A recovery note or a coverage letter is none. */
export const isCoverNote = (obx: Segment): boolean =>
  /mail|courriel|(?<![a-z])cover(?!age)/i.test(obx.raw(3).slice(0, 200));

/** The document itself. Where nothing else is sent, a mail is the document, such as a consultation by email. */
const withoutCoverNotes = (content: readonly Segment[]): readonly Segment[] =>
  content.every(isCoverNote) ? content : content.filter((obx) => !isCoverNote(obx));

/**
 * A document is deleted where its content is retracted, but for cover notes. Plain text that follows a retracted file
 * under another code is one too, unless it is sent as the correction.
 */
const isDeleted = (content: readonly Segment[], isWhole: boolean): boolean => {
  const [first, ...rest] = withoutCoverNotes(content);
  if (!first || !isRetracted(first)) return false;
  if (!isFile(first) && !isWhole) {
    first.warn(11, 'the message holds only some lines of the text, so the document is not withdrawn');
    return false;
  }
  const code = codeKey(first.field(3));
  const isRemark = (obx: Segment) =>
    isFile(first) && codeKey(obx.field(3)) !== code && isPlainText(obx) && obx.get(11)?.toUpperCase() !== 'C';
  return rest.every((obx) => isRetracted(obx) || isRemark(obx));
};

const toFiles = (obx: Segment, context: Context): Attachment[] => {
  try {
    return obx.map(5, toAttachment) ?? [];
  } catch (error) {
    context.unreadable.tolerate(error);
    return [ABSENT_FOR_ERROR];
  }
};

/** What the OBX segments after a TXA hold. */
export const toDocumentBody = (segments: readonly Segment[], context: Context): DocumentBody => {
  const content: Group[] = [];
  const findings: Segment[] = [];
  for (const group of runsOf(segments, 'OBX', ['NTE', 'PRT'])) {
    const { head: obx, rest } = group;
    if (TEXT_TYPES.has(obx.get(2)?.toUpperCase() ?? '') || isFile(obx)) content.push(group);
    else findings.push(obx, ...rest);
  }
  for (const { head: obx } of content) obx.skip(1, 3, 4, 5);
  const isWhole = !(Number(segments.find(({ name }) => name === 'OBX')?.get(1)) > 1);
  if (
    isDeleted(
      content.map(({ head }) => head),
      isWhole,
    )
  )
    return { attachments: undefined, isDeleted: true, findings };
  const standing = content.filter(({ head }) => !isRetracted(head));
  const ofType = (type: string) => standing.flatMap(({ head }) => (head.get(2)?.toUpperCase() === type ? head : []));
  const files = new Map(joinPieces(ofType('ED')).map((obx) => [obx, toFiles(obx, context)]));
  const attachments = list(
    toText(standing.filter(({ head }) => !isFile(head))),
    [...files.values()].flat(),
    ofType('RP').flatMap((obx) => obx.map(5, toPointer) ?? []),
  );
  // A cover note or a finding beside the document cannot make up for it.
  const parts = withoutCoverNotes(
    standing.map(({ head }) => head).filter((obx) => files.has(obx) || obx.get(2)?.toUpperCase() !== 'ED'),
  );
  if (parts.some((obx) => obx.raw(5) && !files.get(obx)?.includes(ABSENT_FOR_ERROR)))
    context.unreadable.noteWholeResult();
  else if (attachments?.includes(ABSENT_FOR_ERROR)) context.unreadable.refuseIfNothingIsLeft();
  return { attachments, isDeleted: false, findings };
};

// Some laboratories send the printed report as a PDF in Base64, in a segment of their own: `ZEF|1|JVBER…`.
import { Segment } from '../../hl7v2/segment.ts';
import { PDF_START, pdfField } from './document-content.ts';

/** OBR-25 as OBX-11, since the PDF is as final as its report. */
const statusFrom = (obr: Segment | undefined): string => {
  const status = obr?.get(25)?.toUpperCase() ?? '';
  return /^[AMR]$/.test(status) ? 'P' : /^[CDFPWX]$/.test(status) ? status : '';
};

/** The data is in ZEF-2, alone or as the last component of an ED, or in ZEF-1 where the pieces have no number. */
const dataIn = (zef: Segment): string => {
  const raw = zef.raw(2) || zef.raw(1);
  return /^\d{1,4}$/.test(raw) && !zef.raw(2) ? '' : raw.slice(raw.lastIndexOf(zef.message.delimiters.component) + 1);
};

const isEmptyFile = (segment: Segment | undefined): segment is Segment =>
  segment?.name === 'OBX' &&
  segment.raw(2) === 'ED' &&
  !segment.raw(5).includes(PDF_START) &&
  segment.raw(5).length < 64;

/**
 * One patient's segments, with each PDF of a run of ZEFs as an OBX. It fills an empty ED that stands right before it.
 * Under an ORC that has no OBR it belongs to no report, and so goes before the first order, to the patient.
 */
export const withPdfsAsResults = (segments: readonly Segment[]): readonly Segment[] => {
  if (!segments.some(({ name }) => name === 'ZEF')) return segments;
  const [ofPatient, rest]: [Segment[], Segment[]] = [[], []];
  let head: Segment | undefined;
  let obr: Segment | undefined;
  for (const [index, segment] of segments.entries()) {
    if (segment.name === 'ORC' || segment.name === 'OBR') head = segment;
    if (segment.name === 'OBR') obr = segment;
    if (segment.name !== 'ZEF' || !dataIn(segment).startsWith(PDF_START)) {
      rest.push(segment);
      continue;
    }
    const pieces: string[] = [];
    for (let next: Segment | undefined = segment; next?.name === 'ZEF'; next = segments[index + pieces.length]) {
      if (pieces.length && dataIn(next).startsWith(PDF_START)) break;
      next.skip(1, 2);
      pieces.push(dataIn(next));
    }
    const { message } = segment;
    const { component, field } = message.delimiters;
    const previous = rest.at(-1);
    const obx = isEmptyFile(previous) ? previous : new Segment(['OBX', '', 'ED'].join(field), message, segment);
    obx.set(5, pdfField(pieces, component));
    if (obx === previous) continue;
    obx.set(3, ['PDF', 'Printed report', 'L'].join(component));
    obx.set(11, statusFrom(obr));
    if (head && !obr) obx.set(4, head.get(3) ?? head.get(2) ?? '');
    (head && !obr ? ofPatient : rest).push(obx);
  }
  const firstOrder = rest.findIndex(({ name }) => name === 'ORC');
  return ofPatient.length ? [...rest.slice(0, firstOrder), ...ofPatient, ...rest.slice(firstOrder)] : rest;
};

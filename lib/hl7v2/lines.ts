import { PermanentError } from '../core/errors.ts';
import { endsInText, joinAdditions } from './additions.ts';
import { MAX_LINES, MAX_SEGMENTS, tooLarge } from './limits.ts';
import type { Message } from './message.ts';
import { hasSegmentName, STANDARD_SEGMENTS, segmentNameOf } from './segment-names.ts';

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters that a FHIR string cannot hold
export const CONTROL_CHARACTERS = /[\0-\x08\x0B\x0C\x0E-\x1F]/g;

const withoutControlCharacters = (text: string, message: Message): string => {
  if (text.search(CONTROL_CHARACTERS) < 0) return text;
  message.warn('MSH', 'the message holds control characters, which are read as spaces');
  return text.replace(CONTROL_CHARACTERS, ' ');
};

/** Any other name may be the start of a wrapped line, such as a patient's name, and must not be quoted. */
const lastStandardName = (segments: readonly string[]): string =>
  segments.findLast((segment) => STANDARD_SEGMENTS.has(segmentNameOf(segment)))?.slice(0, 3) ?? 'MSH';

const notASegment = (segments: readonly string[]): PermanentError => {
  const position = lastStandardName(segments);
  const cause = `the line after segment ${segments.length} is not a segment: look for a wrapped line or stray text`;
  return new PermanentError('HL7_BAD_SEGMENT', `${position}: ${cause}`, { position });
};

/** The fields whose numbers say whose a message is, and what it is about. */
const NUMBER_FIELDS = new Set('PID-2 PID-3 PID-18 MRG-1 MRG-3 MRG-5 PV1-19 ORC-2 ORC-3 OBR-2 OBR-3 TXA-12'.split(' '));

/** The rest of a wrapped number, such as `A45`, can pass for a segment, and the number's start is someone else's. */
const endsInNumber = (line: string, separator: string): boolean =>
  !line.endsWith(separator) && NUMBER_FIELDS.has(`${line.slice(0, 3)}-${line.split(separator, 21).length - 1}`);

const severalMessages = (where: string): PermanentError =>
  new PermanentError('HL7_SEVERAL_MESSAGES', `MSH: another message begins ${where}`, { position: 'MSH' });

/**
 * Any line end closes a segment where a segment follows it. Elsewhere it is data: always where CR ends the segments and
 * it is a lone LF, and otherwise only inside a note or a result's text, since a wrapped line could split an identifier.
 */
export const splitSegments = (source: string, message: Message): string[] => {
  const text = withoutControlCharacters(source, message);
  const separator = message.delimiters.field;
  if (text.includes('MSH|^~\\&', 1))
    throw severalMessages('inside this one: put a line end between them, and send each alone');
  const segments: string[] = [];
  /** What ADDs append to a segment, by its index. */
  const continued = new Map<number, string[]>();
  let cr = text.indexOf('\r');
  let lf = text.indexOf('\n');
  const endsWithCr = cr >= 0 && (lf < 0 || cr < lf);
  /** The last line that was not blank, where it ended, and whether the segment so far ends in a text field. */
  let previous = '';
  let previousEnd = 0;
  let inText = false;
  let hasStranger = false;
  let lines = 0;
  for (let start = 0, end = 0; start < text.length; start = end + 1) {
    if (cr >= 0 && cr < start) cr = text.indexOf('\r', start);
    if (lf >= 0 && lf < start) lf = text.indexOf('\n', start);
    end = Math.min(cr < 0 ? text.length : cr, lf < 0 ? text.length : lf);
    let line = text.slice(start, end).trimStart();
    if (!line) continue;
    if (++lines > MAX_LINES) throw tooLarge(`${MAX_LINES} lines`);
    let name = line.length === 3 || line[3] === separator ? segmentNameOf(line) : '';
    if (!hasSegmentName(name) || line.length === 3) {
      inText = previous ? endsInText(previous, separator) : inText;
      const lineEnds = text.slice(previousEnd, start);
      const isData = inText || (endsWithCr && !lineEnds.includes('\r'));
      name = name.toUpperCase();
      if (isData && (line.length === 3 || !hasSegmentName(name))) {
        const pieces = continued.get(segments.length - 1) ?? segments;
        pieces[pieces.length - 1] += lineEnds.replace(/\r\n?/g, '\n') + text.slice(start, end);
        inText &&= !line.includes(separator);
        previous = '';
        previousEnd = end;
        continue;
      }
      if (!/^[A-Z][A-Z0-9]{2}$/.test(name)) throw notASegment(segments);
      if (!hasStranger && !hasSegmentName(name)) {
        hasStranger = true;
        message.warn(lastStandardName(segments), 'a later line is no standard or Z segment: it may be a wrapped line');
      }
      line = name + line.slice(3);
    }
    if (!STANDARD_SEGMENTS.has(name) && !/^Z[A-Z]/.test(name) && endsInNumber(previous, separator))
      throw notASegment(segments);
    if (name === 'MSH' && segments.length) throw severalMessages('after this one: send each alone');
    if (name === 'ADD') {
      const additions = continued.get(segments.length - 1) ?? [];
      continued.set(segments.length - 1, additions);
      additions.push(line.slice(4));
    } else if (name !== 'BTS' && name !== 'FTS') segments.push(line);
    if (segments.length > MAX_SEGMENTS) throw tooLarge(`${MAX_SEGMENTS} segments`);
    previous = line;
    previousEnd = end;
  }
  for (const [index, additions] of continued)
    segments[index] = joinAdditions(segments[index] ?? '', additions, message);
  return segments;
};

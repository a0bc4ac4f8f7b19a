import { decode } from './charsets.ts';
import type { Delimiters } from './delimiters.ts';
import { CONTROL_CHARACTERS } from './lines.ts';
import type { Segment } from './segment.ts';

const DELIMITER_ESCAPES: ReadonlyMap<string, keyof Delimiters> = new Map([
  ['F', 'field'],
  ['S', 'component'],
  ['T', 'subcomponent'],
  ['R', 'repetition'],
  ['E', 'escape'],
  ['P', 'truncation'],
]);
const HEX = /^X(?:[0-9a-f]{2})+$/i;
const FORMATTING = /^\.(br|sp|sk|ce|in|ti|fi|nf) ?([+-]?\d{1,3})?$/i;
const CHARSET_SWITCH = /^(C[0-9A-F]{4}|M[0-9A-F]{4}([0-9A-F]{2})?)$/;
/** Highlighting on and off, and the switches to ASCII and Latin-1. */
const WITHOUT_TEXT = new Set(['H', 'N', 'C2842', 'C2D41']);
const MAX_SKIP = 20;
/** A string that is added to millions of times takes far more memory than its text, so pieces are joined in runs. */
const PIECES_A_RUN = 4096;

const meaningOf = (sequence: string, delimiters: Delimiters): string | undefined => {
  const delimiter = DELIMITER_ESCAPES.get(sequence);
  if (delimiter) return delimiters[delimiter] === '\0' ? undefined : delimiters[delimiter];
  if (WITHOUT_TEXT.has(sequence)) return '';
  const [, command, count = '1'] = FORMATTING.exec(sequence.toLowerCase()) ?? [];
  if (!command) return undefined;
  const times = Math.min(Math.max(Number(count), 1), MAX_SKIP);
  if (command === 'sk') return ' '.repeat(times);
  return command === 'br' || command === 'sp' || command === 'ce' ? '\n'.repeat(times) : '';
};

const decodeHex = (digits: string, segment: Segment, field: number): string => {
  const { charset } = segment.message;
  const text = decode(Buffer.from(digits, 'hex'), charset.startsWith('utf-16') ? 'utf-8' : charset);
  if (text === undefined)
    throw segment.fault(field, 'HL7_BAD_CHARSET', `a \\X escape is not ${charset} text: set the feed's charset`);
  return text.replace(CONTROL_CHARACTERS, '').replace(/\r\n?/g, '\n');
};

/** Decodes in one pass, so that what an escape gives is never read as another escape. */
export const decodeEscapes = (raw: string, segment: Segment, field: number): string => {
  const { delimiters } = segment.message;
  const mark = delimiters.escape;
  let text = '';
  const pieces: string[] = [];
  let done = 0;
  // Adjacent hex escapes are decoded together, since a character or a CRLF may be spread over them.
  let hex = '';
  for (let start = raw.indexOf(mark); start >= 0; start = raw.indexOf(mark, done)) {
    const end = raw.indexOf(mark, start + 1);
    const sequence = end < 0 ? '' : raw.slice(start + 1, end);
    const isHex = HEX.test(sequence);
    if (hex && (start > done || !isHex)) {
      pieces.push(decodeHex(hex, segment, field));
      hex = '';
    }
    const meaning = isHex ? '' : meaningOf(sequence, delimiters);
    if (isHex) hex += sequence.slice(1);
    if (meaning === undefined && CHARSET_SWITCH.test(sequence))
      throw segment.fault(field, 'HL7_BAD_CHARSET', 'an escape switches to a character set that MSH-18 does not name');
    if (meaning === undefined) segment.warn(field, 'an escape is unknown or never closes, and is kept as sent');
    if (pieces.push(raw.slice(done, start), meaning ?? mark) >= PIECES_A_RUN) text += pieces.splice(0).join('');
    done = (meaning === undefined ? start : end) + 1;
  }
  return text + pieces.join('') + (hex && decodeHex(hex, segment, field)) + raw.slice(done);
};

// The standard uses ADD to go on with a segment that was cut for its length, so the pieces join with nothing between them.
// Some senders use one ADD for each line of a text instead, and "above 6" and "2 hours" must not become "above 62 hours".
import type { Message } from './message.ts';
import { hasSegmentName } from './segment-names.ts';

/** The field of each segment in which senders break lines. */
const TEXT_FIELDS: Readonly<Record<string, number>> = { NTE: 3, OBX: 5 };

/** No sender limits its segments to fewer characters than this. */
const SHORTEST_LIMIT = 60;
/** No line of a text is this long. */
const LONGEST_LINE = 200;
/** The first piece and the others may differ by this much, since `ADD|` may count towards the limit or not. */
const SLACK = 4;

export const endsInText = (segment: string, separator: string): boolean =>
  segment.split(separator, 7).length - 1 === TEXT_FIELDS[segment.slice(0, 3)];

/** Whether the segment is a note or a text result. A number is none, though it be typed as a string. */
const holdsProse = ([name, , type = '', , , value = '']: readonly string[]): boolean =>
  name === 'NTE' ||
  (name === 'OBX' && /^(TX|FT|ST|)$/i.test(type) && (/^(TX|FT)$/i.test(type) || !/^[\d.,<>=+-]+$/.test(value)));

/** Whether the segment ends in OBX-11 to OBX-14 or in NTE-4, whose codes and times do not go on with words. */
const isComplete = (fields: readonly string[]): boolean => {
  const [first, last] = fields[0] === 'NTE' ? [4, 4] : [11, 14];
  return fields.length <= last + 1 && /^\w+$/.test(fields[first] ?? '');
};

/** A sender that cuts makes each piece but the last equally long: the segment, or else its text. One cut alone shows no pattern. */
const areCutForLength = (segment: string, additions: readonly string[], separator: string): boolean | undefined => {
  const firstLengths = [segment.length, segment.length - segment.lastIndexOf(separator) - 1];
  if (additions.length === 1) return segment.length >= LONGEST_LINE || undefined;
  const [{ length } = ''] = additions;
  const isEven = additions.every(
    (each, index) => each.length === length || (index === additions.length - 1 && each.length < length),
  );
  return isEven && length >= SHORTEST_LIMIT && firstLengths.some((first) => Math.abs(first - length) <= SLACK);
};

const seamOf = (before: string, after: string): string => `${before.slice(-2)}\n${after.slice(0, 2)}`;

/** "6" and "2" would become 62, and "6." and "2" would become 6.2. */
const TWO_NUMBERS = /\d[.,]?\n\d|\d\n[.,-]\d/;
/** A word or a sentence meets a word that starts with a capital. */
const NEW_SENTENCE = /[\p{Ll}.:;!?]\n\p{Lu}\p{L}/u;

const OWN_LINE = 'an ADD seems to hold a line of its own, and not the rest of one, and is read so';

/** A segment with the text of the ADDs that follow it. */
export const joinAdditions = (segment: string, additions: readonly string[], message: Message): string => {
  const { field: separator } = message.delimiters;
  const name = segment.slice(0, 3);
  const warn = (text: string) => message.warn(hasSegmentName(name) ? name : 'ADD', text);
  const fields = segment.split(separator, 16);
  const isProse = holdsProse(fields);
  const added = additions.join('\n');
  // A sender of lines may finish the segment first. Its ADDs then go on with the text, and not with the last field.
  if (isProse && isComplete(fields) && !added.includes(separator) && /\p{L}|\d \d/u.test(added)) {
    warn(OWN_LINE);
    return fields.map((field, index) => (index === TEXT_FIELDS[name] ? `${field}\n${added}` : field)).join(separator);
  }
  const areCut = areCutForLength(segment, additions, separator);
  const isFile = fields[2] === 'ED';
  let isInProse = isProse && endsInText(segment, separator);
  let before = segment;
  let whole = segment;
  for (const addition of additions) {
    const startsField = before.endsWith(separator) || addition.startsWith(separator);
    const seam = seamOf(before, addition);
    const looksLikeLine = TWO_NUMBERS.test(seam) || NEW_SENTENCE.test(seam);
    const isNewLine = isInProse && !startsField && (areCut === undefined ? looksLikeLine : !areCut);
    if (isNewLine) warn(OWN_LINE);
    else if (TWO_NUMBERS.test(seam) && !isFile)
      warn('an ADD begins with a digit after a digit, and the two are read as one number');
    whole += isNewLine ? `\n${addition}` : addition;
    isInProse &&= !addition.includes(separator);
    before = addition || before;
  }
  return whole;
};

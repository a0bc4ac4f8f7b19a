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

const endsInProse = (segment: string, separator: string): boolean =>
  endsInText(segment, separator) &&
  (segment.startsWith('NTE') || /^(TX|FT|ST|)$/i.test(segment.split(separator, 3)[2] ?? ''));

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

/** Whether the pieces look like two lines: a number meets a number, or a word or a sentence meets a capital. */
const looksLikeLineBreak = (before: string, after: string): boolean =>
  /\d\n\d|[\p{Ll}.:;!?]\n\p{Lu}\p{Ll}/u.test(`${before.slice(-1)}\n${after.slice(0, 2)}`);

/** A segment with the text of the ADDs that follow it. */
export const joinAdditions = (segment: string, additions: readonly string[], message: Message): string => {
  const { field: separator } = message.delimiters;
  const name = segment.slice(0, 3);
  const warn = (text: string) => message.warn(hasSegmentName(name) ? name : 'ADD', text);
  const areCut = areCutForLength(segment, additions, separator);
  let isInProse = endsInProse(segment, separator);
  let before = segment;
  let whole = segment;
  for (const addition of additions) {
    const startsField = before.endsWith(separator) || addition.startsWith(separator);
    const isNewLine =
      isInProse && !startsField && (areCut === undefined ? looksLikeLineBreak(before, addition) : !areCut);
    if (isNewLine) warn('an ADD seems to hold a line of its own, and not the rest of one, and is read so');
    else if (/\d$/.test(before.slice(-1)) && /^\d/.test(addition) && !segment.includes(`${separator}ED${separator}`))
      warn('an ADD begins with a digit after a digit, and the two are read as one number');
    whole += isNewLine ? `\n${addition}` : addition;
    isInProse &&= !addition.includes(separator);
    before = addition;
  }
  return whole;
};

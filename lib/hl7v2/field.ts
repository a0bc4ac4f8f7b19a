import type { PermanentError } from '../core/errors.ts';
import type { Delimiters } from './delimiters.ts';
import { decodeEscapes } from './escapes.ts';
import type { PartsRead } from './part-reads.ts';
import type { Segment } from './segment.ts';

/** What a sender writes to say "delete this". It is never a value. */
export const NULL = '""';

const isAlphanumeric = (code: number): boolean =>
  (code >= 0x30 && code <= 0x39) || ((code | 0x20) >= 0x61 && (code | 0x20) <= 0x7a);

/** Senders pad a value with spaces and with empty parts. */
const withoutPadding = (raw: string, { component, subcomponent }: Delimiters): string => {
  let end = raw.length;
  while (end > 0 && (raw[end - 1] === subcomponent || raw[end - 1] === component)) end--;
  return raw.slice(0, end).trim();
};

/** Decodes a value that has no parts. */
export const toValue = (raw: string, segment: Segment, field: number): string | undefined => {
  const { delimiters, hasEscapes } = segment.message;
  const isBare = isAlphanumeric(raw.charCodeAt(0)) && isAlphanumeric(raw.charCodeAt(raw.length - 1));
  const bare = isBare ? raw : withoutPadding(raw, delimiters);
  if (!isBare && (bare === '' || bare === NULL)) return undefined;
  return hasEscapes && bare.includes(delimiters.escape)
    ? decodeEscapes(bare, segment, field).trim() || undefined
    : bare;
};

/**
 * One repetition of a field, or one component of it. Its parts are numbered from 1, as HL7 numbers them.
 *
 * @example
 * const identifier = pid.field(3); // 12345^^^MERCY&1.2.3&ISO^MR
 * identifier?.get(5); // 'MR'
 * identifier?.part(4)?.get(2); // '1.2.3'
 */
export class Field {
  /** As sent, with delimiters and escapes. */
  readonly raw: string;
  readonly segment: Segment;
  /** The field's number in its segment. */
  readonly number: number;
  readonly #separator: string;
  #parts: string[] | undefined = undefined;
  /** Set only for the report of unmapped components. */
  readonly #read: PartsRead | undefined;

  constructor(raw: string, segment: Segment, number: number, separator: string) {
    this.raw = raw;
    this.segment = segment;
    this.number = number;
    this.#separator = separator;
    this.#read = segment.message.partReads?.of(raw, separator);
  }

  /** How many parts were sent, empty ones included. */
  get size(): number {
    return this.#split().length;
  }

  /** A part's text, decoded and trimmed. Undefined where it is empty or `""`. */
  get(index = 1): string | undefined {
    this.#read?.set(index, 'whole');
    const parts = this.#split();
    const raw = index > parts.length ? '' : parts[index - 1];
    return raw ? toValue(raw, this.segment, this.number) : undefined;
  }

  /** A component that has subcomponents of its own, such as the assigning authority of an identifier. */
  part(index: number): Field | undefined {
    const parts = this.#split();
    const raw = index > parts.length ? '' : parts[index - 1];
    if (!raw || raw === NULL) return undefined;
    if (this.#read?.has(index) === false) this.#read.set(index, 'opened');
    return new Field(raw, this.segment, this.number, this.segment.message.delimiters.subcomponent);
  }

  /** A part and all after it as one text, for a last part in which senders leave bare delimiters. */
  rest(index: number): string | undefined {
    this.#skipFrom(index);
    const raw = this.#split()
      .slice(index - 1)
      .join(this.#separator);
    return raw ? toValue(raw, this.segment, this.number) : undefined;
  }

  /** All of it as one text, for types without parts: a bare delimiter in a sentence stays in the sentence. */
  text(): string | undefined {
    this.#skipFrom(1);
    return toValue(this.raw, this.segment, this.number);
  }

  /** Counts a part as mapped that says nothing beyond what was mapped, such as the name of a code's table. */
  skip(index: number): void {
    this.#read?.set(index, 'whole');
  }

  /** Notes a lesser fault, and gives `undefined` to stand for the value that was left out. Never quote the value. */
  warn(text: string): undefined {
    return this.segment.warn(this.number, text);
  }

  /** The error to throw for a fault that refuses the message. Never quote the value. */
  fault(code: string, text: string): PermanentError {
    return this.segment.fault(this.number, code, text);
  }

  #skipFrom(first: number): void {
    if (this.#read) for (let index = first; index <= this.size; index++) this.skip(index);
  }

  #split(): string[] {
    this.#parts ??= split(this.raw, this.#separator);
    return this.#parts;
  }
}

/** More than any segment has fields or any type has components. The rest stays in the last part. */
const MAX_PARTS = 1000;

/** On short texts this is faster than `String.prototype.split`, which leaves compiled code on every call. */
export const split = (text: string, separator: string, limit = MAX_PARTS): string[] => {
  let end = text.indexOf(separator);
  if (end < 0) return [text];
  const parts: string[] = [];
  let start = 0;
  for (; end >= 0 && parts.length < limit; end = text.indexOf(separator, start)) {
    parts.push(text.slice(start, end));
    start = end + 1;
  }
  parts.push(text.slice(start));
  return parts;
};

import { PermanentError } from '../core/errors.ts';
import { decodeEscapes } from './escapes.ts';
import { Field, NULL, split, toValue } from './field.ts';
import { MAX_REPETITIONS } from './limits.ts';
import type { Message } from './message.ts';
import { isPopulated } from './part-reads.ts';
import { hasSegmentName, segmentNameOf } from './segment-names.ts';

const NONE: readonly Field[] = [];
const FIRST_REPETITION = 1;
const EACH_REPETITION = 2;
/** As one text, in which no component is left over. */
const WHOLE_FIELD = 3;
/** A shorter field costs little however often it is read. */
const LONG_FIELD = 256;
/** About what a copy takes beside its text. */
const COPY_OVERHEAD = 50;

const holdsOnly = (raw: string, signs: string): boolean => raw[Symbol.iterator]().every((sign) => signs.includes(sign));

/**
 * One line of a message. Fields are numbered as HL7 numbers them, and split only when one is first read.
 *
 * @example
 * pid.get(5); // The family name.
 * pid.repeats(3).map((identifier) => identifier.get(1));
 * pid.set(8, 'F');
 */
export class Segment {
  readonly name: string;
  readonly message: Message;
  readonly #line: string;
  readonly #source: Segment | undefined;
  #fields: string[] | undefined = undefined;
  /** How much of each field has been read. Kept only for the report of unmapped fields. */
  #reads: number[] | undefined = undefined;

  /** `source` is the segment that this one is made from. Its position is the one that faults then name. */
  constructor(line: string, message: Message, source?: Segment) {
    this.#source = source;
    this.name = segmentNameOf(line);
    this.message = message;
    this.#line = line;
  }

  /** The number of the last field that was sent. */
  get size(): number {
    return (this.#fields ?? this.#split()).length - 1;
  }

  /** A field as sent, with delimiters and escapes. Looking at it this way does not count as mapping it. */
  raw(number: number): string {
    const fields = this.#fields ?? this.#split();
    return number < fields.length ? (fields[number] as string) : '';
  }

  /** Replaces a field. `raw` is written as in a message, with its delimiters and escapes. */
  set(number: number, raw: string): void {
    const fields = this.#fields ?? this.#split();
    while (fields.length < number) fields.push('');
    fields[number] = raw;
    this.message.hasEscapes = true;
  }

  /** Whether the sender cleared the field with `""`. */
  isNull(number: number): boolean {
    const raw = this.raw(number);
    if (!raw.startsWith(NULL)) return false;
    const { component, repetition, subcomponent } = this.message.delimiters;
    return holdsOnly(raw, `${component}${repetition}${subcomponent}"`);
  }

  /** The first component of the first repetition, decoded and trimmed. Undefined where it is empty or `""`. */
  get(number: number): string | undefined {
    const raw = this.#first(number);
    if (!raw) return undefined;
    this.message.partReads?.of(raw, this.message.delimiters.component).set(1, 'whole');
    const end = raw.indexOf(this.message.delimiters.component);
    return toValue(end < 0 ? raw : raw.slice(0, end), this, number);
  }

  /** The first repetition. */
  field(number: number): Field | undefined {
    const raw = this.#first(number);
    return raw && raw !== NULL ? new Field(raw, this, number, this.message.delimiters.component) : undefined;
  }

  /** The repetitions that are neither empty nor `""`. */
  repeats(number: number): readonly Field[] {
    const whole = this.#read(number, EACH_REPETITION);
    if (!whole) return NONE;
    const repetitions = this.#repetitions(whole);
    this.message.countItems(repetitions.length - 1, this, number);
    const fields: Field[] = [];
    for (const raw of repetitions)
      if (raw && raw !== NULL) fields.push(new Field(raw, this, number, this.message.delimiters.component));
    return fields;
  }

  /** Converts each repetition. Undefined where none gives anything, since FHIR has no empty lists. */
  map<Result>(number: number, convert: (field: Field) => Result | undefined): Result[] | undefined;
  map<Result, Argument>(
    number: number,
    convert: (field: Field, argument: Argument) => Result | undefined,
    argument: Argument,
  ): Result[] | undefined;
  map<Result>(number: number, convert: (field: Field, argument: unknown) => Result | undefined, argument?: unknown) {
    const whole = this.#read(number, EACH_REPETITION);
    if (!whole || whole === NULL) return undefined;
    const { component, repetition } = this.message.delimiters;
    if (!whole.includes(repetition)) {
      const only = convert(new Field(whole, this, number, component), argument);
      return only === undefined ? undefined : [only];
    }
    let results: Result[] | undefined;
    for (const field of this.repeats(number)) {
      const result = convert(field, argument);
      if (result === undefined) continue;
      if (results) results.push(result);
      else results = [result];
    }
    return results;
  }

  /** A text field (ST, TX, FT) whole, with its indentation. Each repetition is a line. Undefined where it is blank. */
  text(number: number, joiner = '\n'): string | undefined {
    const whole = this.#read(number, WHOLE_FIELD);
    if (!whole || whole === NULL) return undefined;
    const { component, subcomponent, repetition } = this.message.delimiters;
    if (whole.includes(component) || whole.includes(subcomponent))
      this.warn(number, 'a delimiter in a text is not escaped, and is kept as text');
    if (!this.message.hasEscapes && !whole.includes(repetition)) return whole.trimEnd() || undefined;
    const lines = this.#repetitions(whole).map((line) => (line === NULL ? '' : decodeEscapes(line, this, number)));
    return lines.join(joiner).trimEnd() || undefined;
  }

  /** Counts fields as mapped that say nothing beyond what was mapped, such as a set id. */
  skip(...numbers: number[]): void {
    if (this.message.tracksReads) for (const number of numbers) this.#read(number, WHOLE_FIELD);
  }

  /** Counts against the message's limit fields that are read once and then written this many times. */
  countCopies(times: number, ...numbers: number[]): void {
    let characters = COPY_OVERHEAD;
    for (const number of numbers) characters += this.raw(number).length;
    this.message.countCopied(times * characters);
  }

  /** The positions that hold something that nobody read. `~` marks a field of which only the first repetition was. */
  unread(): string[] {
    const { delimiters } = this.message;
    const hasValue = (raw: string) => isPopulated(raw, delimiters);
    return (this.#fields ?? this.#split()).flatMap((raw, number) => {
      const read = this.#reads?.[number] ?? 0;
      if (number === 0 || read > FIRST_REPETITION || !hasValue(raw)) return [];
      if (!read) return `${this.#shownName}-${number}`;
      return split(raw, delimiters.repetition).slice(1).some(hasValue) ? `${this.#shownName}-${number}~` : [];
    });
  }

  /** The same inside the fields that were read, such as `PID-11.8` or `PID-3.4.3`. */
  unreadComponents(): string[] {
    const { delimiters, partReads } = this.message;
    return (this.#reads ?? []).flatMap((read, number) => {
      if (!partReads || read === WHOLE_FIELD) return [];
      const repetitions = this.raw(number).split(delimiters.repetition, read === FIRST_REPETITION ? 1 : undefined);
      const parts = new Set(repetitions.flatMap((raw) => partReads.unreadIn(raw)));
      return [...parts].map((part) => `${this.#shownName}-${number}.${part}`);
    });
  }

  /** `PID-3`, or `OBX-5 (OBX 2)` for a segment that is not the first of its name. Field 0 is the segment itself. */
  position(number: number): string {
    if (this.#source) return this.#source.position(0);
    const occurrence = this.message.occurrenceOf(this);
    return `${this.#shownName}${number ? `-${number}` : ''}${occurrence > 1 ? ` (${this.#shownName} ${occurrence})` : ''}`;
  }

  /** Notes a lesser fault, and gives `undefined` to stand for the value that was left out. Never quote the value. */
  warn(number: number, text: string): undefined {
    return this.message.warn(this.position(number), text);
  }

  /** The error to throw for a fault that refuses the message. Never quote the value. */
  fault(number: number, code: string, text: string): PermanentError {
    const position = this.position(number);
    return new PermanentError(code, `${position}: ${text}`, { position });
  }

  /** A name that is neither standard nor a Z segment's may be a patient's, at the start of a wrapped line. */
  get #shownName(): string {
    return hasSegmentName(this.name) ? this.name : '???';
  }

  #split(): string[] {
    const { field } = this.message.delimiters;
    this.#fields = split(this.#line, field);
    // MSH-1 is the separator itself.
    if (this.name === 'MSH') this.#fields.splice(1, 0, field);
    return this.#fields;
  }

  #read(number: number, extent: number): string {
    if (this.message.tracksReads) {
      this.#reads ??= [];
      this.#reads[number] = Math.max(extent, this.#reads[number] ?? 0);
    }
    const raw = this.raw(number);
    if (raw.length > LONG_FIELD) this.message.countCopied(raw.length);
    return raw;
  }

  #first(number: number): string {
    const raw = this.#read(number, FIRST_REPETITION);
    const end = raw ? raw.indexOf(this.message.delimiters.repetition) : -1;
    return end < 0 ? raw : raw.slice(0, end);
  }

  #repetitions(whole: string): string[] {
    const repetitions = split(whole, this.message.delimiters.repetition, MAX_REPETITIONS + 1);
    if (repetitions.length > 1) this.message.countRepetitions(repetitions.length - 1);
    return repetitions;
  }
}

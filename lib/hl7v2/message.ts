import { type Delimiters, readDelimiters } from './delimiters.ts';
import { MAX_COPIED, MAX_ITEMS, MAX_REPETITIONS, tooLarge } from './limits.ts';
import { splitSegments } from './lines.ts';
import type { PartReads } from './part-reads.ts';
import { Segment } from './segment.ts';

/**
 * A fault that did not refuse the message, such as a bad phone number. It never quotes the data.
 *
 * @example
 * for (const { position, message } of converted.warnings) console.warn(`${position}: ${message}`);
 */
export interface Warning {
  readonly position: string;
  readonly message: string;
}

const MAX_WARNINGS = 100;

/**
 * A parsed HL7 v2 message, as a `repair` hook and the route format `hl7v2()` give it.
 *
 * @example
 * const sender = message.header.get(4);
 * for (const obx of message.all('OBX')) if (!obx.get(11)) obx.set(11, 'F');
 */
export class Message {
  readonly delimiters: Delimiters;
  /** The WHATWG name of the character set that the bytes were read in. */
  charset: string;
  /** MSH. */
  readonly header: Segment;
  /** In order, MSH first. A repair may add and remove segments. */
  segments: Segment[];
  /** The segments as they arrived, joined by CR: the same whatever the framing and line ends were. */
  readonly text: string;
  readonly warnings: Warning[] = [];
  /** Whether segments note which fields are read, for `Segment.unread`. */
  tracksReads = false;
  /** Set beside it to follow components too, for `Segment.unreadComponents`. */
  partReads: PartReads | undefined = undefined;
  /** Most messages have no escape, which spares a search in every value. */
  hasEscapes: boolean;
  #repetitions = 0;
  #items = 0;
  #copied = 0;
  #occurrences: Map<Segment, number> | undefined = undefined;

  /** `text` begins with MSH. */
  constructor(text: string, charset: string) {
    this.delimiters = readDelimiters(text);
    this.charset = charset;
    const lines = splitSegments(text, this);
    this.text = lines.map((line) => line.trimEnd()).join('\r');
    this.hasEscapes = text.includes(this.delimiters.escape, 7);
    this.segments = lines.map((line) => new Segment(line, this));
    this.header = this.segments[0] as Segment;
  }

  /** The first segment of that name. */
  find(name: string): Segment | undefined {
    return this.segments.find((segment) => segment.name === name);
  }

  /** The segments of that name, in order. */
  all(name: string): Segment[] {
    return this.segments.filter((segment) => segment.name === name);
  }

  /** Adds a segment, written as in a message, after another one or else at the end. */
  insert(line: string, after?: Segment): Segment {
    const segment = new Segment(line, this);
    this.segments.splice(after ? this.segments.indexOf(after) + 1 : this.segments.length, 0, segment);
    this.hasEscapes = true;
    this.#occurrences = undefined;
    return segment;
  }

  warn(position: string, message: string): undefined {
    const { warnings } = this;
    if (warnings.length > MAX_WARNINGS) return;
    if (warnings.some((known) => known.position === position && known.message === message)) return;
    warnings.push({ position, message: warnings.length < MAX_WARNINGS ? message : 'further warnings are left out' });
  }

  /** 1 for the first segment of its name. */
  occurrenceOf(segment: Segment): number {
    if (!this.#occurrences) {
      const counts = new Map<string, number>();
      this.#occurrences = new Map();
      for (const each of this.segments) {
        const count = (counts.get(each.name) ?? 0) + 1;
        counts.set(each.name, count);
        this.#occurrences.set(each, count);
      }
    }
    return this.#occurrences.get(segment) ?? 1;
  }

  countCopied(characters: number): void {
    this.#copied += characters;
    if (this.#copied > MAX_COPIED.characters + MAX_COPIED.perCharacter * this.text.length)
      throw tooLarge('text that its bundle may repeat');
  }

  countItems(count: number, segment: Segment, field: number): void {
    this.#items += count;
    if (this.#items > MAX_ITEMS)
      throw segment.fault(field, 'HL7_TOO_LARGE', tooLarge(`${MAX_ITEMS} repeated items`).message);
  }

  countRepetitions(count: number): void {
    this.#repetitions += count;
    if (this.#repetitions > MAX_REPETITIONS) throw tooLarge(`${MAX_REPETITIONS} repetitions`);
  }
}

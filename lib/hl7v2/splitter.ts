import { TextDecoder } from 'node:util';
import { PermanentError } from '../core/errors.ts';
import { wideCharsetOf } from './charsets.ts';
import { MAX_MESSAGE_BYTES, tooLarge } from './limits.ts';

/**
 * A message, or stray text that the parser will refuse. With `error`, `bytes` is only what could be kept of it.
 *
 * @example
 * const { bytes, error } = piece;
 * if (!error) converter.convert(bytes);
 */
export interface Piece {
  readonly bytes: Buffer;
  readonly error?: PermanentError;
}

const BOM = String.raw`\xEF\xBB\xBF`;
const SIGN = String.raw`[!-/:-@[-\x60{-~]`;
/** A note may have a line such as `FHS: 140`, so with any separator but the usual one the delimiters must follow. */
const ENVELOPE = String.raw`(?:MSH|[FB]HS)(?:\||${SIGN}{3})|[FB]TS(?:\||(?:${SIGN}\d{0,9})?[\r\n\x1C])`;
const BOUNDARY = new RegExp(
  String.raw`(?:\x0B(?:${BOM}|\r?\n|\r)?|[\r\n\0\x1C]|${BOM})[ \t]{0,16}(?=(${ENVELOPE}))|[\x0B\x1C]`,
  'g',
);
const NOT_BLANK = new RegExp(String.raw`[^ \t-\r\0\x1A${BOM}]`);
/** Longer than any boundary, so that one which a chunk cuts is found with the next chunk. */
const HELD_BACK = 40;
const KEPT_OF_OVERSIZE = 4096;
const FRAME_END = Buffer.of(0x1c, 0x0d);

/** A line end, padding, the next frame or the end of a DOS file. */
const AFTER_END = new Set([0x0d, 0x0a, 0x00, 0x0b, 0x1c, 0x1a]);

/** Before any other byte, the end byte of a frame lay inside a value. */
export const followsEnd = (byte: number): boolean => AFTER_END.has(byte);

export const strayEnd = (): PermanentError =>
  new PermanentError('HL7_OPEN_FRAME', 'the message holds the byte 1C, which ends an MLLP frame, so it is cut short');

const neverEnds = (): PermanentError =>
  new PermanentError('HL7_OPEN_FRAME', 'an MLLP frame begins but never ends, so the message may be cut short');

const endsInLine = (): PermanentError =>
  new PermanentError('HL7_OPEN_FRAME', 'another header begins inside a segment, so the message may be cut short');

/** Cuts a stream into messages: files of many, batch files and MLLP frames. It holds one message at a time. */
export class MessageSplitter {
  /** Starts with a line end, since a boundary is found by the one before it. */
  #held: Buffer = Buffer.from('\n');
  #parts: Buffer[] = [];
  #size = 0;
  /** The segment that began the current piece. */
  #opener: string | undefined = undefined;
  #isInFrame: boolean;
  #messagesInBatch = 0;

  /** `isInFrame` says that the input begins just after the start byte of an MLLP frame. */
  constructor(isInFrame = false) {
    this.#isInFrame = isInFrame;
  }

  /** The pieces that this chunk completes. An MLLP frame is complete with the byte after its 1C. */
  push(chunk: Uint8Array): Piece[] {
    return this.#scan(Buffer.concat([this.#held, chunk]), HELD_BACK);
  }

  end(): Piece[] {
    const isInLine = !/[\r\n]$/.test(this.#held.toString('latin1')) && /[FB]TS/.test(this.#held.toString('latin1'));
    const pieces = this.#scan(isInLine ? Buffer.concat([this.#held, Buffer.from('\r')]) : this.#held, 0);
    this.#close(pieces, this.#isInFrame ? neverEnds() : undefined);
    return pieces;
  }

  #scan(bytes: Buffer, heldBack: number): Piece[] {
    const pieces: Piece[] = [];
    const text = bytes.toString('latin1');
    const limit = Math.max(text.length - heldBack, text.slice(0, -1).lastIndexOf('\x1C') + 1);
    let done = 0;
    for (const { 0: lead, 1: envelope, index } of text.matchAll(BOUNDARY)) {
      if (index >= limit) break;
      const opensFrame = lead[0] === '\x0B';
      // Outside a frame, a lone start byte is a word processor's line break.
      if (opensFrame && !envelope && !this.#isInFrame) continue;
      const isStray = lead === '\x1C' && !envelope && !followsEnd(bytes[index + 1] ?? 0);
      this.#append(bytes.subarray(done, lead[0] === '\r' || lead[0] === '\n' ? index + 1 : index));
      this.#close(pieces, isStray ? strayEnd() : this.#whyCutShort(lead));
      if (opensFrame || lead[0] === '\x1C') this.#isInFrame = opensFrame;
      this.#opener = envelope?.slice(0, 3);
      done = index + lead.length;
    }
    this.#append(bytes.subarray(done, Math.max(done, limit)));
    this.#held = bytes.subarray(Math.max(done, limit));
    return pieces;
  }

  /** Inside a frame, only a line end or the end byte leaves a message whole. `lead` is what begins the next piece. */
  #whyCutShort(lead: string): PermanentError | undefined {
    if (!this.#isInFrame || '\r\n\x1C'.includes(lead.charAt(0))) return undefined;
    if (lead[0] === '\x0B') return neverEnds();
    const last = Buffer.concat(this.#parts).findLast((byte) => byte !== 0);
    return last === 0x0d || last === 0x0a ? undefined : endsInLine();
  }

  #append(bytes: Buffer): void {
    this.#size += bytes.length;
    if (this.#size <= MAX_MESSAGE_BYTES) this.#parts.push(bytes);
    else if (this.#parts.length !== 1) this.#parts = [Buffer.concat([...this.#parts, bytes], KEPT_OF_OVERSIZE)];
  }

  #close(pieces: Piece[], error: PermanentError | undefined): void {
    const bytes = Buffer.concat(this.#parts);
    if (this.#opener === 'MSH') this.#messagesInBatch++;
    if (this.#size > MAX_MESSAGE_BYTES) pieces.push({ bytes, error: tooLarge() });
    else if (this.#opener !== 'MSH') this.#closeEnvelope(pieces, bytes);
    else pieces.push(error ? { bytes, error } : { bytes });
    this.#parts = [];
    this.#size = 0;
  }

  #closeEnvelope(pieces: Piece[], bytes: Buffer): void {
    const text = bytes.toString('latin1');
    const end = this.#opener ? text.search(/[\r\n]|$/) : 0;
    const declared = this.#opener === 'BTS' ? /^BTS.(\d{1,9})/.exec(text)?.[1] : undefined;
    if (declared && Number(declared) !== this.#messagesInBatch) {
      const cause = `BTS-1: the batch declares ${Number(declared)} messages but holds ${this.#messagesInBatch}`;
      pieces.push({ bytes, error: new PermanentError('HL7_BATCH_COUNT', cause, { position: 'BTS-1' }) });
    }
    if (this.#opener) this.#messagesInBatch = 0;
    if (NOT_BLANK.test(text.slice(end))) pieces.push({ bytes: bytes.subarray(end) });
  }
}

/** Splits bytes that are all in memory. */
export const splitBytes = (bytes: Uint8Array): Piece[] => {
  if (wideCharsetOf(bytes)) return [{ bytes: Buffer.from(bytes) }];
  const splitter = new MessageSplitter();
  return [...splitter.push(bytes), ...splitter.end()];
};

/** Splits what lay between the start byte and the end byte of an MLLP frame. */
export const splitFrame = (payload: Uint8Array): Piece[] => {
  const splitter = new MessageSplitter(true);
  return [...splitter.push(payload), ...splitter.push(FRAME_END)];
};

/**
 * Cuts a stream of any length into messages, whether they are plain, in a batch or in MLLP frames. UTF-16 input gives
 * UTF-16 messages, which the converter recognizes.
 *
 * @example
 * for await (const { bytes, error } of splitMessages(createReadStream('feed.hl7'))) {
 *   if (error) throw error;
 *   converter.convert(bytes);
 * }
 */
export async function* splitMessages(source: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): AsyncGenerator<Piece> {
  const splitter = new MessageSplitter();
  let wide: TextDecoder | undefined;
  let isFirst = true;
  const narrow = (decoder: TextDecoder, chunk?: Uint8Array): Buffer => {
    try {
      return Buffer.from(decoder.decode(chunk, { stream: chunk !== undefined }));
    } catch {
      throw new PermanentError(
        'HL7_BAD_CHARSET',
        `the input begins as ${decoder.encoding} text, but does not go on so`,
      );
    }
  };
  const widen = (piece: Piece): Piece => ({ ...piece, bytes: Buffer.from(`\uFEFF${piece.bytes}`, 'utf16le') });
  for await (const chunk of source) {
    const charset = isFirst ? wideCharsetOf(chunk) : undefined;
    if (charset) wide = new TextDecoder(charset, { fatal: true });
    isFirst = false;
    yield* wide ? splitter.push(narrow(wide, chunk)).map(widen) : splitter.push(chunk);
  }
  yield* wide ? [...splitter.push(narrow(wide)), ...splitter.end()].map(widen) : splitter.end();
}

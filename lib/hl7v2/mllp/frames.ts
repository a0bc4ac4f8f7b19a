import { PermanentError } from '../../core/errors.ts';
import { MAX_MESSAGE_BYTES, tooLarge } from '../limits.ts';
import { followsEnd, type Piece, strayEnd } from '../splitter.ts';
import { readHeader } from './acknowledgements.ts';

const START = 0x0b;
const END = 0x1c;
const CR = 0x0d;
/** What should follow the end byte. Some senders leave it out, or send a line feed. */
export const TRAILER = Buffer.of(CR);
const UNFRAMED = 'MSH|^~';
/** Enough to answer a frame that is refused. */
const KEPT_OF_REFUSED = 4096;

export const toFrame = (payload: Buffer): Buffer => Buffer.concat([Buffer.of(START), payload, Buffer.of(END), TRAILER]);

const cutShort = () =>
  new PermanentError('HL7_OPEN_FRAME', 'the frame was cut short by the byte 0B, which starts another');

const notFramed = () => new PermanentError('HL7_NOT_FRAMED', 'the message lacks the byte 0B that starts an MLLP frame');

/**
 * Whether the bytes after an end byte show that it ended its frame. A line feed or padding does so only if no text
 * follows it, since text there is the rest of a value that held the end byte.
 */
const isTrailer = (bytes: Buffer): boolean => {
  const next = bytes.find((byte) => byte === CR || byte === START || !followsEnd(byte));
  return next === undefined || followsEnd(next);
};

/**
 * Finds frames, whatever the reads that they arrive in. A frame stops at its first start byte or end byte, and only the
 * latter can leave it whole. Between frames a message is refused, and all else dropped.
 */
export class FrameReader {
  #parts: Buffer[] = [];
  #size = 0;
  #place: 'between' | 'inside' | 'ending' = 'between';
  #followsCut = false;

  get isInFrame(): boolean {
    return this.#place !== 'between';
  }

  /** The last byte was an end byte, and only the next can tell whether it lay inside a value. */
  get isEnding(): boolean {
    return this.#place === 'ending';
  }

  /** The bytes of the open frame that are in memory. */
  get heldBytes(): number {
    return this.#isOversize ? KEPT_OF_REFUSED : this.#size;
  }

  get #isOversize(): boolean {
    return this.#size > MAX_MESSAGE_BYTES;
  }

  push(chunk: Buffer): Piece[] {
    const frames: Piece[] = [];
    for (let at = 0; at < chunk.length; ) {
      if (this.#place === 'ending') this.#close(frames, isTrailer(chunk.subarray(at)) ? undefined : strayEnd());
      const start = chunk.indexOf(START, at);
      const stretch = chunk.subarray(at, start < 0 ? undefined : start);
      if (this.#place === 'inside') {
        const end = stretch.indexOf(END);
        this.#append(end < 0 ? stretch : stretch.subarray(0, end));
        if (end >= 0) {
          this.#place = 'ending';
          at += end + 1;
          continue;
        }
        if (start < 0) break;
        // A start byte that is doubled cuts nothing.
        if (this.#size) {
          this.#close(frames, cutShort());
          this.#followsCut = true;
        }
      } else {
        const header = stretch.indexOf(UNFRAMED);
        if (header >= 0) frames.push({ bytes: stretch.subarray(header), error: notFramed() });
        if (start < 0) break;
      }
      this.#place = 'inside';
      at = start + 1;
    }
    return frames;
  }

  #append(bytes: Buffer): void {
    const wasOversize = this.#isOversize;
    this.#size += bytes.length;
    if (!this.#isOversize) this.#parts.push(bytes);
    else if (!wasOversize) this.#parts = [Buffer.concat([...this.#parts, bytes], KEPT_OF_REFUSED)];
  }

  #close(frames: Piece[], fault: PermanentError | undefined): void {
    const bytes = Buffer.concat(this.#parts);
    const error = this.#isOversize ? tooLarge() : fault;
    // The rest of a message that held a start byte. A second answer would be taken for that of the sender's next one.
    const isRest = this.#followsCut && !readHeader(bytes);
    if (!isRest) frames.push(error ? { bytes, error } : { bytes });
    [this.#parts, this.#size, this.#place, this.#followsCut] = [[], 0, 'between', false];
  }
}

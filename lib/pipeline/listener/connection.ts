import { once } from 'node:events';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { describeSafely } from '../../core/errors.ts';
import { pausing, retryUntil } from '../../core/retry.ts';
import {
  codesFor,
  type Header,
  isAcknowledgement,
  readHeader,
  toAcknowledgement,
  type Verdict,
} from '../../hl7v2/mllp/acknowledgements.ts';
import { FrameReader, TRAILER, toFrame } from '../../hl7v2/mllp/frames.ts';
import { type Piece, splitFrame } from '../../hl7v2/splitter.ts';

/** Resolves once Kafka has acknowledged the messages, in order. */
export type StoreMessages = (messages: readonly Buffer[]) => Promise<void>;

export interface ConnectionOptions {
  readonly store: StoreMessages;
  /** For senders that read one answer to each message, whatever they ask for. */
  readonly singleAck?: boolean | undefined;
  /** How long a sender may stay silent inside a frame. Between frames there is no limit. */
  readonly frameTimeoutMs: number;
  /** Called with each message's outcome, whether or not its sender asked for an acknowledgement. */
  readonly onVerdict: (verdict: Verdict) => void;
  /** Called with the reason when a connection is dropped or held up. */
  readonly onTrouble: (cause: string) => void;
  /**
   * Adds to the listener's count of bytes that are received but not yet stored. Returns false if that passes its limit.
   */
  readonly reserve: (bytes: number) => boolean;
}

interface Received {
  readonly bytes: Buffer;
  readonly header: Header | undefined;
  readonly refusal: Verdict | undefined;
}

const STORED: Verdict = { kind: 'stored' };
const UNAVAILABLE: Verdict = { kind: 'unavailable', cause: 'the message could not be stored; send it again' };
const RETRY_MS = 1000;
const LINGER_MS = 2000;
/** If nothing follows an end byte for this long, the sender uses no trailer, and the frame is complete. */
const TRAILER_WAIT_MS = 100;
const LARGE_FRAME_BYTES = 64 * 1024;

/** A frame usually holds one message. A batch is taken or refused whole. */
const messagesOf = (frame: Piece): Received[] => {
  const pieces = frame.error ? [frame] : splitFrame(frame.bytes);
  const read = pieces.map(({ bytes }) => ({ bytes, header: readHeader(bytes) }));
  const cause =
    pieces.find(({ error }) => error)?.error?.message ??
    (read.every(({ header }) => header) ? undefined : 'the frame holds text that is no HL7 v2 message');
  const refusal: Verdict | undefined = cause ? { kind: 'refused', cause } : undefined;
  const messages = read.some(({ header }) => header) ? read.filter(({ header }) => header) : read.slice(0, 1);
  return messages.filter(({ header }) => !header || !isAcknowledgement(header)).map((one) => ({ ...one, refusal }));
};

/**
 * One sender's connection. It reads no more until what it has read is stored and acknowledged, which keeps the order.
 */
export class MllpConnection {
  readonly #socket: Socket;
  readonly #options: ConnectionOptions;
  readonly #reader = new FrameReader();
  #isBusy = false;
  #isStopping = false;
  #isAborted = false;
  #linger: NodeJS.Timeout | undefined;

  constructor(socket: Socket, options: ConnectionOptions) {
    this.#socket = socket;
    this.#options = options;
  }

  async run(): Promise<void> {
    const [socket, { frameTimeoutMs, onTrouble, reserve }] = [this.#socket, this.#options];
    let held = 0;
    socket.on('error', () => {});
    socket.setTimeout(frameTimeoutMs).on('timeout', () => {
      if (this.#reader.isInFrame && !this.#isBusy) socket.destroy();
    });
    try {
      for await (const chunk of this.#chunks()) {
        this.#isBusy = true;
        const hasRoom = reserve(chunk.length);
        held += chunk.length;
        const isStored = await this.#answer(this.#read(chunk));
        reserve(this.#reader.heldBytes - held);
        held = this.#reader.heldBytes;
        this.#isBusy = false;
        // When memory runs short, drop only the connections that are in the middle of a large frame.
        const usesTooMuchMemory = !hasRoom && held > LARGE_FRAME_BYTES;
        if (usesTooMuchMemory) onTrouble('too many large messages are arriving at once');
        if (!isStored || usesTooMuchMemory || (this.#isStopping && !this.#reader.isInFrame)) this.#halfClose();
      }
    } catch (error) {
      this.#isBusy = false;
      if (!socket.destroyed) onTrouble(describeSafely(error));
    }
    if (this.#reader.isInFrame) onTrouble('a connection ended inside a frame, which was not acknowledged');
    reserve(-held);
    this.#halfClose();
    if (!socket.closed) await once(socket, 'close').catch(() => {});
  }

  /** Closes the connection once the current message is acknowledged. */
  stop(): void {
    this.#isStopping = true;
    if (!this.#isBusy && !this.#reader.isInFrame) this.#halfClose();
  }

  /** Closes the connection at once, even if messages are still waiting for Kafka. */
  abort(): void {
    this.#isAborted = true;
    this.#socket.destroy();
  }

  /** Yields what the sender writes, and adds the trailer after an end byte if the sender leaves it out. */
  async *#chunks(): AsyncGenerator<Buffer> {
    const reads = this.#socket.iterator({ destroyOnReturn: false });
    while (true) {
      const next = reads.next();
      if (this.#reader.isEnding && !(await Promise.race([next.catch(() => {}), sleep(TRAILER_WAIT_MS)]))?.value)
        yield TRAILER;
      const { done, value } = await next;
      if (done) return;
      yield value;
    }
  }

  #halfClose(): void {
    if (this.#linger) return;
    // Half-close first, and destroy the socket later. Closing it with unread data sends a TCP reset, and the sender
    // could then lose our last acknowledgements.
    this.#socket.end();
    this.#linger = setTimeout(
      () => (this.#isBusy ? this.#linger?.refresh() : this.#socket.destroy()),
      LINGER_MS,
    ).unref();
  }

  /**
   * Whether the sender expects no acknowledgement of success. It will never resend, so storing must be retried here.
   */
  #isFireAndForget({ header }: Received): boolean {
    return !codesFor(header, STORED, this.#options.singleAck).length;
  }

  /**
   * After the connection is half-closed nothing can be acknowledged. So messages whose sender waits for that are
   * dropped, since it will resend them, and only the fire-and-forget ones are kept.
   */
  #read(chunk: Buffer): Received[][] {
    const frames = this.#reader.push(chunk).map(messagesOf);
    return this.#linger ? frames.map((messages) => messages.filter((each) => this.#isFireAndForget(each))) : frames;
  }

  /**
   * Stores and acknowledges the messages. Returns false if storing failed. The connection must then close, or later
   * messages would overtake those that the sender resends.
   */
  async #answer(frames: readonly Received[][]): Promise<boolean> {
    const verdict = await this.#store(frames.flat().filter(({ refusal }) => !refusal));
    const answers = frames.flatMap((messages) => {
      const each = messages.map(({ header, refusal = verdict }) => {
        this.#options.onVerdict(refusal);
        const codes = codesFor(header, refusal, this.#options.singleAck);
        return codes.map((code) => toAcknowledgement(header, code, refusal));
      });
      // A batch gets its answers in one frame.
      return each.length > 1 && each.flat().length ? [Buffer.concat(each.flat())] : each.flat();
    });
    // A write to a half-closed socket would destroy it, and lose the messages that are still unread.
    if (answers.length && this.#socket.writable)
      await new Promise((written) => this.#socket.write(Buffer.concat(answers.map(toFrame)), written));
    return verdict === STORED;
  }

  async #store(messages: readonly Received[]): Promise<Verdict> {
    if (!messages.length) return STORED;
    const mustWait = messages.some((each) => this.#isFireAndForget(each));
    const attempt = async () => {
      try {
        await this.#options.store(messages.map(({ bytes }) => bytes));
        return true;
      } catch (error) {
        this.#options.onTrouble(describeSafely(error));
        return false;
      }
    };
    const isStored = await retryUntil(attempt, {
      ...pausing(RETRY_MS),
      shouldRetry: () => mustWait && !this.#isAborted,
    });
    return isStored ? STORED : UNAVAILABLE;
  }
}

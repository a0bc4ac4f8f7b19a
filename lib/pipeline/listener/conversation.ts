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

export interface ConversationOptions {
  readonly store: StoreMessages;
  /** For senders that read one answer to each message, whatever they ask for. */
  readonly singleAck?: boolean | undefined;
  /** How long a sender may fall silent inside a frame. Between frames it may for ever. */
  readonly frameTimeoutMs: number;
  /** Told each message's fate, whether or not its sender asked for an answer. */
  readonly onVerdict: (verdict: Verdict) => void;
  /** Told why a connection is being dropped or held up. */
  readonly onTrouble: (cause: string) => void;
  /** Books a change in the bytes that are received and not yet stored, and says whether there is room for them. */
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
/** An end byte that nothing follows for this long is taken to end its frame. */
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

/** One sender's connection. Nothing more is read until what was read is stored and answered, which keeps its order. */
export class Conversation {
  readonly #socket: Socket;
  readonly #options: ConversationOptions;
  readonly #reader = new FrameReader();
  #isBusy = false;
  #isStopping = false;
  #isCutOff = false;
  #linger: NodeJS.Timeout | undefined;

  constructor(socket: Socket, options: ConversationOptions) {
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
        const isSound = await this.#answer(this.#read(chunk));
        reserve(this.#reader.heldBytes - held);
        held = this.#reader.heldBytes;
        this.#isBusy = false;
        // Only a connection with a large frame on its way is part of the trouble.
        const isCrowding = !hasRoom && held > LARGE_FRAME_BYTES;
        if (isCrowding) onTrouble('too many large messages are arriving at once');
        if (!isSound || isCrowding || (this.#isStopping && !this.#reader.isInFrame)) this.#hangUp();
      }
    } catch (error) {
      this.#isBusy = false;
      if (!socket.destroyed) onTrouble(describeSafely(error));
    }
    if (this.#reader.isInFrame) onTrouble('a connection ended inside a frame, which was not acknowledged');
    reserve(-held);
    this.#hangUp();
    if (!socket.closed) await once(socket, 'close').catch(() => {});
  }

  /** Ends the conversation after the message in hand. */
  stop(): void {
    this.#isStopping = true;
    if (!this.#isBusy && !this.#reader.isInFrame) this.#hangUp();
  }

  /** Gives up even on the messages that wait for Kafka. */
  cutOff(): void {
    this.#isCutOff = true;
    this.#socket.destroy();
  }

  /** What the sender writes, with the trailer that it leaves out. */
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

  #hangUp(): void {
    if (this.#linger) return;
    // Not at once: closing a socket with unread data resets it, and the sender could miss our last answers.
    this.#socket.end();
    this.#linger = setTimeout(
      () => (this.#isBusy ? this.#linger?.refresh() : this.#socket.destroy()),
      LINGER_MS,
    ).unref();
  }

  /** A sender that takes silence for success will not send a message again, so we must not let go of it. */
  #isFireAndForget({ header }: Received): boolean {
    return !codesFor(header, STORED, this.#options.singleAck).length;
  }

  /** Once we have hung up nothing can be acknowledged, and a sender that waits for that will send again. */
  #read(chunk: Buffer): Received[][] {
    const frames = this.#reader.push(chunk).map(messagesOf);
    return this.#linger ? frames.map((messages) => messages.filter((each) => this.#isFireAndForget(each))) : frames;
  }

  /** False where storing failed. The connection must then end, or later messages would overtake the repeats. */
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
    // A write after our hang-up would destroy the socket, with the messages that are still unread.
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
      shouldRetry: () => mustWait && !this.#isCutOff,
    });
    return isStored ? STORED : UNAVAILABLE;
  }
}

import type { PermanentError } from '../../core/errors.ts';
import type { HeaderList } from './record.ts';

export type Headers = Readonly<Record<string, Buffer>>;

/** A record as a stage sees it: a large body is already fetched. */
export interface StageRecord {
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
  /** Kafka's own, in milliseconds since 1970. */
  readonly timestamp: number;
  readonly key: Buffer | undefined;
  /** Empty where the record has no value. */
  readonly value: Buffer;
  /** Set where it has no value at all, which deletes its key from a compacted topic. */
  readonly isTombstone?: boolean | undefined;
  /** Where a name repeats, this has its last value. */
  readonly headers: Headers;
  /** Every header in order. Set only where a name repeats. */
  readonly repeatedHeaders?: HeaderList | undefined;
  /** Unset until the first stage gives the event its id. */
  readonly eventId: string | undefined;
}

export interface Output {
  readonly topic: string;
  /** Any size: the producer moves a large one to S3. */
  readonly value: Buffer | string;
  /** Sends no value in the place of an empty one. */
  readonly isTombstone?: boolean | undefined;
  /** @default the input record's key; `null` sends none */
  readonly key?: Buffer | string | null | undefined;
  /** @default chosen from the key, as the Java client does */
  readonly partition?: number | undefined;
  /** The runner adds the version, the event id and the origin, unless they are given here. */
  readonly headers?: Readonly<Record<string, Buffer | string | undefined>> | undefined;
}

/** JSON for the audit topic, from which `trace` answers. It may name patients, and is never logged. */
export type Note = Readonly<Record<string, unknown>>;

export interface Handled {
  /** These are read once, while they are sent, so a generator can give many outputs without holding them in memory. */
  readonly outputs?: Iterable<Output> | undefined;
  /** The event's id, used only where the record has none yet. @default the record's origin */
  readonly eventId?: string | undefined;
  readonly note?: Note | undefined;
  /** For a stage with steps that dropped the record on the way: the last step that it passed. @default all */
  readonly lastStep?: number | undefined;
}

/** Thrown by a stage that has steps, numbered from 1, so that the runner counts each step's failures separately. */
export class StepError extends Error {
  readonly step: number;
  declare readonly cause: unknown;

  constructor(step: number, cause: unknown) {
    super(`Step ${step} failed`, { cause });
    this.step = step;
  }
}

export type Outcome =
  | { readonly record: StageRecord; readonly handled: Handled; readonly failure?: undefined }
  | { readonly record: StageRecord; readonly handled?: undefined; readonly failure: PermanentError };

/** One partition's records, held under this invocation's lease. */
export interface Batch {
  readonly topic: string;
  readonly partition: number;
  /** The offset of the first record to handle. Every record before it is finished. */
  readonly firstOffset: number;
  /** After this time the runner starts no record. Work that has no natural end should stop by then. */
  readonly softDeadline: number;
  /** When the lease ends, and the function with it. */
  readonly deadline: number;
  /** Aborts shortly before the lease ends. Pass it to every request. */
  readonly signal: AbortSignal;
  /** Whether the stage has ever finished a batch of this topic. */
  hasRunBefore(): Promise<boolean>;
}

export interface OpenBatch {
  /**
   * Records of one key are handled one after another, as are those with none; different keys overlap. Throw a
   * `PermanentError` to send the record to the error topic, and an `OutageError` when no record is at fault. Any other
   * error repeats the batch too, and turns permanent after a minute, unless several records in a row fail so.
   *
   * `following` gives the records of the same key that come next, as far as they are ready, for a stage that gains by
   * doing their work together. Each is still handled in its turn.
   */
  handle(record: StageRecord, following: () => StageRecord[]): Handled | Promise<Handled>;
  /**
   * Runs once no `handle` is open and the outputs are acknowledged, also when the batch was cut short. The records in
   * `outcomes` count as finished only when it resolves; all others will come again. Their values are freed by then.
   */
  close?(outcomes: readonly Outcome[]): void | Promise<void>;
}

export interface Stage {
  /** Records with the same ordering key run one after another, and all others concurrently. @default the Kafka key */
  orderingKeyOf?(record: Pick<StageRecord, 'key' | 'headers'>): string | undefined;
  open(batch: Batch): OpenBatch | Promise<OpenBatch>;
}

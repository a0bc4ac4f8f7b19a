import { ignorePermanent, PermanentError } from '../../core/errors.ts';
import { HEADER } from '../../core/headers.ts';
import type { AuditEntry } from '../kafka/audit.ts';
import { type Handled, type OpenBatch, type Outcome, type StageRecord, StepError } from '../kafka/stage.ts';
import { Barrier } from './barrier.ts';
import { checkVersion, hasKnownVersion, weightOf, withBody } from './intake.ts';
import { KeyOrder } from './key-order.ts';
import type { Deadlines, RunnerOptions } from './options.ts';
import { isOutage } from './outage.ts';
import type { OutputWriter } from './output-writer.ts';
import { EVERY_STEP } from './streaks.ts';
import type { Suspects } from './suspects.ts';

/** One run of a record. `end` has the last step that it passed, or the step that failed with an unexplained error. */
interface Attempt {
  readonly offset: number;
  end?: { readonly lastStep: number } | { readonly failedStep: number };
}

interface RoundResult {
  /** The finished records: Kafka has acknowledged their outputs, or they had none. */
  readonly outcomes: readonly Outcome[];
  readonly entries: readonly AuditEntry[];
  /** Errors that are neither permanent nor an outage. */
  readonly errors: readonly unknown[];
  readonly outage?: unknown;
}

interface RoundContext extends Pick<RunnerOptions, 'concurrency' | 'bucket' | 'flushAfter'> {
  readonly batch: OpenBatch;
  readonly writer: OutputWriter | undefined;
  readonly deadlines: Deadlines;
  readonly suspects: Suspects;
}

/** While unacknowledged records hold this much memory, only the first of them may start, since the rest wait for it. */
const BUDGET_BYTES = 8_000_000;
/** No record starts after this many failures. They already look like an outage, and each enlarges the progress item. */
const MAX_FAILURES = 100;
const EMPTY = Buffer.alloc(0);

const sizeOf = ({ outputs }: Handled): number =>
  Array.isArray(outputs) ? outputs.reduce((sum, output) => sum + (output?.value?.length ?? 0), 0) : 0;

const producesNothing = ({ handled }: Outcome): boolean =>
  handled !== undefined && (!handled.outputs || (Array.isArray(handled.outputs) && !handled.outputs.length));

/** Runs records through an open stage. Different ordering keys run concurrently, and outputs leave in input order. */
export class Round {
  readonly #records: readonly StageRecord[];
  readonly #context: RoundContext;
  readonly #order: KeyOrder;
  readonly #waiting: (Outcome | undefined)[] = [];
  readonly #weights: number[] = [];
  readonly #finished: { outcome: Outcome; entry?: AuditEntry }[] = [];
  /** In the order in which they started. */
  readonly #attempts: Attempt[] = [];
  readonly #errors: unknown[] = [];
  readonly #barrier: Barrier;
  /** The first record whose outcome has not gone to the writer. */
  #head = 0;
  #heldBytes = 0;
  #active = 0;
  #outage: { error: unknown } | undefined;
  #isSending = false;
  #sendFailed = false;
  readonly #idle = Promise.withResolvers<void>();

  constructor(records: readonly StageRecord[], keys: readonly (string | undefined)[], context: RoundContext) {
    this.#records = records;
    this.#context = context;
    this.#order = new KeyOrder(keys);
    this.#barrier = new Barrier(records.flatMap(({ offset }, index) => (context.suspects.has(offset) ? index : [])));
  }

  /** Waits even for a record that hangs: Lambda's timeout then ends the process, and with it the open requests. */
  async run(): Promise<RoundResult> {
    const startedAt = Date.now();
    this.#advance();
    await this.#idle.promise;
    this.#noteAttempts(startedAt);
    if (!this.#sendFailed) await this.#finishWithoutOutputs();
    return {
      outcomes: this.#finished.map(({ outcome }) => outcome),
      entries: this.#finished.flatMap(({ entry }) => entry ?? []),
      errors: this.#errors,
      outage: this.#outage?.error,
    };
  }

  /**
   * Notes them in the order in which they started, since a success that began before an outage does not disprove it.
   */
  #noteAttempts(startedAt: number): void {
    const { suspects } = this.#context;
    for (const { offset, end } of this.#attempts) {
      if (!end) continue;
      if ('failedStep' in end) suspects.noteFailure(offset, end.failedStep);
      else suspects.noteSuccess(offset, end.lastStep, startedAt);
    }
    if (this.#outage) suspects.resetFailures();
  }

  #advance(): void {
    const next = () => this.#order.peek((index) => this.#barrier.admits(index));
    for (let index = next(); index !== undefined && this.#mayStart(index); index = next()) {
      this.#order.take(index);
      this.#active++;
      void this.#handle(index);
    }
    if (!this.#isSending && !this.#sendFailed && this.#waiting[this.#head]) {
      this.#isSending = true;
      // Send in the event loop's next turn, so that a synchronous stage can fill a whole request first.
      setImmediate(() => this.#send());
    }
    if (!this.#active && !this.#isSending) this.#idle.resolve();
  }

  #mayStart(index: number): boolean {
    const { concurrency, deadlines } = this.#context;
    if (this.#outage || this.#active >= concurrency || this.#errors.length >= MAX_FAILURES) return false;
    return (this.#heldBytes < BUDGET_BYTES || index === this.#head) && Date.now() < deadlines.soft;
  }

  #hold(index: number, bytes: number): void {
    this.#weights[index] = (this.#weights[index] ?? 0) + bytes;
    this.#heldBytes += bytes;
  }

  async #handle(index: number): Promise<void> {
    const { batch, bucket, writer, deadlines, suspects } = this.#context;
    let record = this.#records[index] as StageRecord;
    const attempt: Attempt = { offset: record.offset };
    this.#attempts.push(attempt);
    this.#hold(index, weightOf(record));
    try {
      // Lets `#advance` finish first, whatever the stage does.
      await undefined;
      const verdict = writer && suspects.judgeCrashes(record.offset);
      // Decide before fetching a large body, since the fetch may be what crashes the function.
      if (verdict) throw verdict;
      if (record.headers[HEADER.body]) {
        const fetching = withBody(record, bucket, deadlines.stageSignal);
        record = (await (writer ? fetching : fetching.catch(ignorePermanent))) ?? record;
      }
      if (writer) checkVersion(record);
      const handled = await batch.handle(record, () => this.#following(index));
      this.#hold(index, sizeOf(handled));
      this.#waiting[index] = { record, handled };
      attempt.end = { lastStep: handled.lastStep ?? EVERY_STEP };
    } catch (thrown) {
      const { step, cause: error } = thrown instanceof StepError ? thrown : { step: 0, cause: thrown };
      const failure = error instanceof PermanentError ? error : suspects.judgeFailure(record.offset, error);
      if (!writer || isOutage(error)) this.#outage ??= { error };
      else if (failure) this.#waiting[index] = { record, failure };
      else {
        attempt.end = { failedStep: step };
        this.#errors.push(error);
        this.#barrier.noteFailure(index);
      }
    }
    const outcome = this.#waiting[index];
    if (outcome) {
      this.#order.done(index);
      this.#barrier.noteOutcome(index, Boolean(outcome.handled) && !producesNothing(outcome));
    }
    this.#active--;
    this.#advance();
  }

  #following(index: number): StageRecord[] {
    const following: StageRecord[] = [];
    for (const next of this.#order.after(index)) {
      const record = this.#records[next] as StageRecord;
      if (record.headers[HEADER.body] || !hasKnownVersion(record) || this.#context.suspects.has(record.offset)) break;
      following.push(record);
    }
    return following;
  }

  async #write(index: number) {
    const waiting = this.#waiting[index] as Outcome;
    this.#waiting[index] = undefined;
    const { outcome, entry } = (await this.#context.writer?.write(waiting)) ?? { outcome: waiting, entry: undefined };
    const record = { ...outcome.record, value: EMPTY };
    const { handled, failure } = outcome;
    return { entry, outcome: handled ? { record, handled: { ...handled, outputs: undefined } } : { record, failure } };
  }

  async #send(): Promise<void> {
    const { writer, flushAfter } = this.#context;
    const start = this.#head;
    const written = [];
    try {
      do written.push(await this.#write(this.#head++));
      while (this.#waiting[this.#head] && !writer?.isFull && flushAfter !== 'record');
      await writer?.flush();
      this.#finished.push(...written);
      for (let index = start; index < this.#head; index++) this.#heldBytes -= this.#weights[index] ?? 0;
    } catch (error) {
      this.#outage ??= { error };
      this.#sendFailed = true;
    }
    this.#isSending = false;
    this.#advance();
  }

  /**
   * Records with outputs cannot finish behind an unfinished one. A record with no outputs can, provided that the
   * earlier records of its key have finished too.
   */
  async #finishWithoutOutputs(): Promise<void> {
    const done = new Set<number>();
    for (let index = this.#head; index < this.#records.length; index++) {
      const [outcome, previous = -1] = [this.#waiting[index], this.#order.previous[index]];
      if (!outcome || !producesNothing(outcome) || (previous >= this.#head && !done.has(previous))) continue;
      done.add(index);
      this.#finished.push(await this.#write(index));
    }
  }
}

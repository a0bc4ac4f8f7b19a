import { setTimeout as sleep } from 'node:timers/promises';
import { ignoreAbort, retryUntil } from '../../../core/retry.ts';
import { type KafkaSession, toOutage } from '../../../runtime/kafka/client.ts';
import { GroupConsumer } from '../kafka/consumer.ts';
import { Backlog, MAX_PAYLOAD_BYTES, type Taken } from './backlog.ts';
import type { LocalFunction } from './function.ts';

export interface MappingSpec {
  readonly target: LocalFunction;
  readonly topic: string;
  readonly groupId: string;
  readonly batchSize: number;
  readonly windowMs: number;
  /** How many invocations may run at once. */
  readonly pollers: number;
  /** The fields that every event has beside its records. */
  readonly source: Readonly<Record<string, string>>;
  connect(): Promise<KafkaSession>;
}

const FIRST_RETRY_MS = 100;
const LONGEST_RETRY_MS = 3000;

/** Stands in for an event-source mapping: a batch is repeated whole until the function succeeds, then committed. */
export class Poller {
  readonly spec: MappingSpec;
  /** As a mapping's `LastProcessingResult`. */
  lastResult = 'No records processed';
  readonly #backlog: Backlog;
  readonly #consumer: GroupConsumer;
  readonly #onProblem: (problem: string) => void;
  readonly #batches = new Set<Promise<void>>();
  readonly #stopping = new AbortController();
  #isPaused = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(spec: MappingSpec, onProblem: (problem: string) => void) {
    this.spec = spec;
    this.#onProblem = onProblem;
    this.#backlog = new Backlog(spec.topic, spec.batchSize);
    this.#consumer = new GroupConsumer({
      ...spec,
      wants: (partition) => this.#backlog.hasRoom(partition),
      onRecords: (partition, messages) => {
        this.#backlog.add(partition, messages);
        this.#dispatch();
      },
      onError: (error) => this.#report(toOutage(error, `polling ${spec.topic}`).message),
    });
  }

  get isConnected(): boolean {
    return this.#consumer.isConnected;
  }

  /** How many records are fetched, and in no batch yet. */
  get waiting(): number {
    return this.#backlog.size;
  }

  get isFailing(): boolean {
    return this.lastResult.startsWith('PROBLEM');
  }

  /** Starts no new batch until `resume`. The function's processes stay frozen meanwhile. */
  pause(): void {
    this.#isPaused = true;
  }

  resume(): void {
    this.#isPaused = false;
    this.#dispatch();
  }

  /** Lets the invocations that are under way end, and commits those that succeed. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    clearTimeout(this.#timer);
    await Promise.race([Promise.all(this.#batches), this.#whenIdle()]);
    await this.#consumer.stop();
  }

  /** A commit can hang where the brokers are gone, so it gets only a moment after the function's last invocation. */
  async #whenIdle(): Promise<void> {
    do await sleep(2000, undefined, { ref: false });
    while (this.spec.target.isBusy);
  }

  #report(problem: string): void {
    const result = `PROBLEM: ${problem}`;
    if (result !== this.lastResult) this.#onProblem(problem);
    this.lastResult = result;
  }

  #dispatch(): void {
    clearTimeout(this.#timer);
    while (!this.#isPaused && !this.#stopping.signal.aborted && this.#batches.size < this.spec.pollers) {
      const wait = this.#backlog.dueAt(this.spec.windowMs) - Date.now();
      if (wait > 0) {
        if (wait < Infinity) this.#timer = setTimeout(() => this.#dispatch(), wait);
        return;
      }
      const batch = this.#process(this.#backlog.take()).then(() => {
        this.#batches.delete(batch);
        this.#dispatch();
      });
      this.#batches.add(batch);
    }
  }

  async #process(taken: Taken): Promise<void> {
    const { signal } = this.#stopping;
    // Lambda never invokes a function with a batch this large, so its partition stays blocked.
    if (taken.bytes > MAX_PAYLOAD_BYTES)
      return this.#report(`A record of ${this.spec.topic} is too large for a Lambda event, and blocks its partition`);
    this.#consumer.wake();
    const event = `${JSON.stringify(this.spec.source).slice(0, -1)},"records":${taken.records}}`;
    const invoke = async () => {
      const { error } = await this.spec.target.invoke(event);
      if (error === undefined) {
        this.lastResult = 'OK';
        await this.#consumer.commit(taken.ends);
        this.#backlog.release(taken);
      } else if (!signal.aborted) this.#report(error);
      return error === undefined;
    };
    const pauses = { minTimeout: FIRST_RETRY_MS, maxTimeout: LONGEST_RETRY_MS };
    await retryUntil(invoke, { ...pauses, signal }).catch(ignoreAbort(signal));
  }
}

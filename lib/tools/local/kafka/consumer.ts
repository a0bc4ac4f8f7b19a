import { EventEmitter, once } from 'node:events';
import type { Cluster, KafkaMessage } from 'kafkajs';
import { ignoreAbort, pausing, retryUntil } from '../../../core/retry.ts';
import type { KafkaSession } from '../../../runtime/kafka/client.ts';
import { clusterOf, fetchPartitions, leaderless } from '../../../runtime/kafka/fetch.ts';
import { readPending } from '../../../runtime/kafka/reader.ts';

export interface ConsumerOptions {
  readonly topic: string;
  readonly groupId: string;
  /** Called after each failure too, so that a changed password is picked up. */
  connect(): Promise<KafkaSession>;
  /** A partition that is not wanted is left alone. Call `wake` when that may have changed. */
  wants?(partition: number): boolean;
  onRecords(partition: number, messages: readonly KafkaMessage[]): void;
  onError(error: unknown): void;
}

const RECONNECT_MS = 300;
const FETCH_WAIT_MS = 500;
const FETCH_BYTES = 2 ** 20;

/**
 * Reads all of a topic, each record once, from its group's offsets or else from the beginning. Being the group's only
 * consumer it never joins it, and so a lost connection costs no rebalance.
 */
export class GroupConsumer {
  readonly #options: ConsumerOptions;
  readonly #stopping = new AbortController();
  readonly #events = new EventEmitter().setMaxListeners(0);
  readonly #positions = new Map<number, number>();
  readonly #running: Promise<void>;
  #session: KafkaSession | undefined;
  #cluster: Cluster | undefined;

  constructor(options: ConsumerOptions) {
    this.#options = options;
    this.#running = this.#run();
  }

  get isConnected(): boolean {
    return this.#cluster !== undefined;
  }

  /** Tries until it succeeds, or the consumer is stopped. Await it before the next commit of the same partition. */
  async commit(ends: ReadonlyMap<number, number>): Promise<void> {
    const { topic, groupId } = this.#options;
    const partitions = [...ends].map(([partition, offset]) => ({ partition, offset: `${offset}` }));
    const request = { groupId, groupGenerationId: -1, memberId: '', topics: [{ topic, partitions }] };
    await this.#keepTrying(async () => (await this.#cluster?.findGroupCoordinator({ groupId }))?.offsetCommit(request));
  }

  wake(): void {
    this.#events.emit('wake');
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    this.#session?.destroy();
    await this.#running;
  }

  /** Repeats `attempt` until it has a result or the consumer is stopped. A failure is reported, and ends the session. */
  async #keepTrying(attempt: () => Promise<unknown>): Promise<void> {
    const { signal } = this.#stopping;
    const onFailure = (error: unknown) => {
      if (!signal.aborted) this.#options.onError(error);
      this.#session?.destroy();
    };
    await retryUntil(() => attempt().catch(onFailure), { ...pausing(RECONNECT_MS), signal }).catch(ignoreAbort(signal));
  }

  #run(): Promise<void> {
    return this.#keepTrying(async () => {
      const failed = new AbortController();
      try {
        this.#session = await this.#options.connect();
        await this.#consume(this.#session, AbortSignal.any([this.#stopping.signal, failed.signal]));
      } finally {
        failed.abort();
        this.#cluster = undefined;
      }
    });
  }

  async #consume({ kafka }: KafkaSession, signal: AbortSignal): Promise<void> {
    const { topic, groupId } = this.#options;
    signal.throwIfAborted();
    const cluster = await clusterOf(kafka);
    await cluster.connect();
    await cluster.addTargetTopic(topic);
    const spans = await readPending(cluster, groupId, topic);
    for (const { partition, from } of spans)
      this.#positions.set(partition, Math.max(from, this.#positions.get(partition) ?? 0));
    const leaders = Object.entries(cluster.findLeaderForPartitions(topic, [...this.#positions.keys()]));
    if (leaders.flatMap(([, partitions]) => partitions).length < spans.length) throw leaderless(topic);
    this.#cluster = cluster;
    await Promise.all(leaders.map(([nodeId, partitions]) => this.#follow(cluster, nodeId, partitions, signal)));
  }

  /** Runs until it throws, as it does when a partition's leader moves. */
  async #follow(cluster: Cluster, nodeId: string, led: readonly number[], signal: AbortSignal): Promise<void> {
    const { topic, wants = () => true, onRecords } = this.#options;
    const request = { nodeId, topic, maxBytes: FETCH_BYTES, maxWaitMs: FETCH_WAIT_MS };
    for (;;) {
      const offsets = new Map(led.filter(wants).map((partition) => [partition, this.#positions.get(partition) ?? 0]));
      if (!offsets.size) {
        await once(this.#events, 'wake', { signal });
        continue;
      }
      const fetched = await fetchPartitions(cluster, { ...request, offsets });
      signal.throwIfAborted();
      for (const { partition, messages, next } of fetched) {
        if (next === undefined) continue;
        this.#positions.set(partition, next);
        onRecords(partition, messages);
      }
    }
  }
}

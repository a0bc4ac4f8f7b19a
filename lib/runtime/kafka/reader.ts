import type { Cluster, KafkaMessage } from 'kafkajs';
import pRetry from 'p-retry';
import { OutageError, UsageError } from '../../core/errors.ts';
import { type KafkaSession, toOutage } from './client.ts';
import { indexHeaders } from './event.ts';
import { clusterOf, fetchPartitions, leaderless } from './fetch.ts';
import type { Period, Span } from './span.ts';
import type { StageRecord } from './stage.ts';

/** Compressed, so a page can unpack to many times this. */
const PAGE_BYTES = 256 * 1024;
const RETRIES = 2;
const MAX_IDLE_MS = 120_000;
const EARLIEST = -2;
const LATEST = -1;

export interface Page {
  /** A large body is still a pointer here. */
  readonly records: readonly StageRecord[];
  /** The offset to go on from. */
  readonly next: number;
}

/** Reads topics without joining a group, so it commits nothing and takes no partition from a stage. */
export interface TopicReader {
  /** One span for each partition, in their order. */
  spans(topic: string, period?: Period): Promise<Span[]>;
  /** The first records of the span. Those that have expired are passed over. */
  page(span: Span): Promise<Page>;
  /** What the group has yet to commit, for each partition. */
  pending(groupId: string, topic: string): Promise<Span[]>;
  close(): void;
}

const toRecord = ({ topic, partition }: Span, message: KafkaMessage): StageRecord => {
  const listed = Object.entries(message.headers ?? {}).flatMap(([name, values]) =>
    [values].flat().map((value) => [name, Buffer.from(value ?? '')] as const),
  );
  return {
    topic,
    partition,
    offset: Number(message.offset),
    timestamp: Number(message.timestamp),
    key: message.key?.length ? message.key : undefined,
    value: message.value ?? Buffer.alloc(0),
    isTombstone: message.value === null || undefined,
    ...indexHeaders(listed),
  };
};

/** For each partition, the first offset at or after the time; -1 where there is none. */
const offsetsAt = async (cluster: Cluster, topic: string, fromTimestamp: number): Promise<number[]> => {
  const partitions = cluster.findTopicPartitionMetadata(topic).map(({ partitionId }) => ({ partition: partitionId }));
  const [answer] = await cluster.fetchTopicsOffset([{ topic, partitions, fromTimestamp }]);
  if (answer?.partitions.length !== partitions.length) throw leaderless(topic);
  return answer.partitions.sort((a, b) => a.partition - b.partition).map(({ offset }) => Number(offset));
};

const readSpans = async (cluster: Cluster, topic: string, { since, until }: Period = {}): Promise<Span[]> => {
  const ends = await offsetsAt(cluster, topic, LATEST);
  const [starts, stops] = await Promise.all([
    offsetsAt(cluster, topic, since ?? EARLIEST),
    until === undefined ? ends : offsetsAt(cluster, topic, until),
  ]);
  const orEnd = (offset = -1, end: number) => (offset < 0 ? end : Math.min(offset, end));
  return ends.map((end, partition) => {
    const to = orEnd(stops[partition], end);
    return { topic, partition, from: orEnd(starts[partition], to), to };
  });
};

const readPage = async (cluster: Cluster, span: Span): Promise<Page> => {
  const { topic, partition, from, to } = span;
  const [nodeId = ''] = Object.keys(cluster.findLeaderForPartitions(topic, [partition]));
  const request = { nodeId, topic, offsets: new Map([[partition, from]]), maxBytes: PAGE_BYTES, maxWaitMs: 0 };
  try {
    const [fetched] = await fetchPartitions(cluster, request);
    if (!fetched || (fetched.next === undefined && fetched.highWatermark < to)) throw leaderless(topic);
    const records = fetched.messages.map((message) => toRecord(span, message));
    return { records: records.filter(({ offset }) => offset < to), next: Math.min(to, fetched.next ?? to) };
  } catch (error) {
    if ((error as { type?: string }).type !== 'OFFSET_OUT_OF_RANGE') throw error;
    const start = (await offsetsAt(cluster, topic, EARLIEST))[partition] ?? to;
    return { records: [], next: start > from ? Math.min(start, to) : to };
  }
};

export const readPending = async (cluster: Cluster, groupId: string, topic: string): Promise<Span[]> => {
  const coordinator = await cluster.findGroupCoordinator({ groupId });
  const partitions = cluster
    .findTopicPartitionMetadata(topic)
    .map(({ partitionId }) => ({ partition: partitionId, offset: '' }));
  const { responses } = await coordinator.offsetFetch({ groupId, topics: [{ topic, partitions }] });
  const committed = new Map(responses[0]?.partitions.map(({ partition, offset }) => [partition, Number(offset)]));
  const spans = await readSpans(cluster, topic);
  return spans.map((span) => ({ ...span, from: Math.max(span.from, committed.get(span.partition) ?? 0) }));
};

export const createTopicReader = (openSession: () => Promise<KafkaSession>): TopicReader => {
  let current: Promise<{ cluster: Cluster; destroy(): void }> | undefined;
  let usedAt = 0;

  const open = async () => {
    const { kafka, destroy } = await openSession();
    return { cluster: await clusterOf(kafka), destroy };
  };

  const close = (): void => {
    current?.then(({ destroy }) => destroy()).catch(() => {});
    current = undefined;
  };

  const tryOnce = async <Result>(topic: string, use: (cluster: Cluster) => Promise<Result>): Promise<Result> => {
    // A socket can die unnoticed while the function is frozen.
    if (Date.now() - usedAt > MAX_IDLE_MS) close();
    usedAt = Date.now();
    current ??= open();
    const used = current;
    try {
      const { cluster } = await used;
      await cluster.connect();
      await cluster.addTargetTopic(topic);
      return await use(cluster);
    } catch (error) {
      const outage = toOutage(error, `reading ${topic}`);
      if (used === current) close();
      throw outage.code.includes('TOPIC') ? new UsageError(`There is no topic ${topic} that the API may read`) : outage;
    }
  };

  const using: typeof tryOnce = (topic, use) =>
    pRetry(() => tryOnce(topic, use), {
      retries: RETRIES,
      minTimeout: 200,
      shouldRetry: ({ error }) => error instanceof OutageError,
    });

  return {
    spans: (topic, period) => using(topic, (cluster) => readSpans(cluster, topic, period)),
    page: (span) => using(span.topic, (cluster) => readPage(cluster, span)),
    pending: (groupId, topic) => using(topic, (cluster) => readPending(cluster, groupId, topic)),
    close,
  };
};

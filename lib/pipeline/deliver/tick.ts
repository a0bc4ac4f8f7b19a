import { HEADER, HEADERS_VERSION } from '../../core/headers.ts';
import { count } from '../../core/telemetry.ts';
import type { Table } from '../../runtime/aws/table.ts';
import type { Producer } from '../../runtime/kafka/producer.ts';
import type { StageRecord } from '../../runtime/kafka/stage.ts';
import { hasParked, readQueues, type TopicPartition } from '../subscriptions/queue-items.ts';

/**
 * A tick for the delivery topic. When `deliver` reads it, it wakes `deliver-slow` if the partition has anything parked.
 */
export const tickFor = ({ topic, partition }: TopicPartition) => ({
  topic,
  partition,
  key: null,
  value: '',
  headers: { [HEADER.version]: HEADERS_VERSION, [HEADER.tick]: '1' },
});

/**
 * A tick for the slow topic, whose key names a partition of the delivery topic. That partition's ticks always go to the
 * same slow partition, whose lease thus keeps two invocations from sending the same parked notifications.
 */
export const slowTickFor = (source: TopicPartition, topic: string, partitions: number) => ({
  // A delivery topic that someone else made can have more partitions.
  ...tickFor({ topic, partition: source.partition % partitions }),
  key: `${source.topic}:${source.partition}`,
});

export const partitionNamedBy = ({ key }: StageRecord): TopicPartition | undefined => {
  const [, topic, partition] = /^([\w.-]+):(\d+)$/.exec(`${key}`) ?? [];
  return topic ? { topic, partition: Number(partition) } : undefined;
};

export const isTick = ({ headers }: Pick<StageRecord, 'headers'>): boolean => HEADER.tick in headers;

/** Ticks each partition that has something parked, due or not, since a subscription may have changed. */
export const sendTicks = async (table: Table, producer: Pick<Producer, 'send'>): Promise<void> => {
  const waiting = (await readQueues(table)).filter(hasParked);
  count(
    'ParkedBacklog',
    waiting.reduce((sum, { size }) => sum + size, 0),
  );
  const sources = new Map(waiting.map((queue) => [`${queue.topic}:${queue.partition}`, queue]));
  if (sources.size) await producer.send([...sources.values()].map(tickFor));
};

import { HEADER, HEADERS_VERSION } from '../../core/headers.ts';
import { count } from '../../core/telemetry.ts';
import type { Table } from '../../runtime/aws/table.ts';
import type { Producer } from '../../runtime/kafka/producer.ts';
import type { StageRecord } from '../../runtime/kafka/stage.ts';
import { hasParked, type Place, readQueues } from '../subscriptions/queue-items.ts';

/** A record for the delivery topic, at which `deliver` wakes `deliver-slow` if the partition has anything parked. */
export const tickFor = ({ topic, partition }: Place) => ({
  topic,
  partition,
  key: null,
  value: '',
  headers: { [HEADER.version]: HEADERS_VERSION, [HEADER.tick]: '1' },
});

/** A record for the slow topic, which has a partition's parked notifications tried under the lease of one of its own. */
export const slowTickFor = (place: Place, topic: string, partitions: number) => ({
  // A delivery topic that someone else made can have more partitions.
  ...tickFor({ topic, partition: place.partition % partitions }),
  key: `${place.topic}:${place.partition}`,
});

export const placeNamedBy = ({ key }: StageRecord): Place | undefined => {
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
  const places = new Map(waiting.map((queue) => [`${queue.topic}:${queue.partition}`, queue]));
  if (places.size) await producer.send([...places.values()].map(tickFor));
};

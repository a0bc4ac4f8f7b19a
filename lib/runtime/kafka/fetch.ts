// Reads partitions without joining a consumer group. kafkajs has no API for that, so this uses its internals.
import kafkajs, { type Cluster, type Kafka, type KafkaMessage, type PartitionAssigner } from 'kafkajs';
// @ts-expect-error kafkajs publishes no types for the class that drops aborted transactions and control records.
import FetchedBatch from 'kafkajs/src/consumer/batch.js';
import { OutageError } from '../../core/errors.ts';

export interface FetchRequest {
  /** The broker that leads these partitions. */
  readonly nodeId: string;
  readonly topic: string;
  /** The offset to read from, by partition. */
  readonly offsets: ReadonlyMap<number, number>;
  /** For each partition, compressed. The broker sends a larger first batch whole. */
  readonly maxBytes: number;
  /** How long the broker may wait for records to arrive. */
  readonly maxWaitMs: number;
}

export interface FetchedPartition {
  readonly partition: number;
  readonly messages: readonly KafkaMessage[];
  /** The offset to go on from, which is also past any dropped records. Unset where nothing was fetched. */
  readonly next: number | undefined;
  readonly highWatermark: number;
}

/** kafkajs shows its `Cluster` only to a partition assigner. The consumer is never started. */
export const clusterOf = (kafka: Kafka): Promise<Cluster> =>
  new Promise((resolve) => {
    const capture: PartitionAssigner = (options) => {
      resolve(options.cluster);
      return kafkajs.PartitionAssigners.roundRobin(options);
    };
    kafka.consumer({ groupId: 'unused', allowAutoTopicCreation: false, partitionAssigners: [capture] });
  });

export const leaderless = (topic: string): OutageError =>
  new OutageError('KAFKA_UNAVAILABLE', `A partition of ${topic} is between leaders`);

export const fetchPartitions = async (cluster: Cluster, request: FetchRequest): Promise<FetchedPartition[]> => {
  const { nodeId, topic, offsets, maxBytes, maxWaitMs } = request;
  const broker = await cluster.findBroker({ nodeId });
  const partitions = [...offsets].map(([partition, offset]) => ({ partition, fetchOffset: `${offset}`, maxBytes }));
  const { responses } = await broker.fetch({ maxWaitTime: maxWaitMs, topics: [{ topic, partitions }] });
  return (responses[0]?.partitions ?? []).map((fetched: { partition: number }) => {
    const batch = new FetchedBatch(topic, `${offsets.get(fetched.partition)}`, fetched);
    const last: KafkaMessage | undefined = batch.messagesWithinOffset.at(-1);
    return {
      partition: fetched.partition,
      messages: batch.messages,
      next: last && Number(last.offset) + 1,
      highWatermark: Number(batch.highWatermark),
    };
  });
};

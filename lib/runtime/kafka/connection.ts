import kafkajs, { type ICustomPartitioner, type Message, type Producer } from 'kafkajs';
import { OutageError } from '../../core/errors.ts';
import type { Settings } from '../../core/settings.ts';
import { type KafkaAccess, openSession } from './client.ts';
import type { OutgoingRecord } from './record.ts';

export interface TopicMessage extends Message, Pick<OutgoingRecord, 'choosePartition'> {
  readonly topic: string;
  /** Where the partitioner put it. */
  placedIn?: number;
}

/** One set of sockets to the brokers. After any failure it is destroyed, and a new one opened. */
export interface Connection {
  /** One attempt. A rejection may leave some of the messages written. */
  write(messages: readonly TopicMessage[]): Promise<void>;
  countPartitions(topic: string): Promise<number>;
  destroy(): void;
}

const { CompressionTypes, Partitioners } = kafkajs;
const CODECS = { gzip: CompressionTypes.GZIP, zstd: CompressionTypes.ZSTD, none: CompressionTypes.None };

const notingPartitioner: ICustomPartitioner = () => {
  const javaPartitioner = Partitioners.DefaultPartitioner();
  return (args) => {
    const message = args.message as TopicMessage;
    message.placedIn = message.choosePartition?.(args.partitionMetadata.length) ?? javaPartitioner(args);
    return message.placedIn;
  };
};

export const openConnection = (
  access: KafkaAccess,
  { compression, producer: tuning }: Pick<Settings, 'compression' | 'producer'>,
): Connection => {
  const { kafka, destroy } = openSession(access, tuning);
  // When a leader moves, kafkajs's own retry skips its partition and reports success. Its idempotent mode reuses
  // sequence numbers after a failure, and forbids turning that retry off.
  const producer = kafka.producer({
    retry: { retries: 0 },
    allowAutoTopicCreation: false,
    createPartitioner: notingPartitioner,
  });
  let connecting: Promise<Producer> | undefined;
  return {
    destroy,
    async write(messages) {
      connecting ??= producer.connect().then(() => producer);
      const byTopic = Map.groupBy(messages, ({ topic }) => topic);
      const answers = await (await connecting).sendBatch({
        acks: -1,
        timeout: tuning?.requestTimeoutMs ?? 10_000,
        compression: CODECS[compression],
        topicMessages: [...byTopic].map(([topic, messages]) => ({ topic, messages })),
      });
      // kafkajs also passes over a partition that has no leader, or does not exist, without a word.
      const written = Map.groupBy(answers, ({ topicName }) => topicName);
      const missed = messages.find(({ topic, placedIn }) => !written.get(topic)?.some((a) => a.partition === placedIn));
      if (missed)
        throw new OutageError(
          'KAFKA_UNAVAILABLE',
          `Partition ${missed.placedIn} of ${missed.topic} has no leader, or does not exist`,
        );
    },
    async countPartitions(topic) {
      const admin = kafka.admin();
      await admin.connect();
      const { topics } = await admin.fetchTopicMetadata({ topics: [topic] });
      await admin.disconnect();
      return topics[0]?.partitions.length ?? 0;
    },
  };
};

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
  // kafkajs's own retry is off, since it can skip a partition whose leader has moved and still report success. Related
  // reports: https://github.com/tulios/kafkajs/issues/1303 and https://github.com/tulios/kafkajs/pull/1798.
  // Its idempotent mode is off too, since it reuses sequence numbers after a failure and needs that retry.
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
      // kafkajs also silently skips a partition that has no leader or does not exist, so each must be in the answer.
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

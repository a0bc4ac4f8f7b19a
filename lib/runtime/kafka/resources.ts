import { readSettings } from '../../core/settings.ts';
import { type Bucket, openBucket } from '../aws/bucket.ts';
import { findKafka, KAFKA_SETTINGS, openSession } from './client.ts';
import { createProducer, type Producer } from './producer.ts';
import { createTopicReader, type TopicReader } from './reader.ts';

// A process has one bucket client and one producer, so that a stage and its runner share their connections.
let bucket: Bucket | undefined;
let producer: Producer | undefined;

export const sharedBucket = (): Bucket => (bucket ??= openBucket(readSettings(['bucket']).bucket));

export const sharedProducer = (): Producer => {
  if (producer) return producer;
  const settings = readSettings(KAFKA_SETTINGS);
  producer = createProducer({ ...settings, access: () => findKafka(settings), bucket: sharedBucket() });
  return producer;
};

/** It connects only at its first use. */
export const openReader = (): TopicReader => {
  const settings = readSettings(KAFKA_SETTINGS);
  return createTopicReader(async () => openSession(await findKafka(settings), settings.producer));
};

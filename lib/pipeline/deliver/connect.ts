import { readSettings } from '../../core/settings.ts';
import { openTable } from '../../runtime/aws/table.ts';
import { findKafka, KAFKA_SETTINGS } from '../../runtime/kafka/client.ts';
import { createProducer } from '../../runtime/kafka/producer.ts';
import { sharedBucket, sharedProducer } from '../../runtime/kafka/resources.ts';
import { readTopics } from '../topology/stages.ts';
import { DELIVERY_SETTINGS, type DeliveryOptions } from './context.ts';
import { createTopicCheck } from './message-channel.ts';

/** What `deliver` and `deliver-slow` both run on, from their settings. */
export const connectDelivery = (): DeliveryOptions => {
  const settings = readSettings([
    ...KAFKA_SETTINGS,
    ...DELIVERY_SETTINGS,
    'table',
    'allowedEndpoints',
    'fhirServerUrl',
    'fhirServerSecretArn',
  ]);
  const bucket = sharedBucket();
  const topicExists = createTopicCheck(createProducer({ ...settings, access: () => findKafka(settings), bucket }));
  return {
    ...settings,
    topics: readTopics(),
    table: openTable(settings.table),
    bucket,
    producer: sharedProducer(),
    topicExists,
  };
};

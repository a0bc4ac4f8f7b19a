// The `message` channel, which writes notifications to a subscriber's own Kafka topic.
import { HEADER } from '../../core/headers.ts';
import { encodeModifiedMessage } from '../../fhir/modified-message.ts';
import type { Producer } from '../../runtime/kafka/producer.ts';
import { type MessageChannel, type Policy, whyTopicRefused } from '../subscriptions/channel.ts';
import type { Attempt } from './attempt.ts';
import type { NotificationContent } from './notification.ts';

const TRUSTED_MS = { found: 60_000, missing: 1000 };
const MISSING = /^KAFKA_(UNKNOWN_TOPIC_OR_PARTITION|TOPIC_AUTHORIZATION_FAILED)$/;

/**
 * Asks Kafka whether a topic exists, and caches that. Give it its own producer, since a refusal cuts its connections.
 */
export const createTopicCheck = (producer: Pick<Producer, 'countPartitions'>) => {
  const answers = new Map<string, { exists: Promise<boolean>; until: number }>();
  const ask = (topic: string): Promise<boolean> =>
    producer
      .countPartitions(topic)
      .then(Boolean, (error) => (MISSING.test(error.code) ? false : Promise.reject(error)));

  return (topic: string): Promise<boolean> => {
    const known = answers.get(topic);
    if (known && Date.now() < known.until) return known.exists;
    const answer = { exists: ask(topic), until: Number.POSITIVE_INFINITY };
    answers.set(topic, answer);
    void answer.exists
      .catch(() => false)
      .then((exists) => {
        answer.until = Date.now() + TRUSTED_MS[exists ? 'found' : 'missing'];
      });
    return answer.exists;
  };
};

/** The sender only builds the record. The stage produces it, in order with the rest of its outputs. */
export const createMessageSender =
  (policy: Policy) =>
  async (channel: MessageChannel, content: NotificationContent): Promise<Attempt> => {
    // Check first, since a write that Kafka refuses would fail the whole batch, and every other subscription with it.
    const error = await whyTopicRefused(channel.topic, policy);
    if (error) return { error };
    const { event, key, subscriptionId, webhookId } = content;
    const headers = {
      [HEADER.webhookId]: webhookId,
      [HEADER.subscription]: subscriptionId,
      [HEADER.eventTime]: event.eventTime,
    };
    return { outputs: [{ topic: channel.topic, value: encodeModifiedMessage(event, key?.toString()), headers }] };
  };

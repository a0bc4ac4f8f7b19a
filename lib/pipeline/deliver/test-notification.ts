import { randomUUID } from 'node:crypto';
import type { Subscription } from '../subscriptions/subscription.ts';
import type { ChannelSender } from './channel-sender.ts';

const RESOURCE = { resourceType: 'Basic', id: 'wardwire-test', code: { text: 'A test notification from Wardwire' } };
/** The test must end before the API's gateway times out. */
const TIMEOUT_MS = 20_000;

/**
 * Sends a resource with no patient data as a delivery would. For a topic, it only checks that the topic can be used.
 */
export const sendTestNotification = async (channelSender: ChannelSender, subscription: Subscription) => {
  const { resourceType, id } = RESOURCE;
  const eventTime = new Date().toISOString();
  const event = { resourceType, id, operation: 'update', eventTime, json: JSON.stringify(RESOURCE) } as const;
  const started = performance.now();
  const { error, status, answer, outputs } = await channelSender(
    { ...subscription, sendsLatestVersion: false },
    { event, subscriptionId: subscription.id, webhookId: `test_${randomUUID()}` },
    { timeoutMs: TIMEOUT_MS },
  );
  const sent = status ? `HTTP ${status}` : 'it was sent';
  const success = outputs ? 'the topic exists, and nothing was written to it' : sent;
  return { isDelivered: !error, summary: error ?? success, body: answer, ms: Math.round(performance.now() - started) };
};

import { randomUUID } from 'node:crypto';
import type { Subscription } from '../subscriptions/subscription.ts';
import type { Courier } from './courier.ts';

const RESOURCE = { resourceType: 'Basic', id: 'wardwire-test', code: { text: 'A test notification from Wardwire' } };
/** It must be answered before the API's gateway gives up. */
const TIMEOUT_MS = 20_000;

/** Calls a rest-hook as a delivery would, with a resource about nobody. Of a topic, it checks that it can be used. */
export const sendTestNotification = async (courier: Courier, subscription: Subscription) => {
  const { resourceType, id } = RESOURCE;
  const eventTime = new Date().toISOString();
  const event = { resourceType, id, operation: 'update', eventTime, json: JSON.stringify(RESOURCE) } as const;
  const started = performance.now();
  const { error, status, answer, outputs } = await courier(
    { ...subscription, sendsLatestVersion: false },
    { event, subscriptionId: subscription.id, webhookId: `test_${randomUUID()}` },
    { timeoutMs: TIMEOUT_MS },
  );
  const success = outputs ? 'the topic exists, and nothing was written to it' : `HTTP ${status}`;
  return { isDelivered: !error, summary: error ?? success, body: answer, ms: Math.round(performance.now() - started) };
};

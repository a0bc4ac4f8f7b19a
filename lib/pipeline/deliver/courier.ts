import { describeSafely, OutageError } from '../../core/errors.ts';
import { HEADER } from '../../core/headers.ts';
import type { ResourceEvent } from '../../fhir/event.ts';
import { parseExactJson } from '../../fhir/json.ts';
import { encodeModifiedMessage } from '../../fhir/modified-message.ts';
import { withLatestVersion } from '../../fhir/read.ts';
import { asResource } from '../../fhir/resource.ts';
import { connectFhirServer, type FhirServerSettings } from '../../runtime/fhir-server.ts';
import type { Subscription } from '../subscriptions/subscription.ts';
import { type Policy, whyTopicRefused } from '../subscriptions/validate.ts';
import type { Attempt, AttemptLimits } from './attempt.ts';
import type { Message } from './notification.ts';
import { createRestHookSender } from './rest-hook.ts';

export type CourierOptions = Policy & FhirServerSettings;

/** Makes one attempt, on either kind of channel. It never throws. */
export type Courier = (subscription: Subscription, message: Message, limits: AttemptLimits) => Promise<Attempt>;

const withoutVersion = (event: ResourceEvent): ResourceEvent => {
  if (event.json === undefined) return { ...event, versionId: undefined };
  const resource = asResource(parseExactJson(event.json));
  const { versionId: _, ...meta } = resource.meta ?? {};
  // FHIR forbids an empty object.
  resource.meta = Object.keys(meta).length ? meta : undefined;
  return { ...event, versionId: undefined, json: JSON.stringify(resource) };
};

export const createCourier = (options: CourierOptions): Courier => {
  const server = connectFhirServer(options);
  const sendRestHook = createRestHookSender(options.allowedEndpoints);

  const eventFor = async (subscription: Subscription, event: ResourceEvent, signals: (AbortSignal | undefined)[]) => {
    let current = event;
    if (subscription.sendsLatestVersion) {
      if (!server) throw new OutageError('NO_FHIR_SERVER', 'deliver-latest-version needs a FHIR server');
      current = await withLatestVersion(server, event, AbortSignal.any(signals.filter((each) => each !== undefined)));
    }
    return subscription.stripsVersion ? withoutVersion(current) : current;
  };

  return async (subscription, message, limits) => {
    const { channel } = subscription;
    const endsAt = performance.now() + limits.timeoutMs;
    const readTimeout = subscription.sendsLatestVersion ? AbortSignal.timeout(Math.ceil(limits.timeoutMs)) : undefined;
    try {
      const event = await eventFor(subscription, message.event, [readTimeout, limits.signal]);
      const left = { ...limits, timeoutMs: Math.max(endsAt - performance.now(), 1) };
      if (channel.type === 'rest-hook') return await sendRestHook(channel, { ...message, event }, left);
      // A write that Kafka refused would fail the whole batch, and with it every other subscription.
      const error = await whyTopicRefused(channel.topic, options);
      if (error) return { error };
      const { key, subscriptionId, webhookId } = message;
      const headers = {
        [HEADER.webhookId]: webhookId,
        [HEADER.subscription]: subscriptionId,
        [HEADER.eventTime]: event.eventTime,
      };
      return { outputs: [{ topic: channel.topic, value: encodeModifiedMessage(event, key?.toString()), headers }] };
    } catch (error) {
      return { error: describeSafely(error), isTimeout: readTimeout?.aborted || undefined };
    }
  };
};

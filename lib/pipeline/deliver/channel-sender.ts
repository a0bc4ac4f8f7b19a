import { describeSafely, OutageError } from '../../core/errors.ts';
import type { ResourceEvent } from '../../fhir/event.ts';
import { parseExactJson } from '../../fhir/json.ts';
import { withLatestVersion } from '../../fhir/read.ts';
import { asResource } from '../../fhir/resource.ts';
import { connectFhirServer, type FhirServerSettings } from '../../runtime/fhir-server.ts';
import type { Channel, ChannelOf, Policy } from '../subscriptions/channel.ts';
import type { Subscription } from '../subscriptions/subscription.ts';
import type { Attempt, AttemptLimits } from './attempt.ts';
import { createMessageSender } from './message-channel.ts';
import type { NotificationContent } from './notification.ts';
import { createRestHookSender } from './rest-hook.ts';

export type ChannelSenderOptions = Policy & FhirServerSettings;

/** Makes one attempt, on any kind of channel. It never throws. */
export type ChannelSender = (
  subscription: Subscription,
  content: NotificationContent,
  limits: AttemptLimits,
) => Promise<Attempt>;

type Senders = {
  readonly [Type in Channel['type']]: (
    channel: ChannelOf<Type>,
    content: NotificationContent,
    limits: AttemptLimits,
  ) => Promise<Attempt>;
};

const withoutVersion = (event: ResourceEvent): ResourceEvent => {
  if (event.json === undefined) return { ...event, versionId: undefined };
  const resource = asResource(parseExactJson(event.json));
  const { versionId: _, ...meta } = resource.meta ?? {};
  // FHIR forbids an empty object.
  resource.meta = Object.keys(meta).length ? meta : undefined;
  return { ...event, versionId: undefined, json: JSON.stringify(resource) };
};

export const createChannelSender = (options: ChannelSenderOptions): ChannelSender => {
  const server = connectFhirServer(options);
  const senders: Senders = {
    'rest-hook': createRestHookSender(options.allowedEndpoints),
    message: createMessageSender(options),
  };
  const send = <Type extends Channel['type']>(
    channel: ChannelOf<Type>,
    content: NotificationContent,
    limits: AttemptLimits,
  ) => senders[channel.type](channel, content, limits);

  const eventFor = async (subscription: Subscription, event: ResourceEvent, signals: (AbortSignal | undefined)[]) => {
    let current = event;
    if (subscription.sendsLatestVersion) {
      if (!server) throw new OutageError('NO_FHIR_SERVER', 'deliver-latest-version needs a FHIR server');
      current = await withLatestVersion(server, event, AbortSignal.any(signals.filter((each) => each !== undefined)));
    }
    return subscription.stripsVersion ? withoutVersion(current) : current;
  };

  return async (subscription, content, limits) => {
    const endsAt = performance.now() + limits.timeoutMs;
    const readTimeout = subscription.sendsLatestVersion ? AbortSignal.timeout(Math.ceil(limits.timeoutMs)) : undefined;
    try {
      const event = await eventFor(subscription, content.event, [readTimeout, limits.signal]);
      const left = { ...limits, timeoutMs: Math.max(endsAt - performance.now(), 1) };
      return await send(subscription.channel, { ...content, event }, left);
    } catch (error) {
      return { error: describeSafely(error), isTimeout: readTimeout?.aborted || undefined };
    }
  };
};

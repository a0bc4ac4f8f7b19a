import { hash } from 'node:crypto';
import { PermanentError } from '../../core/errors.ts';
import { decodeEvent, type ResourceEvent } from '../../fhir/event.ts';
import { formatAddress, isId } from '../../fhir/resource.ts';
import { originOf } from '../../runtime/kafka/event.ts';
import type { StageRecord } from '../../runtime/kafka/stage.ts';

/** What a channel sends to a subscriber. */
export interface NotificationContent {
  readonly event: ResourceEvent;
  readonly subscriptionId: string;
  /** The same on every repeat. */
  readonly webhookId: string;
  readonly key?: Buffer | undefined;
}

/** One event for one subscription: a record of the delivery topic. */
export interface Notification extends NotificationContent {
  readonly record: StageRecord;
  /** A hash of the Kafka key, and so of the patient. A subscription's notifications in one lane are sent in order. */
  readonly lane: string;
}

export const readNotification = (record: StageRecord): Notification => {
  const event = decodeEvent(record);
  const { subscriptionId, operation } = event;
  if (!isId(subscriptionId)) throw new PermanentError('NOTIFICATION_INVALID', 'The record names no subscription');
  const identity = [record.eventId ?? originOf(record), subscriptionId, formatAddress(event), operation].join('\n');
  return {
    record,
    key: record.key,
    event,
    subscriptionId,
    webhookId: `msg_${hash('sha256', identity).slice(0, 32)}`,
    lane: hash('sha256', record.key ?? '', 'base64url').slice(0, 11),
  };
};

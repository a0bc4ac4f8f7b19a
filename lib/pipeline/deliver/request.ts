import { createHmac } from 'node:crypto';
import { HEADER } from '../../core/headers.ts';
import { formatReference } from '../../fhir/resource.ts';
import type { RestHook } from '../subscriptions/channel.ts';
import type { NotificationContent } from './notification.ts';

/** Follows the Standard Webhooks specification: https://www.standardwebhooks.com */
const signatureOf = (keys: readonly Buffer[], id: string, timestamp: string, body: Buffer | string): string =>
  keys
    .map((key) => `v1,${createHmac('sha256', key).update(`${id}.${timestamp}.`).update(body).digest('base64')}`)
    .join(' ');

/** The HTTP request of a notification. `headers` alternates names and values. */
export const requestOf = (hook: RestHook, { event, subscriptionId, webhookId }: NotificationContent) => {
  const { origin, pathname, search } = new URL(hook.endpoint);
  const isDelete = event.operation === 'delete';
  const isRestful = hook.method === 'PUT';
  const body = hook.payload && !isDelete ? event.json : undefined;
  const timestamp = String(Math.floor(Date.now() / 1000));
  const defaults = { 'user-agent': 'Wardwire', 'content-type': body && hook.payload };
  const ours = {
    [HEADER.webhookId]: webhookId,
    [HEADER.webhookTimestamp]: timestamp,
    [HEADER.webhookSignature]: signatureOf(hook.signingKeys, webhookId, timestamp, body ?? ''),
    [HEADER.subscription]: subscriptionId,
    [HEADER.operation]: event.operation,
    // The time comes from the input, so remove any character that a header cannot carry.
    [HEADER.eventTime]: event.eventTime?.replace(/[^ -~]/g, ''),
    // A subscription without a payload learns nothing of the resource.
    [HEADER.resource]: hook.payload && formatReference(event),
  };
  const added = [
    ...Object.entries(defaults).filter(([name]) => !hook.headers.some(([given]) => given === name)),
    ...Object.entries(ours),
  ].filter((header): header is [string, string] => Boolean(header[1]));
  return {
    origin,
    path: (isRestful ? `${pathname.replace(/\/+$/, '')}/${formatReference(event)}` : pathname) + search,
    method: isRestful && isDelete ? 'DELETE' : hook.method,
    headers: [...hook.headers, ...added].flat(),
    body,
  };
};

import type { LimitFunction } from 'p-limit';
import type { LimitByKey } from '../../core/concurrency.ts';
import { count } from '../../core/telemetry.ts';
import type { Batch } from '../../runtime/kafka/stage.ts';
import type { Subscription } from '../subscriptions/subscription.ts';
import { type Attempt, isRejection } from './attempt.ts';
import type { Breaker } from './breaker.ts';
import type { Courier } from './courier.ts';
import type { Notification } from './notification.ts';
import type { Paces } from './pace.ts';
import type { Rejections } from './rejections.ts';
import type { Tries } from './tries.ts';

/** Lambda allows 1,024 open files. */
export const MAX_OPEN_REQUESTS = 600;
const MIN_TIMEOUT_MS = 1000;

export interface DispatchOptions {
  readonly courier: Courier;
  readonly endpointSlots: LimitByKey;
  readonly allSlots: LimitFunction;
  readonly paces: Paces;
  readonly timeoutMs: number;
}

interface Recipient {
  readonly subscription: Subscription;
  readonly breaker: Breaker;
  /** The notification's failures so far. */
  readonly tries: Tries;
  /** How long to wait, where that is less than the subscriber has to answer. */
  readonly patienceMs?: number;
  /** Asked just before the request. */
  mayStart(): boolean;
}

const endpointOf = ({ channel }: Subscription): string =>
  channel.type === 'rest-hook' ? channel.endpoint : channel.topic;

/** Makes an attempt when its turn comes; or none, where by then the breaker is open or it may not start. */
export type Dispatch = (notification: Notification, to: Recipient) => Promise<Attempt | undefined>;

export const openDispatch =
  (options: DispatchOptions, { softDeadline, signal }: Batch, rejections: Rejections): Dispatch =>
  (notification, { subscription, breaker, tries, patienceMs = options.timeoutMs, mayStart }) => {
    const send = async (): Promise<Attempt> => {
      const sentAt = Date.now();
      const timeoutMs = Math.min(options.timeoutMs, patienceMs, Math.max(softDeadline - sentAt, MIN_TIMEOUT_MS));
      const attempt = await options.courier(subscription, notification, { timeoutMs, signal });
      options.paces.note(breaker.queue, attempt.isTimeout ? timeoutMs : Date.now() - sentAt);
      if (attempt.isTimeout && patienceMs < options.timeoutMs)
        return { error: 'The endpoint is slow to answer', isCutOff: true };
      count(attempt.error ? 'DeliveryFailures' : 'Delivered');
      if (!attempt.error) rejections.noteTaken(subscription.id, sentAt);
      else if (isRejection(attempt) && !tries.rejections) rejections.noteRejected(subscription.id);
      return attempt;
    };
    // The deadline also stops an invocation that was frozen past its lease, while another went on with its partition.
    const sendInTime = () => (Date.now() < softDeadline && mayStart() ? send() : undefined);
    return options.endpointSlots(endpointOf(subscription), () => options.allSlots(() => breaker.pass(sendInTime)));
  };

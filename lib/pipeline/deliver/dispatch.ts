import type { LimitFunction } from 'p-limit';
import type { LimitByKey } from '../../core/concurrency.ts';
import { count } from '../../core/telemetry.ts';
import type { Batch } from '../../runtime/kafka/stage.ts';
import type { Subscription } from '../subscriptions/subscription.ts';
import { type Attempt, isRejection } from './attempt.ts';
import type { AttemptHistory } from './attempt-history.ts';
import type { Breaker } from './breaker.ts';
import type { ChannelSender } from './channel-sender.ts';
import type { Notification } from './notification.ts';
import type { Rejections } from './rejections.ts';
import type { ResponseTimes } from './response-times.ts';

/** Lambda allows 1,024 open files. */
export const MAX_OPEN_REQUESTS = 600;
const MIN_TIMEOUT_MS = 1000;

export interface DispatchOptions {
  readonly channelSender: ChannelSender;
  readonly endpointSlots: LimitByKey;
  readonly allSlots: LimitFunction;
  readonly responseTimes: ResponseTimes;
  readonly timeoutMs: number;
}

interface Recipient {
  readonly subscription: Subscription;
  readonly breaker: Breaker;
  /** The notification's failures so far. */
  readonly history: AttemptHistory;
  /** How long to wait for the answer, if that is less than the subscriber's timeout. */
  readonly patienceMs?: number;
  /** Called just before the request, which is not made if this gives false. */
  mayStart(): boolean;
}

/** Waits for a free slot and makes an attempt. It gives nothing if the breaker or `mayStart` forbids that by then. */
export type Dispatch = (notification: Notification, to: Recipient) => Promise<Attempt | undefined>;

export const openDispatch =
  (options: DispatchOptions, { softDeadline, signal }: Batch, rejections: Rejections): Dispatch =>
  (notification, { subscription, breaker, history, patienceMs = options.timeoutMs, mayStart }) => {
    const send = async (): Promise<Attempt> => {
      const sentAt = Date.now();
      const timeoutMs = Math.min(options.timeoutMs, patienceMs, Math.max(softDeadline - sentAt, MIN_TIMEOUT_MS));
      const attempt = await options.channelSender(subscription, notification, { timeoutMs, signal });
      options.responseTimes.note(breaker.queue, attempt.isTimeout ? timeoutMs : Date.now() - sentAt);
      if (attempt.isTimeout && patienceMs < options.timeoutMs)
        return { error: 'The endpoint is slow to answer', isCutOff: true };
      count(attempt.error ? 'DeliveryFailures' : 'Delivered');
      if (!attempt.error) rejections.noteTaken(subscription.id, sentAt);
      else if (isRejection(attempt) && !history.rejections) rejections.noteRejected(subscription.id);
      return attempt;
    };
    // The deadline also stops an invocation that was frozen until its lease ran out and another took over.
    const sendInTime = () => (Date.now() < softDeadline && mayStart() ? send() : undefined);
    return options.endpointSlots(subscription.channel.endpoint, () => options.allSlots(() => breaker.pass(sendInTime)));
  };

import { PermanentError } from '../../core/errors.ts';
import type { Outcome, StageRecord } from '../../runtime/kafka/stage.ts';
import { asOf } from '../subscriptions/copies.ts';
import type { StoredSubscription } from '../subscriptions/items.ts';
import { NEVER } from '../subscriptions/queue-items.ts';
import { isRejection } from './attempt.ts';
import { afterFailure, giveUp, isExhausted, isParkedTooLong, noteOf, parkedTooLong } from './attempt-history.ts';
import type { Breaker } from './breaker.ts';
import type { DeliveryContext } from './context.ts';
import { readNotification } from './notification.ts';
import type { ParkedItem } from './parking.ts';
import type { SendWindow } from './send-window.ts';

export interface RetryContext extends DeliveryContext {
  readonly sendWindow: SendWindow;
  /** Produces the outcomes' outputs or error records, and their audit. */
  settle(outcomes: readonly Outcome[]): Promise<void>;
}

/** Decides when a subscription's parked notification is tried, and what becomes of it. */
export class Retrier {
  /** It is an error if the subscription has stopped. Everything parked then goes to the error topic. */
  subscription: StoredSubscription | PermanentError;
  isStopped = false;
  readonly breaker: Breaker;
  readonly #context: RetryContext;
  readonly #unsettled: Outcome[] = [];
  #settling = Promise.resolve();

  constructor(context: RetryContext, breaker: Breaker, subscription: StoredSubscription | PermanentError) {
    this.#context = context;
    this.breaker = breaker;
    this.subscription = subscription;
  }

  /** How long the last request took, if this process has made one. */
  get responseMs(): number | undefined {
    return this.subscription instanceof PermanentError ? 0 : this.#context.responseTimes.lastMsOf(this.breaker.queue);
  }

  get hasTime(): boolean {
    return !this.isStopped && this.#context.sendWindow.hasTimeFor(this.responseMs ?? this.#context.timeoutMs);
  }

  /** Whether a pause or the breaker holds back this item, and with it every younger one. */
  isBlocked(item: ParkedItem): boolean {
    const subscription = this.#recipientOf(item);
    if (subscription instanceof PermanentError) return false;
    return subscription.isPaused || (this.breaker.isBlocking && !this.#hasExpired(item, subscription));
  }

  dueAtOf(item: ParkedItem): number {
    const subscription = this.#recipientOf(item);
    if (subscription instanceof PermanentError) return 0;
    if (subscription.isPaused) return NEVER;
    const retryAt = item.triedAt < subscription.updatedAt ? 0 : item.retryAt;
    return this.#hasExpired(item, subscription) ? retryAt : Math.max(retryAt, this.breaker.queue.state.blockedUntil);
  }

  /** Gives the item as it stays parked, or nothing once it is delivered or given up. */
  advance(item: ParkedItem): Promise<ParkedItem | undefined> {
    return item.bytes ? this.#advance(item) : this.#context.largeSlots(() => this.#advance(item));
  }

  /** Produces the outcomes so far. One send runs at a time, which keeps the order on a subscriber's topic. */
  settle(): Promise<void> {
    const outcomes = this.#unsettled.splice(0);
    if (outcomes.length) this.#settling = this.#settling.then(() => this.#context.settle(outcomes));
    return this.#settling;
  }

  /** Time spent paused does not count, since resuming updates the subscription. */
  #hasExpired({ parkedAt }: ParkedItem, { updatedAt }: StoredSubscription): boolean {
    return Date.now() - Math.max(parkedAt, updatedAt) > this.#context.retryMs;
  }

  /** The item's subscription, or the reason why the item goes to the error topic. */
  #recipientOf({ parkedAt }: ParkedItem): StoredSubscription | PermanentError {
    return isParkedTooLong(parkedAt)
      ? parkedTooLong(this.breaker.queue.state.subscriptionId)
      : asOf(parkedAt, this.subscription);
  }

  async #advance(item: ParkedItem): Promise<ParkedItem | undefined> {
    if (this.dueAtOf(item) > Date.now() || !this.hasTime) return item;
    const recipient = this.#recipientOf(item);
    const record = await this.#context.parking.recordOf(item);
    // A batch that was running when the subscription was deleted may have parked this after its id was used again.
    const subscription = record ? asOf(record.timestamp, recipient) : recipient;
    let result: Outcome | ParkedItem;
    if (!record) result = this.#bodyMissing(item);
    else if (subscription instanceof PermanentError) result = { record, failure: subscription };
    else result = await this.#attempt(item, record, subscription);
    if (!('record' in result)) return result;
    this.#unsettled.push(result);
    if (!item.bytes) await this.settle();
    return undefined;
  }

  async #attempt(
    item: ParkedItem,
    record: StageRecord,
    subscription: StoredSubscription,
  ): Promise<Outcome | ParkedItem> {
    const { dispatch, rejections, sendWindow, timeoutMs } = this.#context;
    const [breaker, notification] = [this.breaker, readNotification(record)];
    let tookOthers = false;
    const mayStart = () => {
      // Check before the request as well as after it. A subscriber that recovers just after this rejection would
      // otherwise seem to have rejected only this notification.
      tookOthers = rejections.takesOthers(subscription.id);
      return !this.isStopped && this.subscription === subscription && sendWindow.admit(this.responseMs ?? timeoutMs);
    };
    const attempt = await dispatch(notification, { subscription, breaker, history: item, mayStart });
    const hasExpired = this.#hasExpired(item, subscription);
    if (!attempt) {
      const history = { attempts: item.attempts, error: item.error ?? breaker.queue.state.error };
      return hasExpired && breaker.isBlocking ? { record, failure: giveUp(subscription.id, history) } : item;
    }
    if (!attempt.error)
      return {
        record,
        handled: { outputs: attempt.outputs, note: noteOf(notification, 'delivered', { history: item, attempt }) },
      };
    if (item.attempts && breaker.isTripped) breaker.queue.set({ probesUntried: true });
    const history = afterFailure(item, attempt);
    const isSingledOut = isRejection(attempt) && tookOthers && rejections.takesOthers(subscription.id);
    return hasExpired || isExhausted(history, subscription, isSingledOut)
      ? { record, failure: giveUp(subscription.id, history, attempt) }
      : { ...item, ...history };
  }

  #bodyMissing({ offset, parkedAt }: ParkedItem): Outcome {
    const { topic, partition, subscriptionId } = this.breaker.queue.state;
    const position = { topic, partition, offset, timestamp: parkedAt };
    const message = `A large notification for ${subscriptionId} was removed from the bucket while parked`;
    return {
      record: { ...position, key: undefined, value: Buffer.alloc(0), headers: {}, eventId: undefined },
      failure: new PermanentError('BODY_MISSING', message),
    };
  }
}

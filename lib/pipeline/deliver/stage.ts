import { setTimeout as sleep } from 'node:timers/promises';
import { finishAll } from '../../core/concurrency.ts';
import { describeSafely, PermanentError } from '../../core/errors.ts';
import { HEADER } from '../../core/headers.ts';
import { count, logger } from '../../core/telemetry.ts';
import type { Handled, OpenBatch, Outcome, Stage, StageRecord } from '../../runtime/kafka/stage.ts';
import { asOf, type LookUp } from '../subscriptions/copies.ts';
import type { StoredSubscription } from '../subscriptions/items.ts';
import { emptyQueueItem, NEVER, type QueueItem } from '../subscriptions/queue-items.ts';
import type { Attempt } from './attempt.ts';
import { afterCutOff, afterFailure, giveUp, isExhausted, NO_ATTEMPTS, noteOf } from './attempt-history.ts';
import { Breaker } from './breaker.ts';
import { createDeliveryContexts, type DeliveryContext, type DeliveryOptions, isDueSoon } from './context.ts';
import { type Notification, readNotification } from './notification.ts';
import type { ParkedItem } from './parking.ts';
import { type Change, listLanes, Queue } from './queue.ts';
import { isTick } from './tick.ts';

/** What a batch keeps for one subscription. */
interface Subscriber {
  readonly queue: Queue;
  readonly breaker: Breaker;
  /** The notifications that this batch parks, by offset. They are written when the batch closes. */
  readonly parked: Map<number, ParkedItem>;
  readonly parkedLanes: Set<string>;
  lastNumber: number;
  firstSentAt?: number;
  isPaused?: boolean;
}

/** The change to a queue that takes in newly parked items. */
const withItems = (queue: QueueItem, items: readonly ParkedItem[], { lastNumber, isPaused }: Subscriber): Change => {
  const earliest = (time: (item: ParkedItem) => number, before = NEVER) => Math.min(before, ...items.map(time));
  return {
    isGrowing: undefined,
    through: Math.max(queue.through, lastNumber),
    lanes: queue.lanes === 'all' ? 'all' : listLanes([...queue.lanes, ...items.map(({ lane }) => lane)]),
    size: queue.size + items.length,
    oldestAt: earliest(({ parkedAt }) => parkedAt, queue.oldestAt),
    dueAt: isPaused ? NEVER : earliest(({ retryAt }) => Math.max(retryAt, queue.blockedUntil), queue.dueAt),
    error: queue.error ?? items.find(({ error }) => error)?.error,
  };
};

/** Delivers what can be delivered at once, and parks the rest for `deliver-slow`. */
class DeliveryBatch implements OpenBatch {
  readonly #context: DeliveryContext;
  readonly #lookUp: LookUp;
  readonly #subscribers = new Map<string, Subscriber>();
  /** By offset, when each request that was cut off would have timed out. It is removed once the table has that time. */
  readonly #cutOffs = new Map<number, number>();

  private constructor(context: DeliveryContext, lookUp: LookUp) {
    this.#context = context;
    this.#lookUp = lookUp;
  }

  static async open(context: DeliveryContext): Promise<DeliveryBatch> {
    const { lookUp, items } = await context.read();
    const batch = new DeliveryBatch(context, lookUp);
    // If the last batch failed while parking, it may have written a patient's later notifications without the earlier
    // ones. This batch is its repeat and parks them all again, so remove what it left.
    const removeLeftovers = async (queue: Queue) => {
      await context.parking.removeBeyond(queue.state);
      await queue.save(() => ({ isGrowing: undefined }));
    };
    const queues = items.map((item) => batch.#addSubscriber(item).queue);
    await finishAll(queues.filter(({ state }) => state.isGrowing).map(removeLeftovers));
    return batch;
  }

  async handle(record: StageRecord): Promise<Handled> {
    if (isTick(record)) return {};
    const { dispatch, patienceMs } = this.#context;
    const notification = readNotification(record);
    const subscription = asOf(record.timestamp, await this.#lookUp(notification.subscriptionId));
    if (subscription instanceof PermanentError) throw subscription;
    const subscriber = this.#subscriberOf(subscription);
    const { queue, breaker } = subscriber;
    if (subscription.isPaused) return this.#park(notification, subscriber, 'The subscription is paused');
    if (queue.holds(notification.lane) || subscriber.parkedLanes.has(notification.lane))
      return this.#park(notification, subscriber, 'An earlier notification is waiting');

    const mayStart = () => this.#maySend(subscriber);
    const attempt = await dispatch(notification, { subscription, breaker, history: NO_ATTEMPTS, patienceMs, mayStart });
    if (!attempt) return this.#park(notification, subscriber, queue.state.error ?? 'The endpoint is slow');
    if (!attempt.error)
      return { outputs: attempt.outputs, note: noteOf(notification, 'delivered', { history: NO_ATTEMPTS, attempt }) };
    if (attempt.isCutOff) {
      const history = afterCutOff(attempt, this.#context);
      this.#cutOffs.set(record.offset, history.retryAt);
      return this.#park(notification, subscriber, attempt.error, undefined, history);
    }
    const history = afterFailure(NO_ATTEMPTS, attempt);
    if (isExhausted(history, subscription, false)) throw giveUp(subscription.id, history, attempt);
    return this.#park(notification, subscriber, attempt.error, attempt, history);
  }

  async close(outcomes: readonly Outcome[]): Promise<void> {
    const { rejections, wake } = this.#context;
    const finished = new Set(outcomes.map(({ record }) => record.offset));
    const subscribers = [...this.#subscribers.values()];
    try {
      await rejections.save();
      await this.#store(subscribers, finished);
      for (const offset of finished) this.#cutOffs.delete(offset);
    } finally {
      await this.#waitForCutOffs();
    }
    // After a tick, wake `deliver-slow` even if nothing is due, since a subscription may have changed.
    const hasTick = outcomes.some(({ record }) => isTick(record));
    if (!subscribers.some(({ queue }) => !queue.isEmpty && (hasTick || isDueSoon(queue, this.#context)))) return;
    // A lost wake-up is made good by the next tick. Failing the batch would only send its notifications twice.
    await wake().catch((error) => logger.warn(`What is parked waits for the next tick: ${describeSafely(error)}`));
  }

  /**
   * The subscriber may still be working on a request that was cut off. If the notification could not be parked, the
   * batch's repeat knows nothing of that, and could send a newer state that the old request then overwrites.
   */
  async #waitForCutOffs(): Promise<void> {
    const ms = Math.max(0, ...this.#cutOffs.values()) - Date.now();
    if (ms > 0) await sleep(ms, undefined, { signal: this.#context.batch.signal }).catch(() => {});
  }

  #addSubscriber(item: QueueItem): Subscriber {
    const queue = new Queue(this.#context.table, this.#context.batch.signal, item);
    const subscriber: Subscriber = {
      queue,
      breaker: new Breaker(queue),
      parked: new Map(),
      parkedLanes: new Set(),
      lastNumber: item.through,
    };
    this.#subscribers.set(item.subscriptionId, subscriber);
    return subscriber;
  }

  #subscriberOf({ id, updatedAt, isPaused }: StoredSubscription): Subscriber {
    const subscriber = this.#subscribers.get(id) ?? this.#addSubscriber(emptyQueueItem(this.#context.source, id));
    subscriber.queue.noteUpdate(updatedAt);
    subscriber.isPaused = isPaused;
    return subscriber;
  }

  /** A batch sends only to a subscriber that is neither failing nor slow, and only for the length of the patience. */
  #maySend(subscriber: Subscriber): boolean {
    const { responseTimes, patienceMs } = this.#context;
    subscriber.firstSentAt ??= Date.now();
    return (
      !subscriber.breaker.isTripped &&
      !responseTimes.isSlow(subscriber.queue) &&
      Date.now() - subscriber.firstSentAt < patienceMs
    );
  }

  async #park(
    notification: Notification,
    subscriber: Subscriber,
    reason: string,
    attempt?: Attempt,
    history = NO_ATTEMPTS,
  ): Promise<Handled> {
    // The number comes from the clock and not the offset. A repeated batch must park its notifications behind their
    // first copies, which `deliver-slow` may be sending and removing just now.
    subscriber.lastNumber = Math.max(subscriber.lastNumber + 1, Date.now() * 1000);
    const item = await this.#context.parking.itemOf(notification, subscriber.lastNumber, history);
    subscriber.parked.set(notification.record.offset, item);
    subscriber.parkedLanes.add(item.lane);
    return { note: noteOf(notification, 'parked', { history: NO_ATTEMPTS, attempt, reason }) };
  }

  /** The items are written in no particular order, so `through` is raised to take them in only once all are written. */
  async #store(subscribers: readonly Subscriber[], finished: ReadonlySet<number>): Promise<void> {
    const changes = subscribers.map((subscriber) => ({
      subscriber,
      items: [...subscriber.parked].flatMap(([offset, item]) => (finished.has(offset) ? item : [])),
    }));
    await finishAll(
      changes.map(({ subscriber, items }) => subscriber.queue.save(() => (items.length ? { isGrowing: true } : {}))),
    );
    const growing = changes.filter(({ items }) => items.length);
    if (!growing.length) return;
    const parked = growing.flatMap(({ items }) => items);
    await this.#context.parking.put(parked);
    await finishAll(
      growing.map(({ subscriber, items }) => subscriber.queue.save((queue) => withItems(queue, items, subscriber))),
    );
    count('NotificationsParked', parked.length);
  }
}

export const createDeliverStage = (options: DeliveryOptions): Stage => {
  const contextOf = createDeliveryContexts(options);
  return {
    orderingKeyOf: ({ key, headers }) => `${headers[HEADER.subscription]} ${key?.toString('latin1') ?? ''}`,
    open: (batch) => DeliveryBatch.open(contextOf(batch, batch)),
  };
};

import { setTimeout as sleep } from 'node:timers/promises';
import { finishAll } from '../../core/concurrency.ts';
import { describeSafely, PermanentError } from '../../core/errors.ts';
import { count, logger } from '../../core/telemetry.ts';
import type { Handled, OpenBatch, Outcome, StageRecord } from '../../runtime/kafka/stage.ts';
import { asOf, type LookUp } from '../subscriptions/copies.ts';
import type { StoredSubscription } from '../subscriptions/items.ts';
import { emptyQueueItem, NEVER, type QueueItem } from '../subscriptions/queue-items.ts';
import type { Attempt } from './attempt.ts';
import { Breaker } from './breaker.ts';
import { type DeliveryContext, isDueSoon } from './context.ts';
import { type Notification, readNotification } from './notification.ts';
import type { ParkedItem } from './parking.ts';
import { type Change, listLanes, Queue } from './queue.ts';
import { isTick } from './tick.ts';
import { afterCutOff, afterFailure, giveUp, isExhausted, noteOf, UNTRIED } from './tries.ts';

/** What a batch knows of one subscription. */
interface Share {
  readonly queue: Queue;
  readonly breaker: Breaker;
  /** By offset. They are written when the batch closes. */
  readonly parked: Map<number, ParkedItem>;
  readonly parkedLanes: Set<string>;
  lastNumber: number;
  firstSentAt?: number;
  isPaused?: boolean;
}

const added = (queue: QueueItem, items: readonly ParkedItem[], { lastNumber, isPaused }: Share): Change => {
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
export class DeliveryBatch implements OpenBatch {
  readonly #context: DeliveryContext;
  readonly #lookUp: LookUp;
  readonly #shares = new Map<string, Share>();
  /** By offset, when each request that was cut off would have timed out. It is removed once the table has that time. */
  readonly #cutOffs = new Map<number, number>();

  private constructor(context: DeliveryContext, lookUp: LookUp) {
    this.#context = context;
    this.#lookUp = lookUp;
  }

  static async open(context: DeliveryContext): Promise<DeliveryBatch> {
    const { lookUp, items } = await context.read();
    const batch = new DeliveryBatch(context, lookUp);
    // A batch that broke off is now repeated, and what it wrote may lack a patient's earlier notifications.
    const mend = async (queue: Queue) => {
      await context.parking.removeBeyond(queue.state);
      await queue.save(() => ({ isGrowing: undefined }));
    };
    const queues = items.map((item) => batch.#addShare(item).queue);
    await finishAll(queues.filter(({ state }) => state.isGrowing).map(mend));
    return batch;
  }

  async handle(record: StageRecord): Promise<Handled> {
    if (isTick(record)) return {};
    const { dispatch, patienceMs } = this.#context;
    const notification = readNotification(record);
    const subscription = asOf(record.timestamp, await this.#lookUp(notification.subscriptionId));
    if (subscription instanceof PermanentError) throw subscription;
    const share = this.#shareOf(subscription);
    const { queue, breaker } = share;
    if (subscription.isPaused) return this.#park(notification, share, 'The subscription is paused');
    if (queue.holds(notification.lane) || share.parkedLanes.has(notification.lane))
      return this.#park(notification, share, 'An earlier notification is waiting');

    const mayStart = () => this.#maySend(share);
    const attempt = await dispatch(notification, { subscription, breaker, tries: UNTRIED, patienceMs, mayStart });
    if (!attempt) return this.#park(notification, share, queue.state.error ?? 'The endpoint is slow');
    if (!attempt.error)
      return { outputs: attempt.outputs, note: noteOf(notification, 'delivered', { tries: UNTRIED, attempt }) };
    if (attempt.isCutOff) {
      const tries = afterCutOff(attempt, this.#context);
      this.#cutOffs.set(record.offset, tries.retryAt);
      return this.#park(notification, share, attempt.error, undefined, tries);
    }
    const tries = afterFailure(UNTRIED, attempt);
    if (isExhausted(tries, subscription, false)) throw giveUp(subscription.id, tries, attempt);
    return this.#park(notification, share, attempt.error, attempt, tries);
  }

  async close(outcomes: readonly Outcome[]): Promise<void> {
    const { rejections, wake } = this.#context;
    const finished = new Set(outcomes.map(({ record }) => record.offset));
    const shares = [...this.#shares.values()];
    try {
      await rejections.save();
      await this.#store(shares, finished);
      for (const offset of finished) this.#cutOffs.delete(offset);
    } finally {
      await this.#waitForCutOffs();
    }
    // A tick wakes whatever is parked, since its subscription may have changed.
    const hasTick = outcomes.some(({ record }) => isTick(record));
    if (!shares.some(({ queue }) => !queue.isEmpty && (hasTick || isDueSoon(queue, this.#context)))) return;
    // To fail the batch would only send its notifications twice.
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

  #addShare(item: QueueItem): Share {
    const queue = new Queue(this.#context.table, this.#context.batch.signal, item);
    const share: Share = {
      queue,
      breaker: new Breaker(queue),
      parked: new Map(),
      parkedLanes: new Set(),
      lastNumber: item.through,
    };
    this.#shares.set(item.subscriptionId, share);
    return share;
  }

  #shareOf({ id, updatedAt, isPaused }: StoredSubscription): Share {
    const share = this.#shares.get(id) ?? this.#addShare(emptyQueueItem(this.#context.place, id));
    share.queue.follow(updatedAt);
    share.isPaused = isPaused;
    return share;
  }

  /** Only to a subscriber that is neither failing nor slow, and has not had its time of this batch. */
  #maySend(share: Share): boolean {
    const { paces, patienceMs } = this.#context;
    share.firstSentAt ??= Date.now();
    return !share.breaker.isTripped && !paces.isSlow(share.queue) && Date.now() - share.firstSentAt < patienceMs;
  }

  async #park(
    notification: Notification,
    share: Share,
    reason: string,
    attempt?: Attempt,
    tries = UNTRIED,
  ): Promise<Handled> {
    // Never the offset: a batch that is repeated must join the queue behind what is being delivered from it.
    share.lastNumber = Math.max(share.lastNumber + 1, Date.now() * 1000);
    const item = await this.#context.parking.itemOf(notification, share.lastNumber, tries);
    share.parked.set(notification.record.offset, item);
    share.parkedLanes.add(item.lane);
    return { note: noteOf(notification, 'parked', { tries: UNTRIED, attempt, reason }) };
  }

  /** The items are written in no order, so they join their queue only once they are all there. */
  async #store(shares: readonly Share[], finished: ReadonlySet<number>): Promise<void> {
    const changes = shares.map((share) => ({
      share,
      items: [...share.parked].flatMap(([offset, item]) => (finished.has(offset) ? item : [])),
    }));
    await finishAll(
      changes.map(({ share, items }) => share.queue.save(() => (items.length ? { isGrowing: true } : {}))),
    );
    const growing = changes.filter(({ items }) => items.length);
    if (!growing.length) return;
    const parked = growing.flatMap(({ items }) => items);
    await this.#context.parking.put(parked);
    await finishAll(growing.map(({ share, items }) => share.queue.save((queue) => added(queue, items, share))));
    count('NotificationsParked', parked.length);
  }
}

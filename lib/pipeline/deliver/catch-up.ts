import pLimit from 'p-limit';
import { finishAll } from '../../core/concurrency.ts';
import { PermanentError } from '../../core/errors.ts';
import type { Outcome } from '../../runtime/kafka/stage.ts';
import type { LookUp } from '../subscriptions/copies.ts';
import { NEVER, type QueueItem } from '../subscriptions/queue-items.ts';
import { Breaker } from './breaker.ts';
import { type DeliveryContext, isDueSoon } from './context.ts';
import { Drain } from './drain.ts';
import { Queue } from './queue.ts';
import { Retrier, type RetryContext } from './retrier.ts';
import { isParkedTooLong } from './tries.ts';
import type { Turn } from './turn.ts';

/** How often it looks for what `deliver` has parked meanwhile. */
const LOOK_EVERY_MS = 500;
const QUEUES_AT_ONCE = 16;
/** Past this much in memory, no more of the partition's notifications are read. */
const BUDGET_BYTES = 32_000_000;

/** One partition's share of a turn: it drains each queue that is due, and none waits for another's requests. */
export class CatchUp {
  readonly #context: RetryContext;
  readonly #breakers = new Map<string, Breaker>();
  readonly #drains = new Map<string, Drain>();
  readonly #limit = pLimit(QUEUES_AT_ONCE);
  #nudge = Promise.withResolvers<void>();

  constructor(context: DeliveryContext, turn: Turn, settle: (outcomes: readonly Outcome[]) => Promise<void>) {
    this.#context = { ...context, turn, settle };
  }

  async run(): Promise<void> {
    const { turn, wake } = this.#context;
    turn.working.add(this);
    try {
      while (await this.#look()) await this.#pause();
    } finally {
      await Promise.all(this.#drains.values().map((drain) => drain.stop()));
      turn.working.delete(this);
    }
    if (this.#isAnyDueSoon()) await wake();
  }

  #isAnyDueSoon(): boolean {
    return this.#breakers.values().some(({ queue }) => isDueSoon(queue, this.#context));
  }

  async #pause(): Promise<void> {
    const timer = setTimeout(this.#nudge.resolve, LOOK_EVERY_MS);
    await this.#nudge.promise;
    clearTimeout(timer);
    this.#nudge = Promise.withResolvers();
  }

  /** Resolves to whether the turn goes on. */
  async #look(): Promise<boolean> {
    const { read, rejections, turn } = this.#context;
    await rejections.save();
    const { lookUp, items } = await read();
    // Longest due first, so that one long backlog cannot use up the memory of every turn.
    items.sort((one, other) => one.dueAt - other.dueAt);
    await finishAll(items.map((item) => this.#limit(() => this.#tend(item, lookUp))));
    await rejections.save();
    turn.startClock();
    const isWorking = this.#drains.values().some(({ hasWork }) => hasWork) || (turn.isOpen && this.#isAnyDueSoon());
    turn.working[isWorking ? 'add' : 'delete'](this);
    return turn.working.size > 0;
  }

  async #tend(item: QueueItem, lookUp: LookUp): Promise<void> {
    const { table, batch } = this.#context;
    const id = item.subscriptionId;
    const breaker = this.#breakers.get(id) ?? new Breaker(new Queue(table, batch.signal, item));
    const { queue } = breaker;
    this.#breakers.set(id, breaker);
    queue.refresh(item);
    if (queue.isEmpty) return;
    const subscription = await lookUp(id);
    const isStopped = subscription instanceof PermanentError;
    // The id of a subscription that has stopped may be used again.
    if (isStopped) queue.set({ error: undefined, slowAt: undefined });
    else queue.follow(subscription.updatedAt);
    if (!isStopped && subscription.isPaused) queue.set({ dueAt: NEVER });
    // A batch that began during a pause may have put the queue to rest after it.
    else if (queue.state.dueAt === NEVER) queue.set({ dueAt: Date.now() });

    const { dueAt, oldestAt } = queue.state;
    const isDue = isStopped || dueAt <= Date.now() || isParkedTooLong(oldestAt);
    if (isDue && !this.#drains.has(id)) {
      const retrier = new Retrier(this.#context, breaker, subscription);
      if (retrier.hasTime) this.#drains.set(id, new Drain(this.#context.parking, retrier, () => this.#nudge.resolve()));
    }
    const drain = this.#drains.get(id);
    if (!drain) return queue.save();
    const hasRoom = this.#drains.values().reduce((sum, { bytes }) => sum + bytes, 0) < BUDGET_BYTES;
    await drain.step(subscription, hasRoom);
    // What has come due behind a drain takes a new one, from the front of the queue.
    if (!drain.hasWork && (queue.isEmpty || queue.state.dueAt <= Date.now())) this.#drains.delete(id);
  }
}

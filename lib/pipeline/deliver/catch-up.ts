import pLimit from 'p-limit';
import { finishAll } from '../../core/concurrency.ts';
import { PermanentError } from '../../core/errors.ts';
import type { Outcome } from '../../runtime/kafka/stage.ts';
import type { LookUp } from '../subscriptions/copies.ts';
import { NEVER, type QueueItem } from '../subscriptions/queue-items.ts';
import { isParkedTooLong } from './attempt-history.ts';
import { Breaker } from './breaker.ts';
import { type DeliveryContext, isDueSoon } from './context.ts';
import { Queue } from './queue.ts';
import { QueuePass } from './queue-pass.ts';
import { Retrier, type RetryContext } from './retrier.ts';
import type { SendWindow } from './send-window.ts';

/** How often the table is read for notifications that `deliver` has parked meanwhile. */
const POLL_EVERY_MS = 500;
const QUEUES_AT_ONCE = 16;
/** Past this much in memory, no more of the partition's notifications are read. */
const BUDGET_BYTES = 32_000_000;

/**
 * The work of one invocation of `deliver-slow` on one partition. It polls the partition's queues, and makes a pass over
 * each that is due. No queue waits for another's requests.
 */
export class CatchUp {
  readonly #context: RetryContext;
  readonly #breakers = new Map<string, Breaker>();
  readonly #passes = new Map<string, QueuePass>();
  readonly #limit = pLimit(QUEUES_AT_ONCE);
  #stepNow = Promise.withResolvers<void>();

  constructor(
    context: DeliveryContext,
    sendWindow: SendWindow,
    settle: (outcomes: readonly Outcome[]) => Promise<void>,
  ) {
    this.#context = { ...context, sendWindow, settle };
  }

  async run(): Promise<void> {
    const { sendWindow, wake } = this.#context;
    sendWindow.working.add(this);
    try {
      while (await this.#poll()) await this.#pause();
    } finally {
      await Promise.all(this.#passes.values().map((pass) => pass.stop()));
      sendWindow.working.delete(this);
    }
    if (this.#isAnyDueSoon()) await wake();
  }

  #isAnyDueSoon(): boolean {
    return this.#breakers.values().some(({ queue }) => isDueSoon(queue, this.#context));
  }

  async #pause(): Promise<void> {
    const timer = setTimeout(this.#stepNow.resolve, POLL_EVERY_MS);
    await this.#stepNow.promise;
    clearTimeout(timer);
    this.#stepNow = Promise.withResolvers();
  }

  /** Resolves to whether any partition of this invocation still has work. */
  async #poll(): Promise<boolean> {
    const { read, rejections, sendWindow } = this.#context;
    await rejections.save();
    const { lookUp, items } = await read();
    // The queue that has been due longest goes first, so that one backlog cannot take all the memory every time.
    items.sort((one, other) => one.dueAt - other.dueAt);
    await finishAll(items.map((item) => this.#limit(() => this.#advance(item, lookUp))));
    await rejections.save();
    sendWindow.startClock();
    const isWorking =
      this.#passes.values().some(({ hasWork }) => hasWork) || (sendWindow.isOpen && this.#isAnyDueSoon());
    sendWindow.working[isWorking ? 'add' : 'delete'](this);
    return sendWindow.working.size > 0;
  }

  async #advance(item: QueueItem, lookUp: LookUp): Promise<void> {
    const { table, batch } = this.#context;
    const id = item.subscriptionId;
    const breaker = this.#breakers.get(id) ?? new Breaker(new Queue(table, batch.signal, item));
    const { queue } = breaker;
    this.#breakers.set(id, breaker);
    queue.refresh(item);
    if (queue.isEmpty) return;
    const subscription = await lookUp(id);
    const isStopped = subscription instanceof PermanentError;
    // A new subscription may take this id, and must not inherit the old one's health.
    if (isStopped) queue.set({ error: undefined, slowAt: undefined });
    else queue.noteUpdate(subscription.updatedAt);
    if (!isStopped && subscription.isPaused) queue.set({ dueAt: NEVER });
    // A batch of `deliver` that began during a pause can mark the queue as never due after the pause has ended.
    else if (queue.state.dueAt === NEVER) queue.set({ dueAt: Date.now() });

    const { dueAt, oldestAt } = queue.state;
    const isDue = isStopped || dueAt <= Date.now() || isParkedTooLong(oldestAt);
    if (isDue && !this.#passes.has(id)) {
      const retrier = new Retrier(this.#context, breaker, subscription);
      if (retrier.hasTime)
        this.#passes.set(id, new QueuePass(this.#context.parking, retrier, () => this.#stepNow.resolve()));
    }
    const pass = this.#passes.get(id);
    if (!pass) return queue.save();
    const hasRoom = this.#passes.values().reduce((sum, { bytes }) => sum + bytes, 0) < BUDGET_BYTES;
    await pass.step(subscription, hasRoom);
    // A pass never goes back. If notifications that it has passed are due by now, the next poll starts a new pass.
    if (!pass.hasWork && (queue.isEmpty || queue.state.dueAt <= Date.now())) this.#passes.delete(id);
  }
}

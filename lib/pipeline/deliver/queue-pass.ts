import { finishAll } from '../../core/concurrency.ts';
import { NEVER, type QueueItem } from '../subscriptions/queue-items.ts';
import { NO_ATTEMPTS } from './attempt-history.ts';
import { PAGE_SIZE, type ParkedItem, type Parking } from './parking.ts';
import { type Change, listLanes } from './queue.ts';
import type { Retrier } from './retrier.ts';

/** How much of one lane's work is held in memory. An invocation would not reach more, and others need the room. */
const MAX_LANE_MS = 20_000;

/** A step costs several calls to the table. An early one pays off only for an endpoint that answers this quickly. */
const QUICK_MS = 100;

const withoutBytes = (item: ParkedItem): ParkedItem => ({ ...item, bytes: undefined });

/**
 * One pass over a subscription's parked notifications, oldest first, which takes in new ones as they come. Each lane
 * (one patient's notifications) is sent in order, and lanes run concurrently. Each call of `step` saves what the lanes
 * have done and reads the next page.
 */
export class QueuePass {
  readonly #parking: Parking;
  readonly #retrier: Retrier;
  /** Asks for the next step at once. */
  readonly #stepNow: () => void;
  readonly #startedAt = Date.now();
  /**
   * Notifications that always fail could fill the front of the queue, and take every probe of the breaker. So after one
   * has, the next pass skips those that have failed before. If it finds no others, the pass after it probes as usual.
   */
  readonly #probesUntried: boolean;
  /** For each running lane, the item that is being sent and those behind it. */
  readonly #running = new Map<string, ParkedItem[]>();
  readonly #runs = new Set<Promise<void>>();
  /** For each lane that can go no further in this pass, the first item that stays parked. */
  readonly #heads = new Map<string, ParkedItem>();
  /** For each lane, how many of the items that were read are still in the table. */
  readonly #left = new Map<string, number>();
  readonly #finished: ParkedItem[] = [];
  readonly #changed: ParkedItem[] = [];
  #readThrough = -1;
  /**
   * The last item read, without its attempts. It stands in for the unread ones, which are younger and mostly untried.
   */
  #lastRead: ParkedItem | undefined;
  #failure: { error: unknown } | undefined;

  constructor(parking: Parking, retrier: Retrier, stepNow: () => void) {
    this.#parking = parking;
    this.#retrier = retrier;
    this.#stepNow = stepNow;
    const { queue } = retrier.breaker;
    this.#probesUntried = queue.state.probesUntried === true;
    queue.set({ probesUntried: undefined });
  }

  get hasWork(): boolean {
    const hasNews = this.#finished.length > 0 || this.#changed.length > 0 || this.#failure !== undefined;
    return hasNews || this.#running.size > 0 || this.#wantsPage;
  }

  get bytes(): number {
    return this.#held.reduce((sum, { bytes }) => sum + (bytes?.length ?? 0), 0);
  }

  async step(subscription: Retrier['subscription'], mayRead: boolean): Promise<void> {
    if (this.#failure) throw this.#failure.error;
    this.#retrier.subscription = subscription;
    const removed = await this.#record();
    if (mayRead && this.#wantsPage) await this.#readPage();
    await this.#retrier.breaker.queue.save((item) => this.#summarize(item, removed));
    if (mayRead && this.#wantsPage) this.#stepNow();
  }

  /** Resolves when no request is open. */
  async stop(): Promise<void> {
    this.#retrier.isStopped = true;
    await Promise.all(this.#runs);
  }

  get #held(): ParkedItem[] {
    return [...this.#running.values()].flat();
  }

  get #wantsPage(): boolean {
    const retrier = this.#retrier;
    if (this.#readThrough >= retrier.breaker.queue.state.through || !retrier.hasTime) return false;
    return !(this.#lastRead && retrier.isBlocked(this.#lastRead)) && this.#held.length < PAGE_SIZE;
  }

  /** Writes the lanes' results to Kafka and then to the table. Resolves to how many items were removed. */
  async #record(): Promise<number> {
    const [finished, changed] = [this.#finished.splice(0), this.#changed.splice(0)];
    await this.#retrier.settle();
    await finishAll([this.#parking.remove(finished), this.#parking.put(changed)]);
    for (const { lane } of finished) this.#count(lane, -1);
    return finished.length;
  }

  #count(lane: string, more: number): void {
    const left = (this.#left.get(lane) ?? 0) + more;
    if (left) this.#left.set(lane, left);
    else this.#left.delete(lane);
  }

  async #readPage(): Promise<void> {
    const { subscriptionId, through } = this.#retrier.breaker.queue.state;
    const { items, end } = await this.#parking.page(subscriptionId, this.#readThrough, through);
    this.#readThrough = end;
    const last = items.at(-1);
    if (last) this.#lastRead = { ...withoutBytes(last), ...NO_ATTEMPTS, error: undefined };
    const lanes = [...Map.groupBy(items, ({ lane }) => lane)];
    // The least tried goes first, so that the breaker's probe is not always the one notification that always fails.
    lanes.sort(([, [one]], [, [other]]) => (one?.attempts ?? 0) - (other?.attempts ?? 0));
    const skipsTried = this.#probesUntried && this.#retrier.breaker.isTripped;
    for (const [lane, added] of lanes) {
      this.#count(lane, added.length);
      if (this.#heads.has(lane)) continue;
      const [first] = added;
      if (skipsTried && first?.attempts && !this.#running.has(lane)) this.#heads.set(lane, withoutBytes(first));
      else this.#extend(lane, added);
    }
  }

  #extend(lane: string, added: readonly ParkedItem[]): void {
    const items = this.#running.get(lane) ?? [];
    const room = Math.max(Math.ceil(MAX_LANE_MS / (this.#retrier.responseMs ?? 0)) - items.length, 0);
    items.push(...added.slice(0, room));
    const leftOut = added[room];
    if (leftOut) this.#heads.set(lane, withoutBytes(leftOut));
    if (this.#running.has(lane)) return;
    this.#running.set(lane, items);
    const run = this.#runLane(lane, items).finally(() => this.#runs.delete(run));
    this.#runs.add(run);
  }

  async #runLane(lane: string, items: ParkedItem[]): Promise<void> {
    try {
      for (let [item] = items; item; [item] = items) {
        const stays = await this.#retrier.advance(item);
        if (stays) {
          this.#heads.set(lane, withoutBytes(stays));
          if (stays !== item) this.#changed.push(stays);
          break;
        }
        this.#finished.push(item);
        items.shift();
        if (this.#finished.length === PAGE_SIZE / 2) this.#stepNow();
      }
    } catch (error) {
      this.#failure ??= { error };
      this.#retrier.isStopped = true;
      // Block the lane, so that a later page cannot overtake this item.
      if (items[0]) this.#heads.set(lane, withoutBytes(items[0]));
    }
    this.#running.delete(lane);
    if (!this.#running.size && (this.#retrier.responseMs ?? 0) < QUICK_MS) this.#stepNow();
  }

  /**
   * Works out the queue's new state. `deliver` may send directly to a lane that the queue does not list. So a lane is
   * dropped from the list only when the whole queue has been read, and none of the lane's items is left in the table.
   */
  #summarize(queue: QueueItem, removed: number): Change {
    const isAllRead = this.#readThrough >= queue.through;
    const firsts = [
      ...this.#heads.values(),
      ...this.#running.values().flatMap((items) => items.slice(0, 1)),
      ...this.#finished,
    ];
    if (!isAllRead) {
      if (!this.#lastRead) return {};
      firsts.push(this.#lastRead);
    }
    const least = (time: (item: ParkedItem) => number) =>
      firsts.reduce((sum, item) => Math.min(sum, time(item)), NEVER);
    const oldestAt = firsts.length ? least(({ parkedAt }) => parkedAt) : undefined;
    const dueAt = Math.max(
      least((item) => this.#retrier.dueAtOf(item)),
      this.#startedAt,
    );
    if (!isAllRead) return { oldestAt, dueAt, size: Math.max(queue.size - removed, 1) };
    const standing = this.#retrier.breaker.didLastSucceed ? undefined : queue.error;
    const error = standing ?? firsts.find((item) => item.error)?.error;
    const size = this.#left.values().reduce((sum, left) => sum + left, 0);
    return { oldestAt, dueAt, error, size, lanes: listLanes(this.#left.keys()) };
  }
}

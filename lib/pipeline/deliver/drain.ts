import { finishAll } from '../../core/concurrency.ts';
import { NEVER, type QueueItem } from '../subscriptions/queue-items.ts';
import { PAGE_SIZE, type ParkedItem, type Parking } from './parking.ts';
import { type Change, listLanes } from './queue.ts';
import type { Retrier } from './retrier.ts';
import { UNTRIED } from './tries.ts';

/** More of one patient's work than this would not be reached in a turn, and would only keep others out of memory. */
const MAX_LANE_MS = 20_000;

/** A step costs several calls to the table. Only an endpoint this quick gains by one ahead of its time. */
const QUICK_MS = 100;

const withoutBytes = (item: ParkedItem): ParkedItem => ({ ...item, bytes: undefined });

/**
 * One pass over a subscription's parked notifications, oldest first, which takes in new ones as they come. Each lane
 * runs by itself, and each `step` reads on and records what the lanes have done.
 */
export class Drain {
  readonly #parking: Parking;
  readonly #retrier: Retrier;
  /** Asks for the next step at once. */
  readonly #nudge: () => void;
  readonly #startedAt = Date.now();
  /**
   * Notifications that always fail could fill the front of the queue, and take every probe of the breaker. So after
   * one has, the next pass skips those that have failed before. If it finds no others, the pass after it probes as usual.
   */
  readonly #probesUntried: boolean;
  /** Of each lane that runs, the item in hand and those behind it. */
  readonly #running = new Map<string, ParkedItem[]>();
  readonly #runs = new Set<Promise<void>>();
  /** The first item that stays, of each lane that has one. */
  readonly #heads = new Map<string, ParkedItem>();
  /** How many of each lane were read, and are still in the table. */
  readonly #left = new Map<string, number>();
  readonly #finished: ParkedItem[] = [];
  readonly #changed: ParkedItem[] = [];
  #readThrough = -1;
  /** Stands for those that are not read yet, which are younger and mostly untried. */
  #lastRead: ParkedItem | undefined;
  #failure: { error: unknown } | undefined;

  constructor(parking: Parking, retrier: Retrier, nudge: () => void) {
    this.#parking = parking;
    this.#retrier = retrier;
    this.#nudge = nudge;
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
    await this.#retrier.breaker.queue.save((item) => this.#sumUp(item, removed));
    if (mayRead && this.#wantsPage) this.#nudge();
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

  /** Resolves to how many left the table. */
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
    if (last) this.#lastRead = { ...withoutBytes(last), ...UNTRIED, error: undefined };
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
    const room = Math.max(Math.ceil(MAX_LANE_MS / (this.#retrier.paceMs ?? 0)) - items.length, 0);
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
        if (this.#finished.length === PAGE_SIZE / 2) this.#nudge();
      }
    } catch (error) {
      this.#failure ??= { error };
      this.#retrier.isStopped = true;
      // Nothing may overtake it.
      if (items[0]) this.#heads.set(lane, withoutBytes(items[0]));
    }
    this.#running.delete(lane);
    if (!this.#running.size && (this.#retrier.paceMs ?? 0) < QUICK_MS) this.#nudge();
  }

  /** A lane is let go only when the whole queue is read, and the last of its items is out of the table. */
  #sumUp(queue: QueueItem, removed: number): Change {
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

import { randomUUID } from 'node:crypto';
import type { Table } from '../../runtime/aws/table.ts';
import { emptyQueueItem, hasParked, NEVER, type QueueItem, replaceQueue } from '../subscriptions/queue-items.ts';

/** Keeps the item, which every batch reads, near 10 kB. */
const MAX_LANES = 1000;
const ERROR_KEPT_SECONDS = 3600;
const SLOWNESS_KEPT_SECONDS = 7 * 86_400;

export type Change = Partial<QueueItem>;

export const listLanes = (lanes: Iterable<string>): QueueItem['lanes'] => {
  const distinct = new Set(lanes);
  return distinct.size > MAX_LANES ? 'all' : [...distinct];
};

/** A healthy subscription needs no item. */
const toStore = (item: QueueItem): QueueItem | undefined => {
  if (hasParked(item) || item.isGrowing) return { ...item, expiresAt: undefined };
  if (!item.error && !item.slowAt) return undefined;
  const keptSeconds = item.error ? ERROR_KEPT_SECONDS : SLOWNESS_KEPT_SECONDS;
  return { ...item, expiresAt: item.expiresAt ?? Math.ceil(Date.now() / 1000) + keptSeconds };
};

/**
 * One subscription on one partition: its stored item, and the changes that are yet to be saved. `deliver` adds to a
 * queue while `deliver-slow` takes from it, so a change is made again on whatever the other has written meanwhile.
 */
export class Queue {
  readonly #table: Table;
  readonly #signal: AbortSignal;
  #stored: QueueItem;
  #unsaved: Change = {};
  #state: QueueItem;

  constructor(table: Table, signal: AbortSignal, stored: QueueItem) {
    this.#table = table;
    this.#signal = signal;
    this.#stored = stored;
    this.#state = stored;
  }

  get state(): QueueItem {
    return this.#state;
  }

  get isEmpty(): boolean {
    return !hasParked(this.#state);
  }

  holds(lane: string): boolean {
    const { lanes } = this.#state;
    return lanes === 'all' || lanes.includes(lane);
  }

  /** Takes a newer reading of the item. */
  refresh(stored: QueueItem): void {
    this.#stored = stored;
    this.#state = { ...stored, ...this.#unsaved };
  }

  set(change: Change): void {
    for (const [name, value] of Object.entries(change))
      if (this.#state[name as keyof Change] !== value) {
        this.#unsaved = { ...this.#unsaved, [name]: value };
        this.refresh(this.#stored);
      }
  }

  /** Any change to the subscription may have mended it, so it ends the back-off. */
  follow(updatedAt: number): void {
    if (this.#state.changedAt === updatedAt) return;
    this.set({ changedAt: updatedAt, failures: 0, blockedUntil: 0, dueAt: this.isEmpty ? NEVER : Date.now() });
  }

  /** Writes what was set and what `revise` makes of the newest item, if that changes anything. One call at a time. */
  async save(revise: (item: QueueItem) => Change = () => ({})): Promise<void> {
    const [known, unsaved, state] = [this.#stored, this.#unsaved, this.#state];
    const next = toStore({ ...state, ...revise(state) });
    if (JSON.stringify(next) === JSON.stringify(toStore(known))) return this.#forget(unsaved, known);
    const written = next && { ...next, revision: randomUUID() };
    const newer = await replaceQueue(this.#table, known, written, this.#signal);
    if (!newer) return this.#forget(unsaved, written ?? emptyQueueItem(known, known.subscriptionId));
    this.refresh(newer);
    return this.save(revise);
  }

  /** What was set during the write stays for the next. */
  #forget(saved: Change, stored: QueueItem): void {
    const isNewer = ([name, value]: [string, unknown]) => !(name in saved) || saved[name as keyof Change] !== value;
    this.#unsaved = Object.fromEntries(Object.entries(this.#unsaved).filter(isNewer));
    this.refresh(stored);
  }
}

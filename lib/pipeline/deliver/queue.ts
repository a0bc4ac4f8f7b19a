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
 * queue while `deliver-slow` takes from it, so after a conflict a change is applied again to the newer item.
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

  /** Replaces the stored item with a newer copy, and keeps the unsaved changes. */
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

  /** Ends the back-off if the subscription has changed, since the change may have mended it. */
  noteUpdate(updatedAt: number): void {
    if (this.#state.changedAt === updatedAt) return;
    this.set({ changedAt: updatedAt, failures: 0, blockedUntil: 0, dueAt: this.isEmpty ? NEVER : Date.now() });
  }

  /**
   * Writes what was `set`, and what `revise` makes of the newest item, unless nothing changes. Calls must not overlap.
   */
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

  /** Drops the changes that are now saved. Any that were set during the write stay for the next one. */
  #forget(saved: Change, stored: QueueItem): void {
    const isNewer = ([name, value]: [string, unknown]) => !(name in saved) || saved[name as keyof Change] !== value;
    this.#unsaved = Object.fromEntries(Object.entries(this.#unsaved).filter(isNewer));
    this.refresh(stored);
  }
}

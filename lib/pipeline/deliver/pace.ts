import type { Queue } from './queue.ts';

/** The share of the patience that an endpoint's answers may take on average. */
const QUICK_SHARE = 0.25;
/** How much the newest answer counts in the average. */
const NEWEST_SHARE = 0.25;
const DOUBT_MS = 30_000;

interface Pace {
  readonly lastMs: number;
  readonly averageMs: number;
  readonly slowAt: number | undefined;
}

const isRecent = (slowAt: number | undefined): boolean => slowAt !== undefined && Date.now() - slowAt < DOUBT_MS;

/** How long each subscriber takes to answer, as far as this process has seen. It marks the queues of slow ones. */
export class Paces {
  readonly #patienceMs: number;
  readonly #paces = new Map<string, Pace>();

  constructor(patienceMs: number) {
    this.#patienceMs = patienceMs;
  }

  lastMsOf({ state }: Queue): number | undefined {
    return this.#paces.get(state.subscriptionId)?.lastMs;
  }

  /** What one partition has just found out, the next need not wait to see. */
  isSlow(queue: Queue): boolean {
    const slowAt = this.#paces.get(queue.state.subscriptionId)?.slowAt;
    if (!queue.state.slowAt && isRecent(slowAt)) queue.set({ slowAt });
    return queue.state.slowAt !== undefined;
  }

  note(queue: Queue, lastMs: number): void {
    const { subscriptionId } = queue.state;
    const { averageMs: before = 0, slowAt } = this.#paces.get(subscriptionId) ?? {};
    const averageMs = before + (lastMs - before) * NEWEST_SHARE;
    const quickMs = this.#patienceMs * QUICK_SHARE;
    const isSlow = lastMs >= this.#patienceMs || Math.min(lastMs, averageMs) > quickMs;
    this.#paces.set(subscriptionId, { lastMs, averageMs, slowAt: isSlow ? Date.now() : slowAt });
    if (isSlow) queue.set({ slowAt: Date.now() });
    else if (lastMs <= quickMs && !isRecent(queue.state.slowAt)) queue.set({ slowAt: undefined });
  }
}

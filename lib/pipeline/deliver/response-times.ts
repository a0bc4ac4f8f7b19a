import type { Queue } from './queue.ts';

/** An endpoint is slow if its answers take more than this share of the patience on average. */
const QUICK_SHARE = 0.25;
/** How much the newest answer counts in the average. */
const NEWEST_SHARE = 0.25;
/** How long an endpoint counts as slow after its last slow answer. */
const STAYS_SLOW_MS = 30_000;

interface ResponseTime {
  readonly lastMs: number;
  readonly averageMs: number;
  readonly slowAt: number | undefined;
}

const isRecent = (slowAt: number | undefined): boolean => slowAt !== undefined && Date.now() - slowAt < STAYS_SLOW_MS;

/** How long each subscriber takes to answer, as far as this process has seen. It marks the queues of slow ones. */
export class ResponseTimes {
  readonly #patienceMs: number;
  readonly #times = new Map<string, ResponseTime>();

  constructor(patienceMs: number) {
    this.#patienceMs = patienceMs;
  }

  lastMsOf({ state }: Queue): number | undefined {
    return this.#times.get(state.subscriptionId)?.lastMs;
  }

  /** Also marks the queue if the subscriber was recently slow on another partition, which saves this one the wait. */
  isSlow(queue: Queue): boolean {
    const slowAt = this.#times.get(queue.state.subscriptionId)?.slowAt;
    if (!queue.state.slowAt && isRecent(slowAt)) queue.set({ slowAt });
    return queue.state.slowAt !== undefined;
  }

  note(queue: Queue, lastMs: number): void {
    const { subscriptionId } = queue.state;
    const { averageMs: before = 0, slowAt } = this.#times.get(subscriptionId) ?? {};
    const averageMs = before + (lastMs - before) * NEWEST_SHARE;
    const quickMs = this.#patienceMs * QUICK_SHARE;
    const isSlow = lastMs >= this.#patienceMs || Math.min(lastMs, averageMs) > quickMs;
    this.#times.set(subscriptionId, { lastMs, averageMs, slowAt: isSlow ? Date.now() : slowAt });
    if (isSlow) queue.set({ slowAt: Date.now() });
    else if (lastMs <= quickMs && !isRecent(queue.state.slowAt)) queue.set({ slowAt: undefined });
  }
}

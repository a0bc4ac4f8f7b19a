import { type Attempt, backOffMs, isRejection } from './attempt.ts';
import type { Queue } from './queue.ts';

const FAILURES_TO_TRIP = 5;
const MAX_BLOCK_MS = 60_000;

/** The circuit breaker of one subscription on one partition. It keeps its state in the queue's item. */
export class Breaker {
  didLastSucceed = false;
  readonly queue: Queue;
  #probe: Promise<unknown> | undefined;

  constructor(queue: Queue) {
    this.queue = queue;
  }

  /** Whether no request may start now, because of the breaker's back-off or a `Retry-After`. */
  get isBlocking(): boolean {
    return Date.now() < this.queue.state.blockedUntil;
  }

  /** Too many requests have failed and none has succeeded since, so only probes go through. */
  get isTripped(): boolean {
    return this.queue.state.failures >= FAILURES_TO_TRIP;
  }

  /** Runs `send` if the breaker allows. Once it has tripped, one probe goes first and the rest wait for its result. */
  async pass(send: () => Promise<Attempt> | undefined): Promise<Attempt | undefined> {
    while (this.#probe) await this.#probe;
    if (this.isBlocking) return undefined;
    const isProbe = this.isTripped;
    const noting = send()?.then((attempt) => {
      this.#note(attempt);
      if (isProbe) this.#probe = undefined;
      return attempt;
    });
    if (isProbe) this.#probe = noting;
    return noting;
  }

  #note(attempt: Attempt): void {
    const { queue } = this;
    const { error, isTimeout, isCutOff, retryAfterMs = 0 } = attempt;
    this.didLastSucceed = !error;
    // A success clears the error only if it ends an outage or nothing is parked. Another patient may still be failing.
    if (error || (queue.state.error && (queue.isEmpty || this.isTripped))) queue.set({ error, expiresAt: undefined });
    if (isCutOff) return;
    // A rejection does not trip the breaker, since only other notifications can show whose fault it is.
    if (!error || isRejection(attempt)) {
      queue.set({ failures: 0 });
      return;
    }
    // Concurrent requests fail together, so failures that arrive while it is already blocking are not counted.
    if (!this.isBlocking) queue.set({ failures: Math.max(queue.state.failures + 1, isTimeout ? FAILURES_TO_TRIP : 0) });
    const trips = queue.state.failures - FAILURES_TO_TRIP + 1;
    const waitMs = Math.max(retryAfterMs, trips > 0 ? backOffMs(trips, MAX_BLOCK_MS) : 0);
    if (waitMs) queue.set({ blockedUntil: Math.max(queue.state.blockedUntil, Date.now() + waitMs) });
  }
}

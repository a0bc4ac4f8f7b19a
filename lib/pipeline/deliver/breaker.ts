import { type Attempt, backOffMs, isRejection } from './attempt.ts';
import type { Queue } from './queue.ts';

const FAILURES_TO_OPEN = 5;
const MAX_OPEN_MS = 60_000;

/** The circuit breaker of a queue, in whose item it keeps its state. */
export class Breaker {
  didLastSucceed = false;
  readonly queue: Queue;
  #probe: Promise<unknown> | undefined;

  constructor(queue: Queue) {
    this.queue = queue;
  }

  /** Whether it lets nothing through just now. */
  get isOpen(): boolean {
    return Date.now() < this.queue.state.blockedUntil;
  }

  /** It has opened, and no request has succeeded since. */
  get isTripped(): boolean {
    return this.queue.state.failures >= FAILURES_TO_OPEN;
  }

  /** Runs `send` if the breaker allows. After it has opened, one probe goes first and decides for the rest. */
  async pass(send: () => Promise<Attempt> | undefined): Promise<Attempt | undefined> {
    while (this.#probe) await this.#probe;
    if (this.isOpen) return undefined;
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
    // One patient's success says nothing of another's failure.
    if (error || (queue.state.error && (queue.isEmpty || this.isTripped))) queue.set({ error, expiresAt: undefined });
    if (isCutOff) return;
    // Only other notifications can show whose fault a rejection is, so they are not held back.
    if (!error || isRejection(attempt)) {
      queue.set({ failures: 0 });
      return;
    }
    // Requests that were open together fail together, and count once.
    if (!this.isOpen) queue.set({ failures: Math.max(queue.state.failures + 1, isTimeout ? FAILURES_TO_OPEN : 0) });
    const openings = queue.state.failures - FAILURES_TO_OPEN + 1;
    const waitMs = Math.max(retryAfterMs, openings > 0 ? backOffMs(openings, MAX_OPEN_MS) : 0);
    if (waitMs) queue.set({ blockedUntil: Math.max(queue.state.blockedUntil, Date.now() + waitMs) });
  }
}

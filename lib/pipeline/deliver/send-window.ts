import type { Batch } from '../../runtime/kafka/stage.ts';

const MAX_OPEN_MS = 5000;

/**
 * Says when an invocation of `deliver-slow` may start a request. All its partitions share one window. While it is open,
 * for a few seconds, any request may start. After that, a request starts only if it should end before those that are
 * running. So quicker subscribers go on while the slowest finishes, and the invocation lasts no longer for it.
 */
export class SendWindow {
  /** The partitions that have work. While any has, the others keep polling for more. */
  readonly working = new Set<unknown>();
  readonly #softDeadline: number;
  readonly #openMs: number;
  #closesAt: number | undefined;
  #endsAt = 0;

  constructor({ softDeadline }: Batch, timeoutMs: number) {
    const left = softDeadline - Date.now();
    this.#softDeadline = softDeadline;
    this.#openMs = Math.min(Math.max(left - timeoutMs, left / 4), MAX_OPEN_MS);
  }

  get isOpen(): boolean {
    return Date.now() < Math.min(this.#closesAt ?? Infinity, this.#softDeadline);
  }

  /** Call it after the first read of the table, so that a slow table cannot use up every window. */
  startClock(): void {
    this.#closesAt ??= Date.now() + this.#openMs;
  }

  hasTimeFor(ms: number): boolean {
    return this.isOpen || Date.now() + ms < Math.min(this.#endsAt, this.#softDeadline);
  }

  /** Whether a request that should take this long may start now. If so, it is taken to have started. */
  admit(ms: number): boolean {
    if (this.isOpen) this.#endsAt = Math.max(this.#endsAt, Date.now() + ms);
    return this.hasTimeFor(ms);
  }
}

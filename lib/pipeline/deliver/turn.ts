import type { Batch } from '../../runtime/kafka/stage.ts';

const MAX_OPEN_MS = 5000;

/**
 * One invocation of `deliver-slow`, which all its partitions share. For some seconds any request may start. After that
 * one starts only if it should end before those that are open, so that the quicker go on while the slowest finishes.
 */
export class Turn {
  /** The partitions that have work in hand. While any has, the others stay and look for more. */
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

  /** Called after the first reading, so that a slow table cannot use up every turn. */
  startClock(): void {
    this.#closesAt ??= Date.now() + this.#openMs;
  }

  hasTimeFor(ms: number): boolean {
    return this.isOpen || Date.now() + ms < Math.min(this.#endsAt, this.#softDeadline);
  }

  /** Whether a request that should take this long may start now. */
  admit(ms: number): boolean {
    if (this.isOpen) this.#endsAt = Math.max(this.#endsAt, Date.now() + ms);
    return this.hasTimeFor(ms);
  }
}

/**
 * Outputs leave in input order, so those behind a record that fails could not be sent. This keeps such records from
 * starting. It speaks of records by their index in a round.
 */
export class Barrier {
  /** Those that failed in an earlier round, and have no outcome yet. Ascending. */
  readonly #suspects: Set<number>;
  #firstFailure = Infinity;
  #lastWithOutputs = -1;

  constructor(suspects: readonly number[]) {
    this.#suspects = new Set(suspects);
  }

  admits(index: number): boolean {
    // Each is repeated, since any of them may show that an outage is over.
    if (this.#suspects.has(index)) return true;
    const [firstSuspect = Infinity] = this.#suspects;
    // Work that leaves no outputs is finished even behind a failure, so a stage such as `store` goes on with other keys.
    return index < firstSuspect && (index < this.#firstFailure || this.#lastWithOutputs < this.#firstFailure);
  }

  noteFailure(index: number): void {
    this.#firstFailure = Math.min(this.#firstFailure, index);
  }

  noteOutcome(index: number, hasOutputs: boolean): void {
    this.#suspects.delete(index);
    if (hasOutputs) this.#lastWithOutputs = Math.max(this.#lastWithOutputs, index);
  }
}

/**
 * Outputs are produced in input order, so a record behind a failing one could not send its outputs. The barrier keeps
 * such records from starting. Records are identified by their index in the round.
 */
export class Barrier {
  /** The records that failed in an earlier round and have no outcome yet, in ascending order. */
  readonly #suspects: Set<number>;
  #firstFailure = Infinity;
  #lastWithOutputs = -1;

  constructor(suspects: readonly number[]) {
    this.#suspects = new Set(suspects);
  }

  admits(index: number): boolean {
    // Every record that failed before is run again, since any of them may show that an outage is over.
    if (this.#suspects.has(index)) return true;
    const [firstSuspect = Infinity] = this.#suspects;
    // A record with no outputs can finish behind a failure. So keep starting records until one of those has outputs.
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

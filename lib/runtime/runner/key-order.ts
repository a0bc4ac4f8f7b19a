/** Says which record may start next: the earliest whose predecessor with the same ordering key is done. */
export class KeyOrder {
  /** For each record's index, the index of the previous record with its key, or -1 where there is none. */
  readonly previous: number[];
  readonly #next: (number | undefined)[] = [];
  /** The records that may start, in descending order, so that the earliest is taken from the end of the array. */
  readonly #ready: number[] = [];

  constructor(keys: readonly (string | undefined)[]) {
    const last = new Map<string | undefined, number>();
    this.previous = keys.map((key, index) => {
      const previous = last.get(key) ?? -1;
      last.set(key, index);
      if (previous < 0) this.#ready.push(index);
      else this.#next[previous] = index;
      return previous;
    });
    this.#ready.reverse();
  }

  /** The earliest record that may start and that `isWanted` accepts. */
  peek(isWanted: (index: number) => boolean): number | undefined {
    return this.#ready.findLast(isWanted);
  }

  take(index: number): void {
    this.#ready.splice(this.#ready.lastIndexOf(index), 1);
  }

  /** The later records with this record's key. */
  *after(index: number): Generator<number> {
    for (let next = this.#next[index]; next !== undefined; next = this.#next[next]) yield next;
  }

  done(index: number): void {
    const next = this.#next[index];
    if (next !== undefined) this.#ready.splice(this.#ready.findLastIndex((other) => other > next) + 1, 0, next);
  }
}

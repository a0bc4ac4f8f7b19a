/** Hands out the indexes of a list, lowest first, each only after the one before it in its lane is done. */
export class Lanes {
  /** -1 for the first of a lane. */
  readonly previous: number[];
  readonly #next: (number | undefined)[] = [];
  /** Descending, so that the lowest is the cheapest to take. */
  readonly #ready: number[] = [];

  constructor(lanes: readonly (string | undefined)[]) {
    const last = new Map<string | undefined, number>();
    this.previous = lanes.map((lane, index) => {
      const previous = last.get(lane) ?? -1;
      last.set(lane, index);
      if (previous < 0) this.#ready.push(index);
      else this.#next[previous] = index;
      return previous;
    });
    this.#ready.reverse();
  }

  /** The lowest index whose turn it is, of those that are wanted. */
  peek(isWanted: (index: number) => boolean): number | undefined {
    return this.#ready.findLast(isWanted);
  }

  take(index: number): void {
    this.#ready.splice(this.#ready.lastIndexOf(index), 1);
  }

  /** The indexes after this one in its lane. */
  *after(index: number): Generator<number> {
    for (let next = this.#next[index]; next !== undefined; next = this.#next[next]) yield next;
  }

  done(index: number): void {
    const next = this.#next[index];
    if (next !== undefined) this.#ready.splice(this.#ready.findLastIndex((other) => other > next) + 1, 0, next);
  }
}

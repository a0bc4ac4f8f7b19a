import type { Delimiters } from './delimiters.ts';

/** A part that was read as one text, or one that was opened to read its own parts. */
type Extent = 'whole' | 'opened';
export type PartsRead = Map<number, Extent>;

/** More than any data type has. */
const MAX_PARTS = 30;

export const isPopulated = (raw: string, { component, repetition, subcomponent }: Delimiters): boolean =>
  raw[Symbol.iterator]().some((sign) => !`${component}${repetition}${subcomponent}" `.includes(sign));

/**
 * Which components and subcomponents of a message have been read. They are kept by their text and not their position,
 * because a doctor or a ward that a message repeats is converted only once.
 */
export class PartReads {
  readonly #delimiters: Delimiters;
  readonly #byText = new Map<string, PartsRead>();

  constructor(delimiters: Delimiters) {
    this.#delimiters = delimiters;
  }

  of(raw: string, separator: string): PartsRead {
    const read = this.#byText.get(separator + raw) ?? new Map();
    this.#byText.set(separator + raw, read);
    return read;
  }

  /** The populated parts of one repetition that nobody read, such as `8` or `4.3`. */
  unreadIn(raw: string, separator = this.#delimiters.component): string[] {
    const read = this.#byText.get(separator + raw);
    return raw.split(separator, MAX_PARTS).flatMap((part, index) => {
      const extent = read?.get(index + 1);
      if (extent === 'whole' || !isPopulated(part, this.#delimiters)) return [];
      if (!extent) return `${index + 1}`;
      if (separator === this.#delimiters.subcomponent) return [];
      return this.unreadIn(part, this.#delimiters.subcomponent).map((inner) => `${index + 1}.${inner}`);
    });
  }
}

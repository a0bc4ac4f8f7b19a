import { formatCount, printable } from '../../text/terminal.ts';
import { underFeed } from './settings.ts';

const MAX_ROWS = 10_000;
const MAX_FEEDS = 1000;
const INDENT = ' '.repeat(13);

/** The message in which something was found. */
export interface Source {
  /** Such as `day.hl7, message 12`. */
  readonly where: string;
  /** Its sender's key under `feeds`. Unset where even that cannot be read. */
  readonly feed?: string | undefined;
}

interface Row {
  count: number;
  readonly where: string;
  readonly feeds: Set<string>;
  readonly setting: string | undefined;
}

/** A piece of a message keeps the whole message in memory, and a copy does not. */
export const detached = <Value>(value: Value): Value => structuredClone(value);

export const counted = (count: number, text: string): string => `${`${count}`.padStart(9)}  ${printable(text)}`;
export const indented = (text: string): string => `${INDENT}${printable(text)}`;
export const section = (title: string, lines: readonly string[]): string[] =>
  lines.length ? ['', title, ...lines] : [];

const adviceFor = (setting: string | undefined, [feed = '*', ...others]: Iterable<string>): string => {
  if (!setting) return 'No setting answers this.';
  return underFeed(feed, setting) + (others.length ? `, and so for ${formatCount(others.length, 'other sender')}` : '');
};

/** Counts findings by their text, and keeps where each was first seen and the setting that answers it. */
export class Tally {
  readonly #rows = new Map<string, Row>();
  #leftOut = 0;

  add(name: string, { where, feed }: Source, setting?: () => string | undefined): void {
    let row = this.#rows.get(name);
    if (!row && this.#rows.size === MAX_ROWS) return void this.#leftOut++;
    if (!row) {
      row = { count: 0, where, feeds: new Set(), setting: detached(setting?.()) };
      this.#rows.set(detached(name), row);
    }
    row.count++;
    if (feed && !row.feeds.has(feed) && row.feeds.size < MAX_FEEDS) row.feeds.add(detached(feed));
  }

  /** A line for each finding, and no more. */
  counts(): string[] {
    return this.#lines((rows) => rows.map(([name, { count }]) => counted(count, name)));
  }

  /** Each finding with its first message and its setting. */
  each(): string[] {
    return this.#lines((rows) =>
      rows.flatMap(([name, { count, where, feeds, setting }]) => [
        counted(count, name),
        indented(`First in ${where}`),
        indented(adviceFor(setting, feeds)),
      ]),
    );
  }

  /** The findings that one setting answers, and then that setting. */
  bySetting(): string[] {
    return this.#lines((rows) =>
      [...Map.groupBy(rows, ([, { setting }]) => setting)].flatMap(([setting, group]) => [
        ...group.map(([name, { count }]) => counted(count, name)),
        indented(adviceFor(setting, new Set(group.flatMap(([, { feeds }]) => [...feeds])))),
      ]),
    );
  }

  #lines(format: (rows: [string, Row][]) => string[]): string[] {
    const rows = [...this.#rows].sort(([one], [other]) => one.localeCompare(other, 'en', { numeric: true }));
    return [...format(rows), ...(this.#leftOut ? [counted(this.#leftOut, 'of other kinds')] : [])];
  }
}

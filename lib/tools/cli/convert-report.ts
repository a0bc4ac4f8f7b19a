import type { Conversion } from '../../convert/converter.ts';
import { formatCount, printable } from '../text/terminal.ts';

const MAX_ROWS = 10_000;

const tally = (counts: Map<string, number>, name: string): void => {
  if (counts.size < MAX_ROWS || counts.has(name)) counts.set(name, (counts.get(name) ?? 0) + 1);
};

const section = (title: string, counts: ReadonlyMap<string, number>): string[] => {
  const rows = [...counts].sort(([one], [other]) => one.localeCompare(other, 'en', { numeric: true }));
  return rows.length
    ? ['', title, ...rows.map(([name, count]) => `${`${count}`.padStart(9)}  ${printable(name)}`)]
    : [];
};

/** `OBX-5 (OBX 2)` counts as `OBX-5`. */
const withoutOccurrence = (text: string): string => text.replace(/ \([A-Z0-9]{3} \d+\)/, '');

/** Counts what happened to a whole input. It holds positions and causes, and no values. */
export class ConversionReport {
  readonly totals = { converted: 0, ignored: 0, refused: 0 };
  readonly #types = new Map<string, number>();
  readonly #refusals = new Map<string, number>();
  readonly #warnings = new Map<string, number>();
  readonly #unmapped = new Map<string, number>();

  add(conversion: Conversion): void {
    this.totals[conversion.status]++;
    tally(this.#types, conversion.status === 'ignored' ? `${conversion.type} (ignored)` : conversion.type);
    if (conversion.status === 'ignored') return;
    for (const { position, message } of conversion.warnings)
      tally(this.#warnings, `${withoutOccurrence(position)}: ${message}`);
    for (const position of conversion.unmapped ?? [])
      tally(this.#unmapped, position.replace('~', ' (repetitions after the first)'));
  }

  addRefusal(reason: string): void {
    this.totals.refused++;
    tally(this.#refusals, withoutOccurrence(reason));
  }

  get summary(): string {
    const { converted, ignored, refused } = this.totals;
    return `Converted ${formatCount(converted, 'message')}, ignored ${ignored} and refused ${refused}.`;
  }

  toString(): string {
    const unmapped = section('Populated fields that were not mapped', this.#unmapped);
    return [
      this.summary,
      ...section('Message types', this.#types),
      ...section('Refusals', this.#refusals),
      ...section('Warnings', this.#warnings),
      ...(unmapped.length || !this.totals.converted ? unmapped : ['', 'Every populated field was mapped.']),
    ].join('\n');
  }
}

import { UsageError } from '../../core/errors.ts';
import type { Period } from '../../runtime/kafka/span.ts';

const UNITS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 } as const;
const DATE_AND_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/i;

const parseTime = (option: string, text: string): number => {
  const [, amount, unit] = /^(\d+(?:\.\d+)?) ?([dhms])$/.exec(text.toLowerCase()) ?? [];
  if (unit) return Math.max(0, Math.round(Date.now() - Number(amount) * UNITS[unit as keyof typeof UNITS]));
  const [, date, clock = '00:00', offset = ''] = DATE_AND_TIME.exec(text) ?? [];
  const time = Date.parse(`${date}T${clock}${offset.toUpperCase()}`);
  // `Date` would take 30 February for a day in March.
  if (time >= 0 && new Date(`${date}`).toISOString().startsWith(`${date}`)) return time;
  throw new UsageError(`--${option} ${text} is not a time. Write an age such as 2h, or 2026-03-01T08:30`);
};

export const parsePeriod = (values: { since?: string | undefined; until?: string | undefined }): Period => {
  const [since, until] = (['since', 'until'] as const).map((option) =>
    values[option] === undefined ? undefined : parseTime(option, values[option]),
  );
  if ((since ?? 0) >= (until ?? Infinity)) throw new UsageError('--since must be earlier than --until');
  return { since, until };
};

/** In UTC, as `--since` takes it. */
export const formatTime = (time: number): string => new Date(time).toISOString().replace(/\.\d+Z$/, 'Z');

const formatDuration = (milliseconds: number): string => {
  const [unit, size] = Object.entries(UNITS).find(([, each]) => milliseconds >= 2 * each) ?? ['s', UNITS.s];
  return `${Math.max(0, Math.floor(milliseconds / size))}${unit}`;
};

export const formatAge = (time: number | undefined): string | undefined =>
  time === undefined ? undefined : `${formatDuration(Date.now() - time)} ago`;

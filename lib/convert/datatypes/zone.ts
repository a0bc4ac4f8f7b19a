import { UsageError } from '../../core/errors.ts';

export interface Zone {
  /**
   * The offsets, in minutes, that a wall-clock time can have, given as if it were UTC: two in the hour that the clocks
   * repeat (the earlier instant first), and none in the hour that they skip.
   */
  offsetsOf(wallClock: number): readonly number[];
  offsetAt(instant: number): number;
}

export const MINUTE = 60_000;
export const DAY = 24 * 60 * MINUTE;
const MAX_REMEMBERED_DAYS = 50_000;

const formatFor = (timeZone: string): Intl.DateTimeFormat => {
  try {
    return new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  } catch {
    throw new UsageError(`"${timeZone}" is not a time zone: use an IANA name such as America/Chicago`);
  }
};

export const zoneNamed = (name: string): Zone => {
  const format = formatFor(name);
  const offsetAt = (instant: number): number => {
    const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(format.format(instant)) ?? [];
    return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
  };
  // Intl takes microseconds, so it is asked once for each day: which offsets hold shortly before and after it.
  const days = new Map<number, number[]>();
  const offsetsAround = (day: number): number[] => {
    if (days.size > MAX_REMEMBERED_DAYS) days.clear();
    const offsets = [...new Set([offsetAt((day - 1) * DAY), offsetAt((day + 2) * DAY)])];
    days.set(day, offsets);
    return offsets;
  };
  return {
    offsetAt,
    offsetsOf(wallClock) {
      const day = Math.floor(wallClock / DAY);
      const offsets = days.get(day) ?? offsetsAround(day);
      return offsets.length === 1
        ? offsets
        : offsets.filter((offset) => offsetAt(wallClock - offset * MINUTE) === offset);
    },
  };
};

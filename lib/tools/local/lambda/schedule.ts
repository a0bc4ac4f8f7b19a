import { UsageError } from '../../../core/errors.ts';
import type { LocalFunction } from './function.ts';

/** Nobody wants to wait a minute for a retry while watching. */
const SPEED_UP = 30;
const UNIT_MS: Readonly<Record<string, number>> = { minute: 60_000, hour: 3_600_000, day: 86_400_000 };

/** Invokes `target` as an EventBridge rule would, only more often. Call the result to stop. */
export const startSchedule = (expression: string, target: LocalFunction, input: string | undefined): (() => void) => {
  const [, count, unit = ''] = /^rate\((\d+) (minute|hour|day)s?\)$/.exec(expression) ?? [];
  if (!count) throw new UsageError(`The local runner knows only rate() schedules, and not ${expression}`);
  const timer = setInterval(
    () => {
      const event = { source: 'aws.events', 'detail-type': 'Scheduled Event', time: new Date(), detail: {} };
      if (!target.isBusy) target.invoke(JSON.stringify(input ? JSON.parse(input) : event));
    },
    (Number(count) * Number(UNIT_MS[unit])) / SPEED_UP,
  );
  return () => clearInterval(timer);
};

import { setTimeout as sleep } from 'node:timers/promises';
import type { Backlog, Operator } from '../../local/operator.ts';
import { remark } from '../../text/terminal.ts';

const PATIENCE_MS = 5 * 60_000;
const REMARK_EVERY_MS = 3000;

const describe = ({ lag, subscriptions }: Backlog): string =>
  [
    ...[...lag].flatMap(([name, count]) => (count ? `${count} for ${name}` : [])),
    ...[...subscriptions].flatMap(([id, { parked, error }]) =>
      parked ? `${parked} parked for ${id}${error ? ` (${error})` : ''}` : [],
    ),
  ].join(', ');

/** Waits until nothing is left to do, or nothing has moved for five minutes, and gives what is left. */
export const settle = async (
  operator: Pick<Operator, 'backlog'>,
  patienceMs = PATIENCE_MS,
): Promise<string | undefined> => {
  // Retries make the counts go up and down, so only a state that has not been seen before counts as progress.
  const seen = new Set<string>();
  let [movedAt, remarkedAt, remarked] = [Date.now(), Date.now(), ''];
  for (let round = 1; ; round++) {
    const backlog = await operator.backlog();
    if (backlog.isIdle && !backlog.parked) return undefined;
    const state = describe(backlog);
    if (!seen.has(state)) movedAt = Date.now();
    seen.add(state);
    if (state && Date.now() - movedAt > patienceMs) return state;
    if (
      state &&
      state !== remarked &&
      Date.now() - remarkedAt > REMARK_EVERY_MS &&
      movedAt > remarkedAt - REMARK_EVERY_MS
    ) {
      remark(`Waiting: ${state}`);
      [remarkedAt, remarked] = [Date.now(), state];
    }
    await sleep(Math.min(50 * round, 500));
  }
};

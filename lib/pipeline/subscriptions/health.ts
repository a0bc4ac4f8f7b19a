import type { Table } from '../../runtime/aws/table.ts';
import { hasParked, NEVER, type QueueItem, readQueues } from './queue-items.ts';

const BEHIND_MS = 10_000;
const BEHIND = `The endpoint has fallen behind: notifications have waited for over ${BEHIND_MS / 1000} seconds`;

export interface Health {
  /** How many notifications wait. It is zero only where none does. */
  readonly parked: number;
  /** ISO times. */
  readonly oldestParkedAt?: string | undefined;
  readonly nextAttemptAt?: string | undefined;
  /** The last failure while it stands, or else that the endpoint does not keep up. It holds no patient data. */
  readonly error?: string | undefined;
}

const earliest = (times: readonly (number | undefined)[]): string | undefined => {
  const time = Math.min(...times.filter((each) => each !== undefined));
  return time < NEVER ? new Date(time).toISOString() : undefined;
};

/** A paused queue is not behind. Once it is resumed, its wait counts from then. */
const isBehind = ({ dueAt, oldestAt = NEVER, changedAt }: QueueItem): boolean =>
  dueAt < NEVER && Date.now() - Math.max(oldestAt, changedAt) > BEHIND_MS;

/** The health of each subscription that has something parked or is failing, by id. Deleted ones are included. */
export const readHealth = async (table: Table): Promise<Map<string, Health>> => {
  const troubled = (await readQueues(table)).filter((queue) => hasParked(queue) || queue.error);
  const bySubscription = Map.groupBy(troubled, ({ subscriptionId }) => subscriptionId);
  return new Map(
    bySubscription.entries().map(([id, queues]) => {
      const waiting = queues.filter(hasParked);
      const health = {
        parked: waiting.reduce((sum, { size }) => sum + Math.max(size, 1), 0),
        oldestParkedAt: earliest(waiting.map(({ oldestAt }) => oldestAt)),
        nextAttemptAt: earliest(waiting.map(({ dueAt }) => dueAt)),
        error: queues.find(({ error }) => error)?.error ?? (waiting.some(isBehind) ? BEHIND : undefined),
      };
      return [id, health];
    }),
  );
};

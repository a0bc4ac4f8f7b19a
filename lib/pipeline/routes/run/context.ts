import { describeSafely, OutageError } from '../../../core/errors.ts';
import { logger } from '../../../core/telemetry.ts';
import { readSecretText } from '../../../runtime/aws/secrets.ts';
import { originOf } from '../../../runtime/kafka/event.ts';
import type { StageRecord } from '../../../runtime/kafka/stage.ts';
import type { RouteContext } from '../definition.ts';
import { memoize } from '../memoize.ts';

const SECRET_KEPT_MS = 5 * 60_000;

export const secretReader = (arns: Readonly<Record<string, string>> = {}): RouteContext['secret'] =>
  memoize(async (name: string) => {
    try {
      if (Object.hasOwn(arns, name)) return await readSecretText(`${arns[name]}`);
      const known = Object.keys(arns).join(', ') || 'none';
      throw new OutageError('SECRET_UNKNOWN', `A step asked for a secret that is not among the route's: ${known}`);
    } catch (error) {
      // Log it here. Once the error has passed through the user's function, its message is withheld from the log.
      logger.error(describeSafely(error));
      throw error;
    }
  }, SECRET_KEPT_MS);

export const contextOf = (record: StageRecord, given: Pick<RouteContext, 'signal' | 'secret'>): RouteContext => ({
  ...given,
  key: record.key?.toString(),
  headers: Object.fromEntries(Object.entries(record.headers).map(([name, bytes]) => [name, bytes.toString()])),
  topic: record.topic,
  partition: record.partition,
  offset: record.offset,
  isTombstone: record.isTombstone === true && !record.value.length,
  timestamp: record.timestamp,
  eventId: record.eventId ?? originOf(record),
});

import { inChunks, mapPooled } from '../../core/concurrency.ts';
import { formatPosition, type Position, parsePosition } from '../../runtime/kafka/span.ts';
import type { Step } from '../operations/trace.ts';
import type { RecordView } from '../records.ts';
import type { ApiClient, Input } from './client.ts';
import { followCursor } from './client.ts';

/** A sender's clock may be ahead of the stages'. */
const CLOCK_MARGIN_MS = 5 * 60_000;

export interface FoundMessage {
  /** Where the event entered the pipeline, as `topic:partition:offset`. */
  readonly origin: string;
  readonly time: number;
}

export interface Trace extends FoundMessage {
  /** The record as it came in. Unset once it has expired. */
  readonly record: RecordView | undefined;
  /** The newest bundle made of it that `store` has seen. */
  readonly bundle: RecordView | undefined;
  readonly steps: readonly Step[];
}

const positionOf = ({ topic, partition, offset }: Position): Position => ({ topic, partition, offset });

/** Finds the messages about a patient or with a control id, oldest first. */
export const findMessages = async (client: ApiClient, query: Input<'read/find'>): Promise<FoundMessage[]> => {
  const pages = await followCursor((cursor) => client.call('read/find', { ...query, cursor }));
  const found = pages.flatMap((page) => page.found);
  found.sort((a, b) => a.time - b.time || a.origin.localeCompare(b.origin, 'en', { numeric: true }));
  return [...Map.groupBy(found, ({ origin }) => origin).values()].flatMap((messages) => messages.slice(0, 1));
};

const isParking = ({ note }: Step): number => Number(note?.outcome === 'parked');

/**
 * A stage writes its audit after its outputs, so the next stage's audit can come first. Sorting by the timestamps of
 * the records themselves restores the order.
 */
const inOrder = (steps: readonly Step[]): Step[] => {
  const distinct = new Map(steps.map((step) => [JSON.stringify({ ...step, at: 0 }), step]));
  return [...distinct.values()].sort(
    (a, b) => a.timestamp - b.timestamp || a.offset - b.offset || isParking(b) - isParking(a) || a.at - b.at,
  );
};

const readRecords = async (client: ApiClient, positions: readonly Position[]): Promise<Map<string, RecordView>> => {
  const read = (some: readonly Position[]) => client.call('read/records', { positions: some.map(positionOf) });
  const shared = (await mapPooled(inChunks(positions, 100), 2, read)).flat().filter((record) => record !== null);
  // Read each truncated record again by itself, so that it can use the whole response.
  const whole = await mapPooled(
    shared,
    2,
    async (record) => (record.isTruncated && (await read([record]))[0]) || record,
  );
  return new Map(whole.map((record) => [formatPosition(record), record]));
};

/** Returns every step that the messages took, by origin. Audit records older than `notBefore` are not read. */
export const followMessages = async (
  client: ApiClient,
  messages: readonly FoundMessage[],
  notBefore = 0,
): Promise<Map<string, Step[]>> => {
  const followed = await mapPooled(inChunks(messages, 1000), 1, (some) => {
    const since = Math.max(notBefore, Math.min(...some.map(({ time }) => time)) - CLOCK_MARGIN_MS);
    const origins = some.map(({ origin }) => origin);
    return followCursor((cursor) => client.call('read/follow', { origins, since, cursor }));
  });
  const steps = inOrder(followed.flat().flatMap((page) => page.steps));
  return Map.groupBy(steps, ({ origin }) => origin);
};

/** Each event with its message, its bundle and every step that it took. */
export const traceMessages = async (client: ApiClient, messages: readonly FoundMessage[]): Promise<Trace[]> => {
  const byOrigin = await followMessages(client, messages);
  // A replayed notification passes through `store` too, with no bundle.
  const bundleOf = (origin: string) =>
    byOrigin.get(origin)?.findLast(({ stage, note }) => stage === 'store' && note?.outcome !== 'resent');
  const positions = messages.flatMap(({ origin }) => [parsePosition(origin) ?? [], bundleOf(origin) ?? []].flat());
  const records = await readRecords(client, positions);
  return messages.map(({ origin, time }) => {
    const bundle = bundleOf(origin);
    return {
      origin,
      time,
      record: records.get(origin),
      bundle: bundle && records.get(formatPosition(bundle)),
      steps: byOrigin.get(origin) ?? [],
    };
  });
};

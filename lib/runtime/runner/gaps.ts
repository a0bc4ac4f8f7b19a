// Lambda may pass over a record that is too large for an event, which leaves nothing but a gap in the offsets.
import { once } from 'node:events';
import { finishAll } from '../../core/concurrency.ts';
import { describeSafely, OutageError } from '../../core/errors.ts';
import { count, logger } from '../../core/telemetry.ts';
import { listHeaders } from '../kafka/event.ts';
import type { TopicReader } from '../kafka/reader.ts';
import type { Span } from '../kafka/span.ts';
import { formatPosition } from '../kafka/span.ts';
import type { StageRecord } from '../kafka/stage.ts';

export type GapReader = Pick<TopicReader, 'page' | 'close'>;

/** The largest record that still fits into Lambda's 6 MB event once it is encoded as base64. */
const MAX_RECORD_BYTES = 4_000_000;
/** An event holds a header as a JSON array of numbers, which takes up to four characters for a byte. */
const HEADER_WEIGHT = 4;
const SEARCH_MS = 5000;

const sizeOf = (record: StageRecord): number =>
  listHeaders(record).reduce(
    (sum, [name, value]) => sum + name.length + HEADER_WEIGHT * value.length,
    record.value.length + (record.key?.length ?? 0),
  );

/** Finds the offsets that are missing from one partition's records. `next` is where the previous batch ended. */
export const findGaps = (records: readonly StageRecord[], next = records[0]?.offset ?? 0): Span[] =>
  records.flatMap(({ topic, partition, offset: to }, index) => {
    const from = Math.max(next, (records[index - 1]?.offset ?? -1) + 1);
    return from < to ? { topic, partition, from, to } : [];
  });

const search = async (reader: GapReader, gaps: readonly Span[]): Promise<void> => {
  const isInGap = ({ offset }: StageRecord) => gaps.some(({ from, to }) => from <= offset && offset < to);
  const end = gaps.at(-1)?.to ?? 0;
  const until = Date.now() + SEARCH_MS;
  let next = 0;
  for (const gap of gaps)
    while (next < gap.to) {
      if (Date.now() > until) throw new OutageError('GAP_TOO_LONG', 'They hold too many records');
      // Read up to the end of the last gap, so that one request covers the many small gaps that transactions leave.
      const page = await reader.page({ ...gap, from: Math.max(next, gap.from), to: end });
      next = page.next;
      for (const record of page.records.filter((each) => sizeOf(each) > MAX_RECORD_BYTES).filter(isInGap)) {
        count('RecordsSkipped');
        logger.error('Lambda passed over a record of more than 4 MB', { record: formatPosition(record) });
      }
    }
};

/**
 * Logs and counts the records that Lambda skipped. Transactions, compaction and a trigger's filter leave gaps too, so
 * it reads each gap from Kafka. It never throws, because the batch itself is already finished.
 */
export const reportSkipped = async (reader: GapReader, gaps: readonly Span[][], signal: AbortSignal) => {
  try {
    signal.throwIfAborted();
    await Promise.race([finishAll(gaps.map((each) => search(reader, each))), once(signal, 'abort')]);
    signal.throwIfAborted();
  } catch (error) {
    reader.close();
    const starts = gaps.flatMap(([gap]) => (gap ? formatPosition({ ...gap, offset: gap.from }) : []));
    logger.warn(`Gaps in the offsets could not be read: ${describeSafely(error)}`, { starts });
  }
};

import { UsageError } from '../../errors.ts';
import type { Position } from '../../kafka/headers.ts';
import type { StageRecord } from '../../kafka/stage.ts';
import { mapPooled } from '../../pool.ts';
import type { TopicReader } from './reader.ts';
import { isOpen, type Span } from './span.ts';

/** Visits the span's records in order, asks `shouldStop` after each, and gives what is left of the span. */
export const scan = async (
  reader: TopicReader,
  span: Span,
  visit: (record: StageRecord) => unknown,
  shouldStop: () => boolean,
): Promise<Span> => {
  let { from } = span;
  while (from < span.to) {
    const { records, next } = await reader.page({ ...span, from });
    for (const record of records) {
      const visiting = visit(record);
      if (visiting instanceof Promise) await visiting;
      if (shouldStop()) return { ...span, from: record.offset + 1 };
    }
    from = next;
  }
  return { ...span, from };
};

const PARTITIONS_AT_ONCE = 6;

/** Scans several partitions at once, and gives the spans that are left. The first always moves on. */
export const scanAll = async (
  reader: TopicReader,
  spans: readonly Span[],
  visit: (record: StageRecord) => unknown,
  shouldStop: () => boolean,
): Promise<Span[]> => {
  const left = await mapPooled(spans.filter(isOpen), PARTITIONS_AT_ONCE, async (span, index) =>
    index > 0 && shouldStop() ? span : scan(reader, span, visit, shouldStop),
  );
  return left.filter(isOpen);
};

/** The records at these offsets of one partition, in order, less those that have expired. */
export async function* readOffsets(
  reader: TopicReader,
  { topic, partition }: Omit<Position, 'offset'>,
  offsets: readonly number[],
): AsyncGenerator<StageRecord> {
  const sorted = offsets.toSorted((a, b) => a - b);
  const wanted = new Set(offsets);
  const to = (sorted.at(-1) ?? 0) + 1;
  let next = 0;
  for (const from of sorted) {
    if (from < next) continue;
    const page = await reader.page({ topic, partition, from, to });
    yield* page.records.filter(({ offset }) => wanted.has(offset));
    next = page.next;
  }
}

export const readAt = async (reader: TopicReader, position: Position): Promise<StageRecord | undefined> =>
  (await readOffsets(reader, position, [position.offset]).next()).value;

export const topicExists = (reader: TopicReader, topic: string): Promise<boolean> =>
  reader.spans(topic).then(
    () => true,
    (error) => (error instanceof UsageError ? false : Promise.reject(error)),
  );

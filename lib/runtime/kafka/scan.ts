import { mapPooled } from '../../core/concurrency.ts';
import { UsageError } from '../../core/errors.ts';
import type { TopicReader } from './reader.ts';
import type { Position } from './span.ts';
import { isOpen, type Span } from './span.ts';
import type { StageRecord } from './stage.ts';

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

/**
 * Scans several partitions at once, and gives the spans that are left. The first span is read even if it is already time
 * to stop, so that every call makes progress.
 */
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

/** Unset where the record has expired. */
export const readAt = async (
  reader: TopicReader,
  { topic, partition, offset }: Position,
): Promise<StageRecord | undefined> =>
  (await reader.page({ topic, partition, from: offset, to: offset + 1 })).records.find(
    (each) => each.offset === offset,
  );

export const topicExists = (reader: TopicReader, topic: string): Promise<boolean> =>
  reader.spans(topic).then(
    () => true,
    (error) => (error instanceof UsageError ? false : Promise.reject(error)),
  );

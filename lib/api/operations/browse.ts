import { z } from 'zod';
import { mapPooled } from '../../core/concurrency.ts';
import { envelopeSize } from '../../runtime/kafka/record.ts';
import { readAt, scan, scanAll } from '../../runtime/kafka/scan.ts';
import {
  formatPosition,
  isOpen,
  periodSchema,
  positionSchema,
  type Span,
  spanSchema,
  topicSchema,
} from '../../runtime/kafka/span.ts';
import type { StageRecord } from '../../runtime/kafka/stage.ts';
import { type Context, operation } from '../operation.ts';
import { ANSWER_BYTES, type RecordView, viewOf } from '../records.ts';

const MAX_RECORDS = 1000;

const byTime = (a: Pick<StageRecord, 'timestamp' | 'offset'>, b: typeof a) =>
  a.timestamp - b.timestamp || a.offset - b.offset;

/** Narrows the spans to the newest `last` records among them all. */
const narrowToLast = async (context: Context, spans: readonly Span[], last: number): Promise<Span[]> => {
  const seen: Pick<StageRecord, 'partition' | 'offset' | 'timestamp'>[] = [];
  const ends = spans.map((span) => ({ ...span, from: Math.max(span.from, span.to - last) }));
  const note = ({ partition, offset, timestamp }: StageRecord) => seen.push({ partition, offset, timestamp });
  await scanAll(context.reader, ends, note, () => false);
  const newest = Map.groupBy(seen.sort(byTime).slice(-last), ({ partition }) => partition);
  return spans.map((span) => ({ ...span, from: span.to - (newest.get(span.partition)?.length ?? 0) }));
};

export const tail = operation({
  input: periodSchema.extend({
    /** A topic's name, or its role, such as `hl7v2`. */
    topic: topicSchema,
    last: z.number().int().min(0).max(MAX_RECORDS).optional(),
    /** The cursor of the previous response. If that had read everything, this call returns what has arrived since. */
    cursor: z.array(spanSchema).optional(),
    /** Cuts each value, for a list that shows only their beginnings. */
    maxBytes: z.number().int().min(0).max(ANSWER_BYTES).default(ANSWER_BYTES),
  }),
  async run({ topic: named, last, cursor, maxBytes, ...period }, context) {
    const { reader, settings } = context;
    const topic = new Map(Object.entries(settings.topics)).get(named) ?? named;
    let spans = cursor?.some(isOpen) ? cursor : await reader.spans(topic, period);
    if (cursor) spans = spans.map((span) => ({ ...span, topic, from: cursor[span.partition]?.from ?? span.from }));
    else if (last !== undefined) spans = await narrowToLast(context, spans, last);

    const records: RecordView[] = [];
    let room = ANSWER_BYTES;
    let isFull = false;
    const left: Span[] = [];
    for (const span of spans) {
      let { from } = span;
      const take = async (record: StageRecord) => {
        const view = await viewOf(context, record, maxBytes);
        room -= Math.min(view.bytes, maxBytes) + envelopeSize(record);
        isFull = records.length > 0 && (room < 0 || records.length === MAX_RECORDS || context.isOutOfTime());
        if (isFull) from = record.offset;
        else records.push(view);
      };
      const rest = isFull ? span : await scan(reader, span, take, () => isFull);
      left.push(isFull ? { ...span, from } : rest);
    }
    return { topic, records: records.sort(byTime), cursor: left, hasMore: left.some(isOpen) };
  },
  subject: ({ topic }, output) => ({
    topic,
    records: output?.records.length,
    upTo: output?.cursor.map(({ from }) => from),
  }),
});

/** The records at these positions, in their order: `null` for one that has expired. */
export const records = operation({
  input: z.object({ positions: z.array(positionSchema).max(200) }),
  async run({ positions }, context) {
    const share = Math.floor(ANSWER_BYTES / positions.length);
    return mapPooled(positions, 8, async (position) => {
      const record = await readAt(context.reader, position);
      return record ? viewOf(context, record, share) : null;
    });
  },
  subject: ({ positions }) => positions.map(formatPosition),
});

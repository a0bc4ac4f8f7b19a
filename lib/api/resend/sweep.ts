// Sends chosen records of one partition again. Only first writings are sent: a copy stands for its original.
//
// An old message cannot overwrite a newer state, since its chart decides. An event that another system put on the
// matching topic has no chart, so there the later events of its resource follow it again.
import { hash } from 'node:crypto';
import { z } from 'zod';
import { ignorePermanent } from '../../core/errors.ts';
import { eventsOfRecord } from '../../fhir/decode.ts';
import { isChartEvent, isEncodedEvent } from '../../fhir/event.ts';
import { formatReference } from '../../fhir/resource.ts';
import { errorIdOf } from '../../runtime/kafka/error-record.ts';
import type { OutgoingRecord } from '../../runtime/kafka/record.ts';
import { scan } from '../../runtime/kafka/scan.ts';
import type { Position } from '../../runtime/kafka/span.ts';
import { isOpen, type Span, spanSchema } from '../../runtime/kafka/span.ts';
import type { StageRecord } from '../../runtime/kafka/stage.ts';
import type { Context } from '../operation.ts';
import { originalOf, wholeValue } from '../records.ts';
import { carriesEvents, copyOf, createOutbox, newEventId } from './copy.ts';

const MAX_IDS_AN_ANSWER = 50_000;

export const sweepCursorSchema = z.object({
  span: spanSchema,
  /** The resources whose later events follow, each with the offset of the first event that this round sent. */
  sent: z.array(z.tuple([z.string(), z.number()])).default([]),
  /** Set after the first round: the resources of which the round before sent events. */
  chased: z.array(z.string()).optional(),
});
type SweepCursor = z.infer<typeof sweepCursorSchema>;

export interface Choice {
  /** Whether a first writing is to be sent again. */
  picks(record: StageRecord): Promise<boolean>;
  /** Whether the record at this offset is known to be picked, without reading it. */
  picksOffset(offset: number): boolean;
  toRecord(picked: StageRecord): OutgoingRecord;
  /** No record at or past this offset is picked. */
  readonly end: number;
}

export interface Swept {
  chosen: number;
  /** How many more were sent, to keep the newest state last. */
  later: number;
  /** The ids that errors would have, had any of these records or their earlier copies failed in this stage. */
  readonly errorIds: string[];
  /** Unset when the partition is done. */
  readonly cursor: SweepCursor | undefined;
}

export const nothingSwept = (): Swept => ({ chosen: 0, later: 0, errorIds: [], cursor: undefined });

interface SweepOptions {
  readonly stage: string;
  readonly choice: Choice;
  readonly isCounting: boolean;
}

export const needsFollowing = (stage: string, record: StageRecord): boolean =>
  carriesEvents(stage) && !isChartEvent(record);

/** For each subscription apart. They travel in cursors, so they are hashed. */
const resourcesIn = async (context: Context, record: StageRecord): Promise<string[]> => {
  const value = isEncodedEvent(record) ? record.value : await wholeValue(context, record);
  const names = eventsOfRecord({ ...record, value }).map(
    (event) => `${formatReference(event)} ${event.subscriptionId ?? ''}`,
  );
  return names.map((name) => hash('sha256', name, 'base64url').slice(0, 10));
};

export const sweep = async (context: Context, start: SweepCursor, options: SweepOptions): Promise<Swept> => {
  const { stage, choice, isCounting } = options;
  const outbox = createOutbox(context);
  const totals = nothingSwept();
  let sent = new Map(start.sent);
  let chased = start.chased && new Set(start.chased);
  let next = start.span.from;
  const resourcesOf = async (record: StageRecord) => (await resourcesIn(context, record).catch(ignorePermanent)) ?? [];

  const noteCopy = async (copy: StageRecord, { offset }: Position) => {
    const resources = sent.size ? await resourcesOf(copy) : [];
    if (choice.picksOffset(offset) || resources.some((each) => (sent.get(each) ?? Infinity) <= offset))
      totals.errorIds.push(errorIdOf(stage, copy));
  };

  const visit = async (record: StageRecord) => {
    next = record.offset + 1;
    const original = originalOf(record);
    if (original) return chased ? undefined : noteCopy(record, original);
    const isPicked = !chased && (await choice.picks(record));
    const resources =
      sent.size || chased || (isPicked && needsFollowing(stage, record)) ? await resourcesOf(record) : [];
    const follows = resources.some((each) => sent.has(each) || chased?.has(each));
    if (!isPicked && !follows) return;
    totals.errorIds.push(errorIdOf(stage, record));
    totals[isPicked ? 'chosen' : 'later']++;
    if (follows || needsFollowing(stage, record))
      for (const each of resources) if (!sent.has(each)) sent.set(each, record.offset);
    if (isCounting) return;
    const whole = { ...record, value: await wholeValue(context, record) };
    await outbox.add(follows ? copyOf(whole, stage, newEventId()) : choice.toRecord(whole));
  };

  const isDone = () => next >= choice.end && !sent.size && !chased;
  const mustPause = () => totals.errorIds.length >= MAX_IDS_AN_ANSWER || context.isOutOfTime();
  let span: Span = start.span;
  while (true) {
    span = await scan(context.reader, span, visit, () => isDone() || mustPause());
    await outbox.flush();
    if (isOpen(span) && !isDone()) break;
    if (isCounting || !sent.size) return totals;
    // A new event may have come in ahead of the copies. Another round, for just their resources, puts it last again.
    const { to = span.to } = (await context.reader.spans(span.topic))[span.partition] ?? {};
    [span, chased, sent] = [{ ...span, to }, new Set(sent.keys()), new Map()];
    if (mustPause()) break;
  }
  return { ...totals, cursor: { span, sent: [...sent], chased: chased && [...chased] } };
};

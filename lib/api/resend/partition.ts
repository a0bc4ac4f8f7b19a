// Scans one partition, and sends the selected records again. Only originals are sent, never the copies that an earlier
// replay made of them.
//
// Resending an old HL7 message or bundle is safe, because its chart keeps the newer state. But an event that another
// system wrote to the matching topic has no chart. So after such an event, all later events of the same resource are
// resent too, and subscribers end with the newest state.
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

export const resendCursorSchema = z.object({
  span: spanSchema,
  /** The resources whose later events must be resent too, each with the offset of the first one sent in this round. */
  sent: z.array(z.tuple([z.string(), z.number()])).default([]),
  /** From the second round on: the resources for which the previous round sent events. */
  chased: z.array(z.string()).optional(),
});
type ResendCursor = z.infer<typeof resendCursorSchema>;

export interface Selection {
  /** Whether this original record is to be sent again. */
  selects(record: StageRecord): Promise<boolean>;
  /** Whether the record at this offset is known to be selected, without reading it. */
  selectsOffset(offset: number): boolean;
  toRecord(selected: StageRecord): OutgoingRecord;
  /** No record at or past this offset is selected. */
  readonly end: number;
}

export interface ResendPage {
  chosen: number;
  /** How many more were sent, to keep the newest state last. */
  later: number;
  /**
   * The error ids that these records and their earlier copies would have in this stage. The caller closes those that
   * are open.
   */
  readonly errorIds: string[];
  /** Where to go on. Undefined when the partition is done. */
  readonly cursor: ResendCursor | undefined;
}

export const emptyPage = (): ResendPage => ({ chosen: 0, later: 0, errorIds: [], cursor: undefined });

interface ResendOptions {
  readonly stage: string;
  readonly selection: Selection;
  readonly isCounting: boolean;
}

export const needsLaterEvents = (stage: string, record: StageRecord): boolean =>
  carriesEvents(stage) && !isChartEvent(record);

/**
 * Names the resources in a record, separately for each subscription. The names are hashed, since cursors carry them.
 */
const resourcesIn = async (context: Context, record: StageRecord): Promise<string[]> => {
  const value = isEncodedEvent(record) ? record.value : await wholeValue(context, record);
  const names = eventsOfRecord({ ...record, value }).map(
    (event) => `${formatReference(event)} ${event.subscriptionId ?? ''}`,
  );
  return names.map((name) => hash('sha256', name, 'base64url').slice(0, 10));
};

export const resendPartition = async (
  context: Context,
  start: ResendCursor,
  options: ResendOptions,
): Promise<ResendPage> => {
  const { stage, selection, isCounting } = options;
  const outbox = createOutbox(context);
  const totals = emptyPage();
  let sent = new Map(start.sent);
  let chased = start.chased && new Set(start.chased);
  let next = start.span.from;
  const resourcesOf = async (record: StageRecord) => (await resourcesIn(context, record).catch(ignorePermanent)) ?? [];

  const noteCopy = async (copy: StageRecord, { offset }: Position) => {
    const resources = sent.size ? await resourcesOf(copy) : [];
    if (selection.selectsOffset(offset) || resources.some((each) => (sent.get(each) ?? Infinity) <= offset))
      totals.errorIds.push(errorIdOf(stage, copy));
  };

  const visit = async (record: StageRecord) => {
    next = record.offset + 1;
    const original = originalOf(record);
    if (original) return chased ? undefined : noteCopy(record, original);
    const isSelected = !chased && (await selection.selects(record));
    const resources =
      sent.size || chased || (isSelected && needsLaterEvents(stage, record)) ? await resourcesOf(record) : [];
    const follows = resources.some((each) => sent.has(each) || chased?.has(each));
    if (!isSelected && !follows) return;
    totals.errorIds.push(errorIdOf(stage, record));
    totals[isSelected ? 'chosen' : 'later']++;
    if (follows || needsLaterEvents(stage, record))
      for (const each of resources) if (!sent.has(each)) sent.set(each, record.offset);
    if (isCounting) return;
    const whole = { ...record, value: await wholeValue(context, record) };
    await outbox.add(follows ? copyOf(whole, stage, newEventId()) : selection.toRecord(whole));
  };

  const isDone = () => next >= selection.end && !sent.size && !chased;
  const mustPause = () => totals.errorIds.length >= MAX_IDS_AN_ANSWER || context.isOutOfTime();
  let span: Span = start.span;
  while (true) {
    span = await scan(context.reader, span, visit, () => isDone() || mustPause());
    await outbox.flush();
    if (isOpen(span) && !isDone()) break;
    if (isCounting || !sent.size) return totals;
    // A new event may have arrived during the scan, and so lie before our copies of older ones. Another round, for just
    // those resources, resends it after them.
    const { to = span.to } = (await context.reader.spans(span.topic))[span.partition] ?? {};
    [span, chased, sent] = [{ ...span, to }, new Set(sent.keys()), new Map()];
    if (mustPause()) break;
  }
  return { ...totals, cursor: { span, sent: [...sent], chased: chased && [...chased] } };
};

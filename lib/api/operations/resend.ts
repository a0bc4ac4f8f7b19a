import { z } from 'zod';
import { UsageError } from '../../core/errors.ts';
import { HEADER } from '../../core/headers.ts';
import { readsErrors } from '../../pipeline/topology/stages.ts';
import { isWithin, periodSchema, positionSchema } from '../../runtime/kafka/span.ts';
import { HttpError } from '../http.ts';
import { type Context, operation } from '../operation.ts';
import { identify, isPatient } from '../records.ts';
import { claimSchema, renewClaim } from '../resend/claim.ts';
import { copyOf, newEventId, replayOf } from '../resend/copy.ts';
import {
  emptyPage,
  needsLaterEvents,
  resendCursorSchema,
  resendPartition,
  type Selection,
} from '../resend/partition.ts';
import { errorNameSchema, readError } from './errors.ts';

const { topic, partition, offset } = positionSchema.shape;

/** Whether `stage` reads this topic. The stage that reads error topics is left out, since it never fails a record. */
const takesReplays = ({ settings }: Context, stage: string, source: string): boolean =>
  !readsErrors(stage) && settings.consumers.some((each) => each.stage === stage && each.topic === source);

export const takeClaim = operation({
  input: z.object({ claim: claimSchema }),
  run: async (input, { replayClaim }) => ({ isHeld: await replayClaim.take(input.claim) }),
});

export const releaseClaim = operation({
  input: z.object({ claim: claimSchema }),
  run: async (input, { replayClaim }) => ({ wasHeld: await replayClaim.release(input.claim) }),
});

const replayInput = z.object({
  stage: errorNameSchema.shape.stage,
  topic,
  partition,
  /** Each failed record's offset, and the offset at which it was first written. */
  failed: z.array(z.object({ offset, originalOffset: offset })).min(1),
  cursor: resendCursorSchema.optional(),
  /** Required for sending, but not for counting. */
  claim: claimSchema.optional(),
});

const replaying = (isCounting: boolean) =>
  operation({
    input: replayInput,
    async run({ stage, failed, cursor, claim, ...source }, context) {
      if (!isCounting) await renewClaim(context, claim);
      if (!takesReplays(context, stage, source.topic)) return emptyPage();
      const offsets = new Set(failed.map(({ originalOffset }) => originalOffset));
      const failedAgain = new Set(
        failed.flatMap((each) => (each.offset === each.originalOffset ? [] : each.originalOffset)),
      );
      const to = (await context.reader.spans(source.topic))[source.partition]?.to ?? 0;
      const selection: Selection = {
        selects: async (record) => offsets.has(record.offset),
        selectsOffset: (each) => offsets.has(each),
        // If only a copy failed, the original may have been delivered under its event id, so this one needs a new id.
        toRecord: (record) =>
          needsLaterEvents(stage, record) && failedAgain.has(record.offset)
            ? copyOf(record, stage, newEventId())
            : replayOf(context, record, stage),
        end: failed.reduce((most, each) => Math.max(most, each.offset), 0) + 1,
      };
      const from = failed.reduce((least, each) => Math.min(least, each.originalOffset), to);
      const start = { sent: [], ...cursor, span: { from, to, ...cursor?.span, ...source } };
      return resendPartition(context, start, { stage, selection, isCounting });
    },
    subject: ({ stage, topic, partition }, page) => ({
      stage,
      topic,
      partition,
      chosen: page?.chosen,
      later: page?.later,
    }),
  });

const reprocessInput = periodSchema.extend({
  feed: z.string().optional(),
  patient: z.string().optional(),
  /** One of those that `read/partitions` gives for the HL7 v2 topic. */
  partition,
  /** The partition's end offset when the messages were counted. Later messages are not selected. */
  before: offset,
  /** Subscribers are not told again of what they were sent before there were charts. */
  quiet: z.boolean().optional(),
  /** Offsets to leave out. */
  except: z.array(offset).optional(),
  cursor: resendCursorSchema.optional(),
});

/** The partitions of the HL7 v2 topic. */
export const partitions = operation({
  input: z.object({}),
  run: (_, { reader, settings }) => reader.spans(settings.topics.hl7v2),
});

const reprocessing = (isCounting: boolean) =>
  operation({
    input: reprocessInput,
    async run({ feed, patient, partition, before, quiet, except, cursor, ...period }, context) {
      const stage = 'transform';
      const source = { topic: context.settings.topics.hl7v2, partition };
      const left = new Set(except);
      const selection: Selection = {
        async selects(record) {
          if (record.offset >= before || left.has(record.offset) || !isWithin(record.timestamp, period)) return false;
          if (feed === undefined && patient === undefined) return true;
          const message = await identify(context, record);
          return (
            (feed === undefined || message.feed?.toLowerCase() === feed.toLowerCase()) &&
            (patient === undefined || [message.key, record.key?.toString()].some((key) => isPatient(key, patient)))
          );
        },
        selectsOffset: () => false,
        toRecord: (record) => copyOf(record, stage, { [HEADER.reprocess]: quiet ? 'quiet' : 'tell' }),
        end: before,
      };
      const span = cursor?.span ?? (await context.reader.spans(source.topic, period))[partition];
      if (!span) throw new UsageError(`${source.topic} has no partition ${partition}`);
      return resendPartition(
        context,
        { sent: [], ...cursor, span: { ...span, ...source } },
        { stage, selection, isCounting },
      );
    },
    subject: ({ partition, since, until }, page) => ({
      partition,
      since,
      until,
      chosen: page?.chosen,
    }),
  });

export const countReplay = replaying(true);
export const replay = replaying(false);
export const countReprocess = reprocessing(true);
export const reprocess = reprocessing(false);

/**
 * Replays an error from the archive, once its record has expired from the topic. Later events may have expired too, so
 * none are resent after it.
 */
export const replayArchived = operation({
  input: z.object({ error: errorNameSchema, outOfOrder: z.boolean().default(false), claim: claimSchema }),
  async run({ error, outOfOrder, claim }, context) {
    await renewClaim(context, claim);
    const { failure, record } = await readError(context, error);
    if (!takesReplays(context, failure.stage, record.topic))
      throw new HttpError(409, `No stage named ${failure.stage} reads ${record.topic} now`);
    if (needsLaterEvents(failure.stage, record) && !outOfOrder)
      throw new HttpError(
        409,
        'It has left its topic, so it could overwrite a newer state. --out-of-order allows that',
      );
    await context.producer.send([replayOf(context, record, failure.stage)], context.signal);
    await context.archive.markReplayed(error.id, context.caller);
    return {};
  },
  subject: ({ error }) => error.id,
});

import { z } from 'zod';
import { mapPooled } from '../../core/concurrency.ts';
import { UsageError } from '../../core/errors.ts';
import { HEADER } from '../../core/headers.ts';
import type { ErrorName } from '../../pipeline/errors/archive.ts';
import type { MessageIdentity } from '../../pipeline/ingest/ingest.ts';
import { indexHeaders } from '../../runtime/kafka/event.ts';
import { fromEnvelope } from '../../runtime/kafka/record.ts';
import { periodSchema } from '../../runtime/kafka/span.ts';
import type { StageRecord } from '../../runtime/kafka/stage.ts';
import { HttpError } from '../http.ts';
import { type Context, operation } from '../operation.ts';
import { ANSWER_BYTES, identify, originalOf, viewOf } from '../records.ts';
import { claimSchema } from '../resend/claim.ts';

const PAGE_SIZE = 20_000;
const OBJECTS_AT_ONCE = 32;

const idSchema = z.string().regex(/^[0-9a-f]{16}$/);

/** These four fields together give an error's key in the archive. */
export const errorNameSchema = z.object({
  id: idSchema,
  failedAt: z.iso.datetime(),
  stage: z.string().regex(/^[\w.-]+$/),
  code: z.string().regex(/^\w+$/),
});

/** The archived error, and the record that failed as its stage saw it. */
export const readError = async ({ archive }: Context, name: ErrorName) => {
  const archived = await archive.read(name);
  if (!archived) throw new HttpError(404, `The archive holds no error ${name.id}`);
  const { key, headers, value, ...failure } = archived;
  const envelope = fromEnvelope({ key, headers });
  const record: StageRecord = {
    ...failure.source,
    key: envelope.key,
    value: Buffer.from(value, 'base64'),
    isTombstone: failure.isTombstone,
    ...indexHeaders(envelope.headers.filter(([header]) => header !== HEADER.body)),
  };
  return { failure, record };
};

/** Takes as much of a listing as fits in one response. If more may follow, `next` is the last item taken. */
export const firstPage = async <Item>(items: AsyncIterable<Item>, context: Context, isPast = (_: Item) => false) => {
  const page: Item[] = [];
  for await (const item of items) {
    if (isPast(item)) break;
    if (page.push(item) === PAGE_SIZE || context.isOutOfTime()) return { page, next: item };
  }
  return { page, next: undefined };
};

export const errors = operation({
  input: periodSchema.extend({ after: errorNameSchema.optional() }),
  run: ({ since = 0, until = Infinity, after }, context) =>
    firstPage(
      context.archive.names(after ?? new Date(since)),
      context,
      ({ failedAt }) => Date.parse(failedAt) >= until,
    ),
});

export const replayedIds = operation({
  input: z.object({ after: idSchema.optional() }),
  run: ({ after }, context) => firstPage(context.archive.replayedIds(after), context),
});

/** Each error's cause and place, without its body. */
export const describeErrors = operation({
  input: z.object({ errors: z.array(errorNameSchema).max(500) }),
  run: ({ errors: names }, context) =>
    mapPooled(names, OBJECTS_AT_ONCE, async (name) => {
      const { failure, record } = await readError(context, name);
      const { detail: _, ...cause } = failure;
      const isMessage = record.topic === context.settings.topics.hl7v2;
      const about: MessageIdentity = isMessage ? await identify(context, record) : { key: record.key?.toString() };
      return {
        ...cause,
        /** The position of the original record, before any replay copied it. */
        original: originalOf(record) ?? failure.source,
        about,
      };
    }),
  subject: ({ errors: names }) => names.map(({ id }) => id),
});

export const error = operation({
  input: errorNameSchema,
  async run(name, context) {
    const { failure, record } = await readError(context, name);
    return { ...failure, record: await viewOf(context, record, ANSWER_BYTES) };
  },
  subject: ({ id }) => id,
});

/** The failed record's value, a part at a time. */
export const errorBytes = operation({
  input: z.object({ error: errorNameSchema, from: z.number().int().nonnegative() }),
  async run({ error: name, from }, context) {
    const { value } = (await readError(context, name)).record;
    const to = from + ANSWER_BYTES;
    return { base64: value.toString('base64', from, to), next: to < value.length ? to : undefined };
  },
  subject: ({ error: { id } }) => id,
});

export const markReplayed = operation({
  input: z.object({ ids: z.array(idSchema).max(1000), claim: claimSchema.optional() }),
  async run({ ids, claim }, { archive, caller, replayClaim }) {
    // The errors have already been resent, so mark them even if the claim has been lost.
    if (claim) await replayClaim.renew(claim);
    await mapPooled(ids, OBJECTS_AT_ONCE, (id) => archive.markReplayed(id, caller));
    return {};
  },
  subject: ({ ids }) => ids,
});

/** Lets a stage's waiting partitions send their failing records to the error topic. */
export const giveUp = operation({
  input: z.object({ stage: z.string() }),
  async run({ stage }, { settings: { consumers }, giveUpWaiting }) {
    const own = consumers.filter((consumer) => consumer.stage === stage);
    if (!own[0]) {
      const known = [...new Set(consumers.map((consumer) => consumer.stage))];
      throw new UsageError(`There is no such stage or route: use ${known.join(', ')}`);
    }
    // A stage stores the progress of all its topics under its first topic's consumer group.
    for (const { topic } of own) await giveUpWaiting(own[0].groupId, topic);
    return { stage };
  },
  subject: (_, output) => output,
});

import { z } from 'zod';
import type { MessageIdentity } from '../../pipeline/ingest/ingest.ts';
import {
  type AuditEntry,
  type AuditRecord,
  FIRST_STEPS_PARTITION,
  laterStepsPartition,
} from '../../runtime/kafka/audit.ts';
import { failureOf } from '../../runtime/kafka/error-record.ts';
import { originOf } from '../../runtime/kafka/event.ts';
import { scanAll } from '../../runtime/kafka/scan.ts';
import {
  isWithin,
  type Period,
  type Position,
  parsePosition,
  periodSchema,
  type Span,
  spanSchema,
} from '../../runtime/kafka/span.ts';
import type { StageRecord } from '../../runtime/kafka/stage.ts';
import { type Context, operation } from '../operation.ts';
import { identify, isPatient, valueOrEmpty } from '../records.ts';

const MAX_FOUND = 10_000;
const MAX_STEPS = 5000;

/** What one stage did with one record. */
export interface Step extends AuditEntry, Position {
  readonly stage: string;
  readonly at: number;
}

/**
 * Parses an audit record only if `mayHold` passes it. Most do not match, and searching the bytes is far quicker than
 * parsing.
 */
const stepsIn = async (context: Context, record: StageRecord, mayHold: (json: Buffer) => boolean): Promise<Step[]> => {
  const json = await valueOrEmpty(context, record);
  if (!mayHold(json)) return [];
  const { stage, topic, partition, at, entries } = JSON.parse(json.toString()) as AuditRecord;
  return entries.map((entry) => ({ stage, topic, partition, at, ...entry }));
};

/**
 * The offsets to search. The audit topic has no control id for a message that is still waiting or has failed, so the
 * HL7 v2 topic's backlog and the error topic are searched too.
 */
const spansToSearch = async ({ reader, settings }: Context, { since }: Period): Promise<Span[]> => {
  const { topics, consumers } = settings;
  const transform = consumers.find(({ stage }) => stage === 'transform');
  // Read the backlog's offsets first. A message that is converted meanwhile is then in the backlog or in the audit.
  const waiting = transform ? await reader.pending(transform.groupId, topics.hl7v2) : [];
  const [failed, audited] = await Promise.all([
    reader.spans(topics.errors, { since }),
    reader.spans(topics.audit, { since }),
  ]);
  return [...audited.filter(({ partition }) => partition === FIRST_STEPS_PARTITION), ...failed, ...waiting];
};

const spansOfSteps = async ({ reader, settings }: Context, origins: readonly string[], period: Period) => {
  const spans = await reader.spans(settings.topics.audit, period);
  const later = origins.map((origin) => laterStepsPartition(parsePosition(origin)?.partition ?? 0, spans.length));
  return spans.filter(({ partition }) => partition === FIRST_STEPS_PARTITION || later.includes(partition));
};

const text = z.string().min(1).max(1000);

/** Finds the messages about a patient or with a control id. Returns each one's origin and earliest time. */
export const find = operation({
  input: periodSchema
    .extend({ patient: text.optional(), controlId: text.optional(), cursor: z.array(spanSchema).optional() })
    .refine(({ patient, controlId }) => patient ?? controlId, 'Name a patient or a control id'),
  async run({ patient, controlId, cursor, ...period }, context) {
    const { topics } = context.settings;
    const found = new Map<string, number>();
    const consider = (identity: MessageIdentity, origin: string, time: number) => {
      const isSought = (controlId && identity.controlId === controlId) || (patient && isPatient(identity.key, patient));
      if (isSought && isWithin(time, period)) found.set(origin, Math.min(time, found.get(origin) ?? time));
    };
    const needles = [
      ...(controlId ? [`"controlId":${JSON.stringify(controlId)}`] : []),
      ...(patient ? [JSON.stringify(`|${patient}`).slice(1), `"key":${JSON.stringify(patient)}`] : []),
    ];
    const mayHold = (json: Buffer) => needles.some((needle) => json.includes(needle));

    const visit = async (record: StageRecord) => {
      if (record.topic === topics.audit) {
        for (const { key, note, origin, timestamp } of await stepsIn(context, record, mayHold))
          consider({ key, controlId: note?.controlId as string | undefined }, origin, timestamp);
      } else if (record.topic === topics.errors) {
        const failure = failureOf(record);
        if (failure?.stage === 'transform')
          consider(await identify(context, record), failure.origin, failure.source.timestamp);
      } else consider(await identify(context, record), originOf(record), record.timestamp);
    };
    const spans = cursor ?? (await spansToSearch(context, period));
    const left = await scanAll(context.reader, spans, visit, () => found.size >= MAX_FOUND || context.isOutOfTime());
    return { found: [...found].map(([origin, time]) => ({ origin, time })), cursor: left };
  },
  subject: (_, output) => ({ found: output?.found.length }),
});

/** Returns every step that the stages recorded for these origins. */
export const follow = operation({
  input: z.object({
    origins: z.array(text).max(1000),
    since: periodSchema.shape.since,
    cursor: z.array(spanSchema).optional(),
  }),
  async run({ origins, since, cursor }, context) {
    const wanted = new Set(origins);
    const needles = origins.map((origin) => `"origin":${JSON.stringify(origin)}`);
    // An audit record covers few partitions, so one search for each partition's prefix rules most records out.
    const byPartition = [...Map.groupBy(needles, (needle) => needle.replace(/\d*"$/, ''))];
    const mayHold = (json: Buffer) =>
      byPartition.some(([prefix, whole]) => {
        const start = json.indexOf(prefix);
        return start >= 0 && whole.some((needle) => json.includes(needle, start));
      });
    const steps: Step[] = [];
    const visit = async (record: StageRecord) => {
      steps.push(...(await stepsIn(context, record, mayHold)).filter(({ origin }) => wanted.has(origin)));
    };
    const spans = cursor ?? (await spansOfSteps(context, origins, { since }));
    const left = await scanAll(context.reader, spans, visit, () => steps.length >= MAX_STEPS || context.isOutOfTime());
    return { steps, cursor: left };
  },
  subject: ({ origins }) => origins,
});

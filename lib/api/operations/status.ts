import { z } from 'zod';
import type { Settings } from '../../core/settings.ts';
import { isTick } from '../../pipeline/deliver/tick.ts';
import { summarizeErrors } from '../../pipeline/errors/archive.ts';
import { sourceTopicOf } from '../../pipeline/topology/stages.ts';
import { readAt, scanAll } from '../../runtime/kafka/scan.ts';
import { isOpen, type Span, sizeOf } from '../../runtime/kafka/span.ts';
import type { StageRecord } from '../../runtime/kafka/stage.ts';
import { type Context, operation } from '../operation.ts';
import { firstPage } from './errors.ts';

const RATE_SECONDS = 60;
/**
 * Delivery's ticks are subtracted from its rate only up to this many records. Beyond that they hardly matter, and
 * counting them would be slow.
 */
const MAX_SCANNED_FOR_TICKS = 500;

const countTicks = async ({ reader, isOutOfTime }: Context, spans: readonly Span[]): Promise<number> => {
  let ticks = 0;
  const visit = (record: StageRecord) => {
    if (isTick(record)) ticks++;
  };
  if (sizeOf(spans) <= MAX_SCANNED_FOR_TICKS) await scanAll(reader, spans, visit, isOutOfTime);
  return ticks;
};

const progressOf = async (context: Context, { stage, groupId, topic }: Settings['consumers'][number]) => {
  const { reader } = context;
  const [pending, recent] = await Promise.all([
    reader.pending(groupId, topic),
    reader.spans(topic, { since: Date.now() - RATE_SECONDS * 1000 }),
  ]);
  const firsts = await Promise.all(
    pending.filter(isOpen).map((span) => readAt(reader, { ...span, offset: span.from })),
  );
  const times = firsts.flatMap((record) => record?.timestamp ?? []);
  return {
    stage,
    topic,
    /** Records that reached the topic in the last minute. */
    perMinute: sizeOf(recent) - (sourceTopicOf(stage)?.carriesTicks ? await countTicks(context, recent) : 0),
    lag: sizeOf(pending),
    oldestWaitingAt: times.length ? Math.min(...times) : undefined,
  };
};

export const status = operation({
  input: z.object({}),
  async run(_, context) {
    const { settings, archive, registry } = context;
    const [progress, feeds, errors, replayed, subscriptions] = await Promise.all([
      Promise.all(settings.consumers.map((consumer) => progressOf(context, consumer))),
      context.listFeeds(),
      firstPage(archive.names(), context),
      firstPage(archive.replayedIds(), context),
      registry.list(),
    ]);
    const open = summarizeErrors(errors.page, replayed.page).filter(({ isReplayed }) => !isReplayed);
    const openByStage = Map.groupBy(open, ({ stage }) => stage);
    return {
      environment: settings.environment,
      at: Date.now(),
      topics: settings.topics,
      hasFhirServer: settings.fhirServerUrl !== undefined,
      feeds,
      stages: progress.map((each) => ({ ...each, openErrors: openByStage.get(each.stage)?.length ?? 0 })),
      openErrors: open.length,
      /** True if the archive was too long to list in one call. The counts then cover only its oldest errors. */
      areErrorsPartial: (errors.next ?? replayed.next) !== undefined,
      subscriptions: subscriptions.map(({ resource, ...health }) => ({
        id: `${resource.id}`,
        status: resource.status,
        ...health,
      })),
    };
  },
});

import { finishAll } from '../../core/concurrency.ts';
import type { Settings } from '../../core/settings.ts';
import { count } from '../../core/telemetry.ts';
import { hasParked, readQueues } from '../../pipeline/subscriptions/queue-items.ts';
import type { Table } from '../../runtime/aws/table.ts';
import type { TopicReader } from '../../runtime/kafka/reader.ts';
import { sizeOf } from '../../runtime/kafka/span.ts';
import { DAY_MS } from './topic-configs.ts';

/** Records that a stage has yet to finish, on its topic or parked. */
export interface Backlog {
  readonly stage: string;
  readonly topic: string;
  readonly waiting: number;
}

interface Sources extends Pick<Settings, 'consumers' | 'retentionDays'> {
  readonly reader: Pick<TopicReader, 'pending' | 'spans'>;
  readonly table: Table;
}

const measureTrigger = async (
  { reader, retentionDays }: Sources,
  { stage, groupId, topic }: Settings['consumers'][number],
): Promise<Backlog> => {
  const pending = await reader.pending(groupId, topic);
  const old = await reader.spans(topic, { until: Date.now() - (retentionDays * DAY_MS) / 2 });
  const nearExpiry = pending.map((span) => ({ ...span, to: Math.max(span.from, old[span.partition]?.to ?? 0) }));
  count('RecordsWaiting', sizeOf(pending), { stage, topic });
  count('RecordsNearExpiry', sizeOf(nearExpiry), { stage });
  return { stage, topic, waiting: sizeOf(pending) };
};

/**
 * Asks Kafka what waits for each trigger, and counts it for the alarms. A stage that is not invoked reports nothing,
 * and MSK's own lag is missing for a group that never committed. It takes offsets alone, and no record.
 */
export const measureBacklog = async (sources: Sources): Promise<Backlog[]> => {
  const measuring = sources.consumers.map((consumer) => measureTrigger(sources, consumer));
  // Every measurement finishes even if one fails, so that the other triggers' alarms still get their metrics.
  const triggers = await finishAll(measuring);
  const parked = (await readQueues(sources.table)).filter(hasParked);
  return [...triggers, ...parked.map(({ topic, size }) => ({ stage: 'deliver', topic, waiting: size }))];
};

import kafkajs, { type Admin } from 'kafkajs';
import { OutageError, UsageError } from '../../core/errors.ts';
import { DAY_MS, topicConfigs } from './topic-configs.ts';

export interface TopicGoal {
  readonly name: string;
  readonly partitions: number;
}

/** On self-managed Kafka, does what `AWS::MSK::Topic` does on MSK. It never adds partitions. */
export const provideTopics = async (
  admin: Admin,
  topics: readonly TopicGoal[],
  { replicationFactor, retentionDays }: { readonly replicationFactor: number; readonly retentionDays: number },
): Promise<void> => {
  const configs = topicConfigs(replicationFactor, `${retentionDays * DAY_MS}`);
  const configEntries = Object.entries(configs).map(([name, value]) => ({ name, value }));
  const present = new Set(await admin.listTopics());
  const { kept = [], missing = [] } = Object.groupBy(topics, ({ name }) => (present.has(name) ? 'kept' : 'missing'));
  if (missing.length)
    await admin.createTopics({
      waitForLeaders: false,
      topics: missing.map(({ name, partitions }) => ({
        topic: name,
        numPartitions: partitions,
        replicationFactor,
        configEntries,
      })),
    });
  if (!kept.length) return;

  const live = await admin.fetchTopicMetadata({ topics: kept.map(({ name }) => name) });
  for (const { name, partitions } of kept) {
    const count = live.topics.find((topic) => topic.name === name)?.partitions.length;
    if (count !== partitions)
      throw new UsageError(
        `${name} has ${count} partitions, not ${partitions}. Set partitions to ${count}, or follow "Adding partitions" in docs/runbook.md`,
      );
  }
  const resources = kept.map(({ name }) => ({ type: kafkajs.ConfigResourceTypes.TOPIC, name, configEntries }));
  await admin.alterConfigs({ validateOnly: false, resources });
};

/**
 * Checks that the topics exist. One of ours may still be being created, so it is worth a retry. Someone else's is not.
 */
export const requireTopics = async (
  admin: Admin,
  own: readonly string[],
  foreign: readonly string[],
): Promise<void> => {
  const present = new Set(await admin.listTopics());
  const absent = (names: readonly string[]) => names.filter((name) => !present.has(name)).join(', ');
  if (absent(own))
    throw new OutageError('TOPIC_MISSING', `These topics were declared, but do not exist: ${absent(own)}`);
  if (absent(foreign))
    throw new UsageError(
      `These topics are marked as existing, but do not exist or are hidden from the admin user: ${absent(foreign)}. Create them, or remove the mark`,
    );
};

import { DescribeClusterV2Command, DescribeTopicCommand, KafkaClient } from '@aws-sdk/client-kafka';
import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { z } from 'zod';
import { UsageError } from '../../core/errors.ts';
import type { Backlog } from './backlog.ts';
import type { Reconcile } from './custom-resource.ts';
import { countReplicas, findOverload, listTopics, REPLICA_FIX } from './replica-limit.ts';

const propertiesSchema = z.object({
  ClusterArn: z.string(),
  Partitions: z.record(z.string(), z.coerce.number()),
  DrainedForPartitions: z.coerce.number(),
  WatchFunction: z.string(),
  /** Set on a cluster that others use too. */
  SharedReplicationFactor: z.coerce.number().optional(),
});
type Properties = z.output<typeof propertiesSchema>;

/**
 * Refuses partitions that would overload a shared cluster, whose owner could then not even add a user. A deployment
 * that adds none passes.
 */
const requireRoom = async (msk: KafkaClient, goal: Properties, before: ReadonlyMap<string, number>): Promise<void> => {
  const { ClusterArn, Partitions, SharedReplicationFactor: ReplicationFactor } = goal;
  const added = Object.entries(Partitions)
    .filter(([name, wanted]) => wanted > (before.get(name) ?? 0))
    .map(([TopicName, PartitionCount]) => ({ TopicName, PartitionCount, ReplicationFactor }));
  if (!ReplicationFactor || !added.length) return;
  const live = await listTopics(msk, ClusterArn);
  const after = [...live, ...added];
  if (countReplicas(after) <= countReplicas(live)) return;
  const overload = findOverload((await msk.send(new DescribeClusterV2Command({ ClusterArn }))).ClusterInfo, after);
  if (overload) throw new UsageError(`The cluster would have ${overload}. ${REPLICA_FIX}`);
};

const requireDrained = async (lambda: LambdaClient, FunctionName: string, topics: readonly string[]): Promise<void> => {
  const unmeasured = (cause: string) =>
    new UsageError(
      `${FunctionName} could not say whether the topics are drained (${cause}). Set partitions back, deploy, and run wardwire doctor`,
    );
  const { FunctionError, Payload } = await lambda.send(new InvokeCommand({ FunctionName })).catch(({ name }: Error) => {
    throw unmeasured(name);
  });
  if (FunctionError || !Payload) throw unmeasured('its log names the cause');
  const backlog: Backlog[] = JSON.parse(Payload.transformToString());
  const left = backlog.filter(({ topic, waiting }) => waiting && topics.includes(topic));
  if (left.length)
    throw new UsageError(
      `The drain is not done: ${left.map(({ stage, topic, waiting }) => `${stage} has ${waiting} left of ${topic}`).join(', ')}. Follow "Adding partitions" in docs/runbook.md`,
    );
};

/**
 * Stops a deployment before it adds partitions to a topic that was not drained: patients would move to other
 * partitions, and their new records overtake the waiting ones. It compares with the live count, so that the rollback
 * which follows a refusal passes.
 */
export const guardPartitions =
  (msk = new KafkaClient(), lambda = new LambdaClient()): Reconcile =>
  async (properties, oldProperties) => {
    const goal = propertiesSchema.parse(properties);
    const { ClusterArn, Partitions, DrainedForPartitions, WatchFunction } = goal;
    const before = new Map(Object.entries(propertiesSchema.optional().parse(oldProperties)?.Partitions ?? {}));
    await requireRoom(msk, goal, before);
    const growing: string[] = [];
    for (const [TopicName, wanted] of Object.entries(Partitions)) {
      if ((before.get(TopicName) ?? wanted) === wanted) continue;
      const { PartitionCount: live = 0 } = await msk.send(new DescribeTopicCommand({ ClusterArn, TopicName }));
      if (wanted < live)
        throw new UsageError(
          `${TopicName} has ${live} partitions, and Kafka cannot remove any. Set partitions back to ${live}`,
        );
      if (wanted > live && wanted !== DrainedForPartitions)
        throw new UsageError(
          `Going from ${live} to ${wanted} partitions on ${TopicName} would reorder patients' waiting records. Follow "Adding partitions" in docs/runbook.md, then deploy with DrainedForPartitions=${wanted}`,
        );
      if (wanted > live) growing.push(TopicName);
    }
    // With the parameter, the operator states that the senders have stopped. That cannot be checked, but the backlog
    // can.
    if (growing.length) await requireDrained(lambda, WatchFunction, growing);
  };

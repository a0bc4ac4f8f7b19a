import { isDeepStrictEqual } from 'node:util';
import {
  type EventSourceMappingConfiguration,
  type LambdaClient,
  paginateListEventSourceMappings,
} from '@aws-sdk/client-lambda';
import { z } from 'zod';
import { OutageError, UsageError } from '../../core/errors.ts';

export const triggerSchema = z.object({
  stage: z.string(),
  topic: z.string(),
  groupId: z.string(),
  startingPosition: z.string(),
  /** In seconds since 1970. */
  startingPositionTimestamp: z.coerce.number().optional(),
  /** Of self-managed Kafka. */
  brokers: z.array(z.string()).optional(),
});

/** The properties that cannot change once Lambda has created a trigger. */
export type Trigger = z.infer<typeof triggerSchema>;

const groupOf = (live: EventSourceMappingConfiguration) =>
  (live.AmazonManagedKafkaEventSourceConfig ?? live.SelfManagedKafkaEventSourceConfig)?.ConsumerGroupId;

const changesOf = (live: EventSourceMappingConfiguration, wanted: Trigger): string[] => {
  const seconds = wanted.startingPositionTimestamp;
  const brokers = live.SelfManagedEventSource?.Endpoints?.KAFKA_BOOTSTRAP_SERVERS;
  const startsAtTime = live.StartingPosition === 'AT_TIMESTAMP' && seconds;
  const pairs = {
    topic: [live.Topics?.[0], wanted.topic],
    group: [groupOf(live), wanted.groupId],
    'starting position': startsAtTime
      ? [live.StartingPositionTimestamp?.toISOString(), new Date(seconds * 1000).toISOString()]
      : [live.StartingPosition, wanted.startingPosition],
    brokers: [brokers?.toSorted().join(), wanted.brokers?.toSorted().join()],
  };
  return Object.entries(pairs).flatMap(([name, [from, to]]) =>
    from && to && from !== to ? `the ${name} of ${wanted.stage} from ${from} to ${to}` : [],
  );
};

/**
 * Stops a deployment that changes what is fixed in a trigger, before any ACL is taken away. CloudFormation may report
 * such an update as done and leave the poller as it was (cloudformation-coverage-roadmap#2140), and it cannot replace a
 * trigger, since Lambda refuses a second one on the same topic or group. This compares with the live triggers, so that
 * the rollback which follows a refusal passes.
 */
export const refuseChangedTriggers = async (
  client: LambdaClient,
  deployment: string,
  wanted: readonly Trigger[],
  previous: readonly Trigger[],
): Promise<void> => {
  const fresh = wanted.filter((trigger) => !previous.some((old) => isDeepStrictEqual(old, trigger)));
  if (!fresh.length) return;
  const pages = await Array.fromAsync(paginateListEventSourceMappings({ client }, {})).catch(({ name }: Error) => {
    throw new OutageError('AWS_CALL_FAILED', `Lambda did not list them (${name})`);
  });
  const mappings = pages.flatMap(({ EventSourceMappings = [] }) => EventSourceMappings);
  const changes = fresh.flatMap((trigger) =>
    mappings
      .filter(({ FunctionArn }) => FunctionArn?.endsWith(`:function:${deployment}-${trigger.stage}`))
      .filter((live) => live.State !== 'Deleting')
      .filter((live) => live.Topics?.[0] === trigger.topic || groupOf(live) === trigger.groupId)
      .flatMap((live) => changesOf(live, trigger)),
  );
  if (changes.length)
    throw new UsageError(
      `Lambda cannot change ${changes.join(', or ')}. Set it back, or follow "Changing a trigger's group, topic or starting position" in docs/runbook.md`,
    );
};

import type { Cluster, TopicInfo } from '@aws-sdk/client-kafka';
import { findOverload, REPLICA_FIX } from '../admin/replica-limit.ts';
import { answered, examine, type Finding, fault, ok, warning } from './finding.ts';
import type { ClusterSurvey } from './survey.ts';

const PASSING_STATES = ['CREATING', 'HEALING', 'MAINTENANCE', 'REBOOTING_BROKER', 'UPDATING'];

const checkState = ({ State = 'FAILED', StateInfo, Provisioned }: Cluster = {}): Finding => {
  if (PASSING_STATES.includes(State))
    return warning('cluster', `is ${State}`, 'Wait for ACTIVE before the next deployment');
  if (State !== 'ACTIVE')
    return fault(
      'cluster',
      `is ${State}: ${StateInfo?.Message ?? 'MSK gives no reason'}`,
      'Check that its KMS key is enabled, then see "Restore" in docs/runbook.md',
    );
  if (!Provisioned?.ClientAuthentication?.Sasl?.Scram?.Enabled)
    return fault('cluster', 'does not offer SASL/SCRAM', 'Turn it on in the security settings of the cluster');
  return ok(
    'cluster',
    `is ACTIVE, with ${Provisioned.NumberOfBrokerNodes} brokers on Kafka ${Provisioned.CurrentBrokerSoftwareInfo?.KafkaVersion}`,
  );
};

const checkSecrets = (clusterArn: string, secretArns: readonly string[], associated: Set<string>): Finding[] => {
  const faults = secretArns
    .filter((arn) => !associated.has(arn))
    .map((arn) =>
      fault(
        `secret ${arn.split(':secret:')[1]}`,
        'is not associated with the cluster, so its user cannot log in',
        `Run this, then wait ten minutes: aws kafka batch-associate-scram-secret --cluster-arn ${clusterArn} --secret-arn-list ${arn}`,
      ),
    );
  return faults.length ? faults : [ok('secrets', `all ${secretArns.length} are associated`)];
};

const checkTopic = (name: string, topic: TopicInfo | undefined): Finding => {
  const subject = `topic ${name}`;
  if (!topic)
    return fault(
      subject,
      'does not exist',
      'A new topic takes a minute to show. Otherwise see "Restore" in docs/runbook.md',
    );
  const { PartitionCount, ReplicationFactor = 0, OutOfSyncReplicaCount } = topic;
  if (OutOfSyncReplicaCount)
    return warning(
      subject,
      `has ${OutOfSyncReplicaCount} copies out of sync`,
      'See "under-replicated" in docs/runbook.md',
    );
  if (ReplicationFactor < 3)
    return warning(
      subject,
      `has a replication factor of ${ReplicationFactor}, so one broker's failure can lose records`,
      'Reassign it to three brokers',
    );
  return ok(subject, `has ${PartitionCount} partitions, with ${ReplicationFactor} copies of each`);
};

const checkRoom = ({ description, topics }: ClusterSurvey): Finding[] => {
  const overload = findOverload(answered([description])[0], answered([topics]).flat());
  return overload ? [fault('cluster', `has ${overload}`, REPLICA_FIX)] : [];
};

export const checkCluster = (
  cluster: ClusterSurvey,
  secretArns: readonly string[],
  topicNames: readonly string[],
): Finding[] => [
  ...examine('cluster', cluster.description, checkState),
  ...checkRoom(cluster),
  ...examine('secrets', cluster.associated, (associated) => checkSecrets(cluster.arn, secretArns, associated)),
  ...examine('topics', cluster.topics, (topics) =>
    topicNames.map((name) =>
      checkTopic(
        name,
        topics.find(({ TopicName }) => TopicName === name),
      ),
    ),
  ),
];

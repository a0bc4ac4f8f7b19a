import { CfnEventSourceMapping, type CfnEventSourceMappingProps } from 'aws-cdk-lib/aws-lambda';
import type { Trigger } from '../admin/triggers.ts';
import type { Tuning } from '../common/parameters.ts';
import type { PipelineFunction } from './pipeline-function.ts';
import type { Platform } from './platform.ts';

export interface Source {
  readonly topic: string;
  readonly groupId: string;
}

const ACCESS_TYPES = {
  'scram-sha-512': 'SASL_SCRAM_512_AUTH',
  'scram-sha-256': 'SASL_SCRAM_256_AUTH',
  plain: 'BASIC_AUTH',
  'mutual-tls': 'CLIENT_CERTIFICATE_TLS_AUTH',
};

const connection = (
  { deployment: { cluster }, data }: Platform,
  secretArn: string,
  consumerGroupId: string,
): Partial<CfnEventSourceMappingProps> => {
  if (cluster.kind !== 'self-managed')
    return {
      eventSourceArn: data.kafka.clusterArn,
      amazonManagedKafkaEventSourceConfig: { consumerGroupId },
      sourceAccessConfigurations: [{ type: ACCESS_TYPES['scram-sha-512'], uri: secretArn }],
    };
  return {
    selfManagedEventSource: { endpoints: { kafkaBootstrapServers: cluster.brokers } },
    selfManagedKafkaEventSourceConfig: { consumerGroupId },
    sourceAccessConfigurations: [
      { type: ACCESS_TYPES[cluster.auth], uri: secretArn },
      ...(cluster.caSecretArn ? [{ type: 'SERVER_ROOT_CA_CERTIFICATE', uri: cluster.caSecretArn }] : []),
      ...data.network.vpc.privateSubnets.map(({ subnetId }) => ({ type: 'VPC_SUBNET', uri: `subnet:${subnetId}` })),
      { type: 'VPC_SECURITY_GROUP', uri: `security_group:${data.network.clients.securityGroupId}` },
    ],
  };
};

const start = (position: string): Pick<Trigger, 'startingPosition' | 'startingPositionTimestamp'> => {
  if (position === 'earliest') return { startingPosition: 'TRIM_HORIZON' };
  if (position === 'latest') return { startingPosition: 'LATEST' };
  return { startingPosition: 'AT_TIMESTAMP', startingPositionTimestamp: Math.floor(Date.parse(position) / 1000) };
};

/**
 * Has Lambda poll one topic for a function. There is no retry limit and no on-failure destination: either would let a
 * patient's later records overtake those that met an outage.
 */
export const addTrigger = (
  platform: Platform,
  target: PipelineFunction,
  { topic, groupId }: Source,
  { tuning, startingPosition }: { readonly tuning: Tuning; readonly startingPosition: string },
): CfnEventSourceMapping => {
  const { clusterArn } = platform.data.kafka;
  const { name, cluster, provisionedPollers } = platform.deployment;
  target.user.allowPolling(topic, groupId);
  if (clusterArn)
    target.grants.actions(['kafka:DescribeCluster', 'kafka:DescribeClusterV2', 'kafka:ListScramSecrets'], [clusterArn]);
  const mapping = new CfnEventSourceMapping(target, `Trigger-${topic}`, {
    functionName: target.lambda.functionName,
    topics: [topic],
    ...connection(platform, target.user.secretArn, groupId),
    ...start(startingPosition),
    batchSize: tuning.batchSize,
    maximumBatchingWindowInSeconds: tuning.batchingWindowSeconds,
    enabled: tuning.enabled,
    provisionedPollerConfig: provisionedPollers && {
      minimumPollers: provisionedPollers.minimum,
      maximumPollers: provisionedPollers.maximum,
      pollerGroupName: name,
    },
  });
  mapping.node.addDependency(platform.access.resource);
  const brokers = cluster.kind === 'self-managed' ? cluster.brokers : undefined;
  platform.access.triggers.push({ stage: target.name, topic, groupId, ...start(startingPosition), brokers });
  return mapping;
};

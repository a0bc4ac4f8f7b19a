import { type Cluster, type KafkaClient, paginateListTopics, type TopicInfo } from '@aws-sdk/client-kafka';

const ofFamilies = (...sizes: string[]) =>
  ['m5', 'm7g', 'm8g'].flatMap((family) => sizes.map((size) => `kafka.${family}.${size}`));

/**
 * How many partitions, copies included, a Standard broker may hold. Past that MSK associates no secret and takes no
 * new configuration: https://docs.aws.amazon.com/msk/latest/developerguide/bestpractices.html#partitions-per-broker
 */
export const REPLICA_LIMITS = [
  { most: 300, types: ['kafka.t3.small'] },
  { most: 1500, types: ofFamilies('large', 'xlarge') },
  { most: 3000, types: ofFamilies('2xlarge') },
  { most: 6000, types: ofFamilies('4xlarge', '8xlarge', '12xlarge', '16xlarge', '24xlarge') },
] as const;

export const REPLICA_FIX = 'Use fewer partitions or topics, or more or larger brokers';

// Kafka creates its topic of offsets only when the first group commits, so it may not be listed yet.
const OFFSETS_TOPIC = { TopicName: '__consumer_offsets', PartitionCount: 50, ReplicationFactor: 3 };

export const listTopics = async (client: KafkaClient, ClusterArn: string): Promise<TopicInfo[]> =>
  (await Array.fromAsync(paginateListTopics({ client }, { ClusterArn }))).flatMap(({ Topics = [] }) => Topics);

/** Of two entries for one topic, the later counts. */
export const countReplicas = (topics: readonly TopicInfo[]): number =>
  new Map([OFFSETS_TOPIC, ...topics].map((topic) => [topic.TopicName, topic]))
    .values()
    .reduce((sum, { PartitionCount = 0, ReplicationFactor = 0 }) => sum + PartitionCount * ReplicationFactor, 0);

/** Describes the excess if the brokers cannot hold `topics`. */
export const findOverload = ({ Provisioned }: Cluster = {}, topics: readonly TopicInfo[]): string | undefined => {
  const type = Provisioned?.BrokerNodeGroupInfo?.InstanceType;
  const most = REPLICA_LIMITS.find(({ types }) => types.some((each) => each === type))?.most;
  const each = Math.ceil(countReplicas(topics) / (Provisioned?.NumberOfBrokerNodes ?? 1));
  return most && each > most
    ? `${each} copies of partitions on each broker, and past ${most} on ${type} MSK takes no new user and no new configuration`
    : undefined;
};

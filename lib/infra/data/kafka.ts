import { Fn } from 'aws-cdk-lib';
import { type ISecurityGroup, Peer, Port, SecurityGroup } from 'aws-cdk-lib/aws-ec2';
import { CfnBatchScramSecret, CfnTopic } from 'aws-cdk-lib/aws-msk';
import { Construct } from 'constructs';
import { type Deployment, topicNamed } from '../../pipeline/topology/deployment.ts';
import { BUILT_IN_USERS } from '../../pipeline/topology/stages.ts';
import { countReplicas } from '../admin/replica-limit.ts';
import { topicConfigs } from '../admin/topic-configs.ts';
import type { Bundles } from '../bundling/bundles.ts';
import { type LogSettings, RETAIN } from '../common/log-group.ts';
import { admit, connect } from '../common/security-groups.ts';
import { MskCluster, SCRAM_PORT } from './msk-cluster.ts';
import type { Network } from './network.ts';
import { PartitionGuard } from './partition-guard.ts';
import type { Retention } from './retention.ts';
import { createScramSecret } from './scram-user.ts';

export interface KafkaTopic {
  readonly name: string;
  readonly partitions: number;
  /** Made by someone else, and so only checked. */
  readonly isExisting: boolean;
}

export interface TopicOptions {
  /** @default the deployment's */
  readonly partitions?: number | undefined;
  /** Ignored on a new cluster, which has no topics but ours. @default whether `topics.existing` names it */
  readonly isExisting?: boolean | undefined;
}

interface KafkaProps {
  readonly deployment: Deployment;
  readonly network: Network;
  readonly logs: LogSettings;
  readonly bundles: Bundles;
  readonly retention: Retention;
}

/** The cluster, whoever runs it, with its topics and built-in users. */
export class Kafka extends Construct {
  /** Unset for self-managed Kafka. */
  readonly clusterArn: string | undefined;
  readonly replicationFactor: number;
  /** Every topic that the deployment uses, by name. */
  readonly topics = new Map<string, KafkaTopic>();
  /** The built-in users' secrets, where they are made here. */
  readonly secretArns = new Map<string, string>();
  readonly #props: KafkaProps;
  readonly #cluster: MskCluster | undefined;
  readonly #guard: PartitionGuard | undefined;

  constructor(scope: Construct, id: string, props: KafkaProps) {
    super(scope, id);
    this.#props = props;
    const { deployment, network, logs, bundles } = props;
    const { cluster, name } = deployment;
    this.replicationFactor = cluster.kind === 'new' ? 3 : cluster.replicationFactor;

    if (cluster.kind === 'self-managed') {
      // Brokers that the first ones name can be anywhere, but use the same ports.
      for (const port of new Set(cluster.brokers.map((broker) => Number(broker.split(':').at(-1)))))
        network.clients.addEgressRule(Peer.anyIpv4(), port ? Port.tcp(port) : Port.allTcp(), 'Kafka brokers');
    } else if (cluster.kind === 'msk') {
      this.clusterArn = cluster.arn;
      const brokers = SecurityGroup.fromSecurityGroupId(this, 'Brokers', cluster.securityGroupId);
      if (!cluster.admitsItself) admit(this, 'Pollers', { from: brokers, to: brokers, port: SCRAM_PORT });
      this.#admitClients(brokers);
      // The admin's secret is made in the other stack. `adminSecretArn` may replace it later, and CloudFormation cannot
      // remove an export that is in use.
      this.#createUsers(BUILT_IN_USERS.filter((user) => user !== 'admin'));
    } else {
      this.#cluster = new MskCluster(this, 'Cluster', { name, vpc: network.vpc, logs });
      const { arn, securityGroup } = this.#cluster;
      this.clusterArn = arn;
      this.#admitClients(securityGroup);
      this.#createUsers(BUILT_IN_USERS);
      // MSK associates at most ten secrets in one call. So only the built-in users are listed here, and the access
      // resource associates the others.
      new CfnBatchScramSecret(this, 'Users', {
        clusterArn: arn,
        secretArnList: [...this.secretArns.values()],
      }).applyRemovalPolicy(RETAIN);
    }
    if (this.clusterArn)
      this.#guard = new PartitionGuard(this, 'Guard', { name, cluster, clusterArn: this.clusterArn, logs, bundles });
    for (const topic of [...Object.values(deployment.topicNames), ...deployment.topics.subscribers])
      this.addTopic(topic);
  }

  /** Declares a topic. The first declaration of a name counts. */
  addTopic(name: string, options: TopicOptions = {}): void {
    if (this.topics.has(name)) return;
    const { deployment, retention } = this.#props;
    const partitions = options.partitions ?? deployment.partitions;
    const isExisting =
      (options.isExisting && deployment.cluster.kind !== 'new') ||
      deployment.topics.existing.some((topic) => topicNamed(deployment, topic) === name);
    this.topics.set(name, { name, partitions, isExisting });
    if (isExisting || !this.clusterArn) return;
    const topic = new CfnTopic(this, `Topic-${name}`, {
      clusterArn: this.clusterArn,
      topicName: name,
      partitionCount: partitions,
      replicationFactor: this.replicationFactor,
      configs: Fn.base64(JSON.stringify(topicConfigs(this.replicationFactor, retention.topicMs))),
    });
    topic.applyRemovalPolicy(RETAIN);
    this.#guard?.protect(topic, name, partitions);
    this.#cluster?.requireRoom(
      countReplicas(
        [...this.topics.values()].map(({ name, partitions }) => ({
          TopicName: name,
          PartitionCount: partitions,
          ReplicationFactor: this.replicationFactor,
        })),
      ),
    );
  }

  #admitClients(brokers: ISecurityGroup): void {
    const { network, deployment } = this.#props;
    connect(this, 'Functions', { from: network.clients, to: brokers, port: SCRAM_PORT });
    for (const range of new Set(Object.values(deployment.clients).flatMap(({ from }) => from)))
      brokers.addIngressRule(Peer.ipv4(range), Port.tcp(SCRAM_PORT), 'Outside clients');
  }

  #createUsers(users: readonly string[]): void {
    const { deployment, logs } = this.#props;
    for (const user of users)
      this.secretArns.set(user, createScramSecret(this, user, { deployment, key: logs.key }, RETAIN).ref);
  }
}

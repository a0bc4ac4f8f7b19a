import { Aws, CfnRule, Fn, Stack } from 'aws-cdk-lib';
import { CfnScalableTarget, CfnScalingPolicy } from 'aws-cdk-lib/aws-applicationautoscaling';
import { type IVpc, Peer, Port, SecurityGroup } from 'aws-cdk-lib/aws-ec2';
import { CfnCluster, CfnConfiguration } from 'aws-cdk-lib/aws-msk';
import { Construct } from 'constructs';
import { RESOURCE_PARAMETERS } from '../../core/parameters.ts';
import { REPLICA_FIX, REPLICA_LIMITS } from '../admin/replica-limit.ts';
import { type LogSettings, logGroup, RETAIN } from '../common/log-group.ts';
import { declareParameters } from '../common/parameters.ts';
import { connect } from '../common/security-groups.ts';
import { LONGEST_TOPIC_DAYS } from './retention.ts';

export const SCRAM_PORT = 9096;
const ZOOKEEPER_VERSION = '3.9.x';
const SMALLEST_BROKER = 'kafka.t3.small';
const GROW_AT_PERCENT = 60;
const HEADING = 'Kafka cluster (change one a deployment)';
const BROKER_COUNTS = RESOURCE_PARAMETERS[HEADING].brokerCount.values;
const DISK_GIB = RESOURCE_PARAMETERS[HEADING].brokerStorageGiB.values.map(String);

const SERVER_PROPERTIES = {
  'auto.create.topics.enable': false,
  'default.replication.factor': 3,
  'min.insync.replicas': 2,
  'unclean.leader.election.enable': false,
  // A stage that is switched off must keep its committed offsets for as long as the topic keeps its records.
  'offsets.retention.minutes': (LONGEST_TOPIC_DAYS + 1) * 24 * 60,
};

const brokerParameters = (stack: Stack) => {
  const declared = declareParameters(stack, HEADING);
  const { brokerCount: count, brokerStorageGiB: storage, brokerMaxStorageGiB: maxStorage } = declared;
  const version = declared.kafkaVersion.valueAsString;
  const type = declared.brokerType.valueAsString;
  new CfnRule(stack, 'SmallestBrokerNeedsZooKeeper', {
    ruleCondition: Fn.conditionEquals(type, SMALLEST_BROKER),
    assertions: [
      {
        assert: Fn.conditionEquals(version, ZOOKEEPER_VERSION),
        assertDescription: `${SMALLEST_BROKER} cannot run KRaft. Set KafkaVersion to ${ZOOKEEPER_VERSION}, or choose a larger BrokerType.`,
      },
    ],
  });
  for (const [index, size] of DISK_GIB.entries())
    new CfnRule(stack, `DiskOf${size}FitsMaximum`, {
      ruleCondition: Fn.conditionEquals(storage.value, size),
      assertions: [
        {
          assert: Fn.conditionContains(DISK_GIB.slice(index), maxStorage.value.toString()),
          assertDescription: `Disks cannot shrink. Raise BrokerMaxStorageGiB to at least ${size}.`,
        },
      ],
    });
  return { version, type, count, storage, maxStorage };
};

export interface MskClusterProps {
  readonly name: string;
  readonly vpc: IVpc;
  readonly logs: LogSettings;
}

export class MskCluster extends Construct {
  readonly arn: string;
  readonly securityGroup: SecurityGroup;
  readonly #brokers: { readonly type: string; readonly count: string };

  constructor(scope: Construct, id: string, { name, vpc, logs }: MskClusterProps) {
    super(scope, id);
    const { version, type, count, storage, maxStorage } = brokerParameters(Stack.of(this));
    this.#brokers = { type, count: count.valueAsString };
    this.securityGroup = new SecurityGroup(this, 'Brokers', {
      vpc,
      description: 'Kafka brokers of Wardwire',
      allowAllOutbound: false,
    });
    // Lambda's poller sits in the brokers' own group, and calls Lambda, STS and Secrets Manager from there.
    connect(this, 'Pollers', { from: this.securityGroup, to: this.securityGroup, port: SCRAM_PORT });
    this.securityGroup.addEgressRule(Peer.anyIpv4(), Port.HTTPS, 'Pollers to AWS services');

    const configuration = new CfnConfiguration(this, 'Configuration', {
      name,
      serverProperties: Object.entries(SERVER_PROPERTIES)
        .map(([key, value]) => `${key}=${value}`)
        .join('\n'),
    });
    // Under this prefix, one short resource policy covers every log group.
    const brokerLogs = logGroup(this, 'Logs', logs, `/aws/vendedlogs/msk/${name}`);
    const cluster = new CfnCluster(this, 'Resource', {
      clusterName: name,
      kafkaVersion: version,
      numberOfBrokerNodes: count.valueAsNumber,
      brokerNodeGroupInfo: {
        instanceType: type,
        clientSubnets: vpc.privateSubnets.map(({ subnetId }) => subnetId),
        securityGroups: [this.securityGroup.securityGroupId],
        storageInfo: { ebsStorageInfo: { volumeSize: storage.valueAsNumber } },
      },
      clientAuthentication: { sasl: { scram: { enabled: true } }, unauthenticated: { enabled: false } },
      encryptionInfo: {
        encryptionAtRest: { dataVolumeKmsKeyId: logs.key.keyArn },
        encryptionInTransit: { clientBroker: 'TLS', inCluster: true },
      },
      configurationInfo: { arn: configuration.attrArn, revision: configuration.attrLatestRevisionRevision },
      loggingInfo: { brokerLogs: { cloudWatchLogs: { enabled: true, logGroup: brokerLogs.logGroupName } } },
    });
    for (const resource of [cluster, configuration, this.securityGroup]) resource.applyRemovalPolicy(RETAIN);
    this.arn = cluster.attrArn;
    this.#growStorage(maxStorage.valueAsNumber);
  }

  /** Refuses the brokers that are too few or too small for this many copies of partitions. A later call adds to that. */
  requireRoom(replicas: number): void {
    const stack = Stack.of(this);
    for (const count of BROKER_COUNTS)
      for (const { most, types } of REPLICA_LIMITS) {
        const id = `RoomOn${count}BrokersOf${most}`;
        if (replicas <= count * most || stack.node.tryFindChild(id)) continue;
        new CfnRule(stack, id, { ruleCondition: Fn.conditionEquals(this.#brokers.count, `${count}`) }).addAssertion(
          Fn.conditionNot(Fn.conditionContains([...types], this.#brokers.type)),
          `Each of ${count} brokers would hold over ${most} copies of partitions, MSK's limit for this BrokerType. ${REPLICA_FIX}.`,
        );
      }
  }

  #growStorage(maxCapacity: number): void {
    const role =
      'aws-service-role/kafka.application-autoscaling.amazonaws.com/AWSServiceRoleForApplicationAutoScaling_KafkaCluster';
    const target = new CfnScalableTarget(this, 'Storage', {
      serviceNamespace: 'kafka',
      scalableDimension: 'kafka:broker-storage:VolumeSize',
      resourceId: this.arn,
      minCapacity: 1,
      maxCapacity,
      roleArn: `arn:${Aws.PARTITION}:iam::${Aws.ACCOUNT_ID}:role/${role}`,
    });
    new CfnScalingPolicy(this, 'StorageGrowth', {
      policyName: 'grow-storage',
      policyType: 'TargetTrackingScaling',
      scalingTargetId: target.ref,
      targetTrackingScalingPolicyConfiguration: {
        predefinedMetricSpecification: { predefinedMetricType: 'KafkaBrokerStorageUtilization' },
        targetValue: GROW_AT_PERCENT,
        disableScaleIn: true,
      },
    });
  }
}

import { CfnOutput, Fn, Stack, type StackProps } from 'aws-cdk-lib';
import type { Table } from 'aws-cdk-lib/aws-dynamodb';
import type { Key } from 'aws-cdk-lib/aws-kms';
import type { Bucket } from 'aws-cdk-lib/aws-s3';
import type { Topic } from 'aws-cdk-lib/aws-sns';
import type { Construct } from 'constructs';
import type { Deployment } from '../../pipeline/topology/deployment.ts';
import type { Bundles } from '../bundling/bundles.ts';
import type { LogSettings } from '../common/log-group.ts';
import { Kafka } from './kafka.ts';
import { createKey } from './key.ts';
import { Network } from './network.ts';
import { Retention } from './retention.ts';
import { createAlertTopic, createArchive, createTable } from './storage.ts';

/**
 * Everything that has state. It is a stack of its own so that no rollback of a function can touch it.
 *
 * @example
 * const { data } = addWardwire(app, await loadConfig());
 * data.alerts.addSubscription(new EmailSubscription('interfaces@example.org'));
 */
export class DataStack extends Stack {
  readonly key: Key;
  readonly logs: LogSettings;
  readonly retention: Retention;
  readonly network: Network;
  readonly kafka: Kafka;
  readonly table: Table;
  readonly charts: Table;
  readonly bucket: Bucket;
  readonly alerts: Topic;

  constructor(scope: Construct, deployment: Deployment, bundles: Bundles, props: StackProps) {
    super(scope, deployment.dataStackName, {
      ...props,
      stackName: deployment.dataStackName,
      description: 'Wardwire: the network, Kafka, the tables and the archive',
      terminationProtection: true,
    });
    this.key = createKey(this, deployment.name);
    const logs = { key: this.key, retentionDays: deployment.logRetentionDays };
    this.logs = logs;
    this.retention = new Retention(this, 'Retention', deployment.name);
    this.network = new Network(this, 'Network', deployment.network, logs);
    this.kafka = new Kafka(this, 'Kafka', {
      deployment,
      network: this.network,
      logs,
      bundles,
      retention: this.retention,
    });
    this.table = createTable(this, 'Table', this.key, 'expiresAt');
    this.charts = createTable(this, 'Charts', this.key);
    this.bucket = createArchive(this, logs, this.retention);
    this.alerts = createAlertTopic(this, this.key);

    if (this.kafka.clusterArn) new CfnOutput(this, 'ClusterArn', { value: this.kafka.clusterArn });
    new CfnOutput(this, 'ArchiveBucket', { value: this.bucket.bucketName });
    new CfnOutput(this, 'AlertTopicArn', { value: this.alerts.topicArn });
  }

  /** Always three zones. The CDK would give two where no account is set, and would look them up where one is. */
  override get availabilityZones(): string[] {
    return [0, 1, 2].map((index) => Fn.select(index, Fn.getAzs()));
  }
}

import { Aws, CfnResource, Duration, Fn, Lazy, Stack } from 'aws-cdk-lib';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { Construct } from 'constructs';
import { modulePath } from '../../core/paths.ts';
import type { Deployment } from '../../pipeline/topology/deployment.ts';
import type { Bundles } from '../bundling/bundles.ts';
import { acknowledge } from '../common/acknowledge.ts';
import type { LogSettings } from '../common/log-group.ts';
import { createFunction, functionArnOf } from '../common/node-function.ts';
import { declareParameters } from '../common/parameters.ts';

interface PartitionGuardProps {
  readonly name: string;
  readonly cluster: Deployment['cluster'];
  readonly clusterArn: string;
  readonly logs: LogSettings;
  readonly bundles: Bundles;
}

/** Refuses partitions that would reorder records or overload brokers. Each topic depends on it, and so changes after it. */
export class PartitionGuard extends Construct {
  readonly #partitions: Record<string, number> = {};
  readonly #resource: CfnResource;

  constructor(scope: Construct, id: string, { name, cluster, clusterArn, logs, bundles }: PartitionGuardProps) {
    super(scope, id);
    const { drainedForPartitions } = declareParameters(Stack.of(this), 'Partitions');
    const { lambda, role } = createFunction(this, logs, {
      functionName: `${name}-partition-guard`,
      description: 'Refuses more partitions on a topic that was not drained',
      code: bundles.codeOf(modulePath('functions/partition-guard')),
      memorySize: 256,
      timeout: Duration.minutes(2),
    });
    const nameAndId = Fn.select(1, Fn.split(':cluster/', clusterArn));
    role.addToPolicy(
      new PolicyStatement({
        actions: [
          'kafka:DescribeClusterV2',
          'kafka:ListTopics',
          'kafka:DescribeTopic',
          'kafka-cluster:Connect',
          'kafka-cluster:DescribeTopic',
          'kafka-cluster:DescribeTopicDynamicConfiguration',
        ],
        resources: [clusterArn, `arn:${Aws.PARTITION}:kafka:${Aws.REGION}:${Aws.ACCOUNT_ID}:topic/${nameAndId}/*`],
      }),
    );
    const watch = `${name}-watch`;
    role.addToPolicy(new PolicyStatement({ actions: ['lambda:InvokeFunction'], resources: [functionArnOf(watch)] }));
    acknowledge(role, ['AwsSolutions-IAM5'], "It describes this one cluster's topics, and reads none.");
    acknowledge(
      lambda,
      ['HIPAA.Security-LambdaInsideVPC'],
      "It calls only AWS's public APIs, and sees no patient data.",
    );

    this.#resource = new CfnResource(this, 'Resource', {
      type: 'Custom::PartitionGuard',
      properties: {
        ServiceToken: lambda.functionArn,
        ServiceTimeout: '300',
        ClusterArn: clusterArn,
        Partitions: Lazy.any({ produce: () => this.#partitions }),
        DrainedForPartitions: drainedForPartitions.valueAsString,
        WatchFunction: watch,
        // A new cluster's room is checked by the template's rules, before it is made.
        SharedReplicationFactor: cluster.kind === 'msk' ? cluster.replicationFactor : undefined,
      },
    });
  }

  protect(topic: CfnResource, name: string, partitions: number): void {
    this.#partitions[name] = partitions;
    topic.node.addDependency(this.#resource);
  }
}

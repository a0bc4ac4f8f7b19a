import { Duration } from 'aws-cdk-lib';
import { Rule, Schedule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction as LambdaTarget } from 'aws-cdk-lib/aws-events-targets';
import { Effect, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import type { LogGroup } from 'aws-cdk-lib/aws-logs';
import { Construct } from 'constructs';
import { modulePath } from '../../core/paths.ts';
import { toEnvironment } from '../../core/settings.ts';
import { acknowledge } from '../common/acknowledge.ts';
import { createFunction, functionArnOf } from '../common/node-function.ts';
import { Grants } from './grants.ts';
import type { KafkaUser } from './kafka-user.ts';
import type { Platform, SettingValues } from './platform.ts';

// What Lambda itself needs to attach a function, or its poller, to the VPC.
const NETWORK_READS = [
  'ec2:DescribeNetworkInterfaces',
  'ec2:DescribeSecurityGroups',
  'ec2:DescribeSubnets',
  'ec2:DescribeVpcs',
];
const NETWORK_CHANGES = [
  'ec2:CreateNetworkInterface',
  'ec2:DeleteNetworkInterface',
  'ec2:AssignPrivateIpAddresses',
  'ec2:UnassignPrivateIpAddresses',
];

/**
 * What a function of your own runs, and what it may reach.
 *
 * @example
 * const props: PipelineFunctionProps = { description: 'Polls the lab', entry, memoryMb: 512, timeoutSeconds: 60 };
 */
export interface PipelineFunctionProps {
  readonly description: string;
  /** The file that exports `handler`. @default ours, `functions/<name>` */
  readonly entry?: string | undefined;
  /** Beyond those that every function has. */
  readonly settings?: SettingValues | undefined;
  /** Environment variables of your own. */
  readonly variables?: Readonly<Record<string, string>> | undefined;
  /** The function whose Kafka user it shares. @default it has its own */
  readonly user?: string | undefined;
  /** Topics that it may write to. */
  readonly writes?: readonly string[] | undefined;
  /** Whether it may call ports other than HTTPS and Kafka's. @default false */
  readonly callsOutside?: boolean | undefined;
  readonly memoryMb: number;
  readonly timeoutSeconds: number;
}

/**
 * A function in the VPC, with a role, a log group and a Kafka user of its own.
 *
 * @example
 * const props = { description: 'Polls the lab', entry, writes: ['lab.results'], memoryMb: 512, timeoutSeconds: 60 };
 * new PipelineFunction(platform, 'poll-lab', props).runEvery(Duration.minutes(5));
 */
export class PipelineFunction extends Construct {
  readonly name: string;
  readonly lambda: LambdaFunction;
  readonly logGroup: LogGroup;
  readonly environment: Readonly<Record<string, string>>;
  readonly user: KafkaUser;
  readonly grants: Grants;
  readonly #platform: Platform;

  constructor(platform: Platform, name: string, props: PipelineFunctionProps) {
    super(platform.stack, name);
    const { data, deployment } = platform;
    const functionName = `${deployment.name}-${name}`;
    this.#platform = platform;
    this.name = name;
    this.user = platform.access.user(props.user ?? name);
    this.user.allowWrite(...(props.writes ?? []));
    const settings = { ...platform.settingsFor(name, this.user), ...props.settings };
    this.environment = { ...toEnvironment(settings), ...props.variables };
    const { lambda, role, logGroup } = createFunction(this, data.logs, {
      functionName,
      description: props.description,
      code: platform.bundles.codeOf(props.entry ?? modulePath(`functions/${name}`)),
      memorySize: props.memoryMb,
      timeout: Duration.seconds(props.timeoutSeconds),
      environment: this.environment,
      environmentEncryption: data.key,
      vpc: data.network.vpc,
      vpcSubnets: { subnets: data.network.vpc.privateSubnets },
      securityGroups: [data.network.clients, ...(props.callsOutside ? [platform.outbound] : [])],
    });
    this.lambda = lambda;
    this.logGroup = logGroup;
    platform.functions.push(this);

    this.grants = new Grants(platform, role);
    this.grants.actions([...NETWORK_READS, ...NETWORK_CHANGES], ['*']);
    // Only calls from the function's code have this condition key. So the code is denied these actions, and Lambda
    // itself keeps them.
    role.addToPolicy(
      new PolicyStatement({
        effect: Effect.DENY,
        actions: NETWORK_CHANGES,
        resources: ['*'],
        conditions: { ArnEquals: { 'lambda:SourceFunctionArn': functionArnOf(functionName) } },
      }),
    );
    // The function may decrypt its own environment variables.
    this.grants.actions(['kms:Decrypt'], [data.key.keyArn], {
      StringEquals: { 'kms:EncryptionContext:aws:lambda:FunctionArn': functionArnOf(functionName) },
    });
    this.grants.connect(this.user);
    acknowledge(
      role,
      ['AwsSolutions-IAM5'],
      "Lambda's network interfaces have no ARN in advance, and objects and secrets are granted by prefix.",
    );
  }

  /** Invokes it on a schedule, from when its Kafka user works. */
  runEvery(interval: Duration): void {
    new Rule(this, 'Schedule', {
      schedule: Schedule.rate(interval),
      targets: [new LambdaTarget(this.lambda)],
    }).node.addDependency(this.#platform.access.resource);
  }

  /**
   * After 14 idle days Lambda deactivates a function in a VPC, and fails its next invocation. A trigger only repeats
   * that, but a command or a deployment would end: https://docs.aws.amazon.com/lambda/latest/dg/configuration-vpc.html
   */
  keepActive(): void {
    this.runEvery(Duration.days(1));
  }
}

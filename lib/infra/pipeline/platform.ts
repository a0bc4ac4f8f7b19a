import type { Stack } from 'aws-cdk-lib';
import { SecurityGroup } from 'aws-cdk-lib/aws-ec2';
import { PARAMETER_SETTINGS, type ParameterSettingName, packJson, type SettingName } from '../../core/settings.ts';
import type { WardwireConfig } from '../../pipeline/config/define.ts';
import type { Deployment } from '../../pipeline/topology/deployment.ts';
import type { BUILT_IN_FUNCTIONS, Topics } from '../../pipeline/topology/stages.ts';
import type { Bundles } from '../bundling/bundles.ts';
import { declareSettingParameters } from '../common/parameters.ts';
import type { DataStack } from '../data/stack.ts';
import { connectFhirServer, type FhirServer } from './fhir-server.ts';
import { KafkaAccess } from './kafka-access.ts';
import type { KafkaUser } from './kafka-user.ts';
import { Alarms } from './monitoring/alarms.ts';
import type { PipelineFunction } from './pipeline-function.ts';
import type { Stage } from './stage.ts';

export type SettingValues = Partial<Record<SettingName, string>>;

/** What a parameter's `readBy` may name. */
type Reader =
  | (typeof BUILT_IN_FUNCTIONS)[number]
  | 'listener'
  | 'every function'
  | 'every route'
  | 'users of the charts'
  | 'users of the FHIR server';

const READERS: Record<ParameterSettingName, { readonly readBy: readonly Reader[] }> = PARAMETER_SETTINGS;

export interface PlatformProps {
  readonly config: WardwireConfig;
  readonly deployment: Deployment;
  readonly data: DataStack;
  readonly bundles: Bundles;
  readonly faults: readonly string[];
}

/**
 * What each function, route and listener of the pipeline stack is built on. `addWardwire` gives it to `extend`.
 *
 * @example
 * const extend = (platform: Platform) =>
 *   new Stage(platform, 'billing', { description: 'Bills', entry, reads: [platform.topics.bundles] });
 * addWardwire(app, { ...(await loadConfig()), extend });
 */
export class Platform {
  readonly stack: Stack;
  readonly config: WardwireConfig;
  readonly deployment: Deployment;
  readonly data: DataStack;
  readonly bundles: Bundles;
  readonly topics: Topics;
  readonly parameters: Readonly<Record<ParameterSettingName, string>>;
  readonly fhirServer: FhirServer;
  readonly access: KafkaAccess;
  readonly alarms: Alarms;
  /** The functions so far, stages included. Each adds itself. */
  readonly functions: PipelineFunction[] = [];
  /** The stages so far. Each adds itself. */
  readonly stages: Stage[] = [];
  /** What `forward-errors` reads. A stage with an error topic of its own adds it. */
  readonly errorTopics: Set<string>;
  /** Wrong settings so far. They stop the synthesis together, once everything is declared. */
  readonly faults: string[];
  #outbound: SecurityGroup | undefined;

  constructor(stack: Stack, { config, deployment, data, bundles, faults }: PlatformProps) {
    this.faults = [...faults];
    this.stack = stack;
    this.config = config;
    this.deployment = deployment;
    this.data = data;
    this.bundles = bundles;
    this.topics = deployment.topicNames;
    this.errorTopics = new Set([this.topics.errors]);
    this.parameters = declareSettingParameters(stack, data.retention.parameterName);
    this.fhirServer = connectFhirServer(this);
    this.access = new KafkaAccess(this);
    this.alarms = new Alarms(this);
  }

  /** Every trigger so far. */
  get consumers(): { stage: string; groupId: string; topic: string }[] {
    return this.stages.flatMap(({ name, sources }) => sources.map((source) => ({ stage: name, ...source })));
  }

  get consumersSetting(): string {
    return packJson(this.consumers);
  }

  /** The settings of a function that stores bundles. */
  get chartSettings(): SettingValues {
    return { chartTable: this.data.charts.tableName, ...this.parametersFor('users of the charts') };
  }

  /** A security group whose members may call any address and port. */
  get outbound(): SecurityGroup {
    this.#outbound ??= new SecurityGroup(this.stack, 'Outbound', {
      vpc: this.data.network.vpc,
      description: 'Functions of Wardwire that call subscribers or a FHIR server',
    });
    return this.#outbound;
  }

  /** The values of the parameters whose `readBy` names `reader`. */
  parametersFor(reader: string): SettingValues {
    return Object.fromEntries(
      Object.entries(this.parameters).filter(([name]) =>
        READERS[name as ParameterSettingName].readBy.some((each) => each === reader),
      ),
    );
  }

  /** The settings that anything which connects to Kafka is given. */
  settingsFor(name: string, user: KafkaUser): SettingValues {
    const { deployment, data } = this;
    const { cluster, producer } = deployment;
    return {
      environment: deployment.name,
      stage: name,
      ...this.parametersFor('every function'),
      ...this.parametersFor(name),
      ...(cluster.kind === 'self-managed'
        ? { brokers: cluster.brokers.join(), kafkaAuth: cluster.auth, kafkaCaSecretArn: cluster.caSecretArn }
        : { clusterArn: data.kafka.clusterArn }),
      kafkaSecretArn: user.secretArn,
      producer: producer && JSON.stringify(producer),
      topics: JSON.stringify(this.topics),
      table: data.table.tableName,
      bucket: data.bucket.bucketName,
    };
  }
}

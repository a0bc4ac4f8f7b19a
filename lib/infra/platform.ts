import type { Stack } from 'aws-cdk-lib';
import { SecurityGroup } from 'aws-cdk-lib/aws-ec2';
import { packJson, type Topics } from '../core/settings.ts';
import type { WardwireConfig } from '../pipeline/config/define.ts';
import type { Deployment } from '../pipeline/topology/deployment.ts';
import type { Bundles } from './bundling/bundles.ts';
import type { DataStack } from './data-stack.ts';
import { type FhirServerParameters, fhirServerParameters } from './fhir-server.ts';
import { KafkaAccess } from './kafka-access.ts';
import type { KafkaUser } from './kafka-user.ts';
import { Alarms } from './monitoring/alarms.ts';
import type { PipelineFunction } from './pipeline-function.ts';
import { type SettingValues, settingParameters } from './shared-settings.ts';
import type { Stage } from './stage.ts';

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
  readonly parameters: ReturnType<typeof settingParameters> & FhirServerParameters['settings'];
  readonly fhirServer: FhirServerParameters;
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
    this.fhirServer = fhirServerParameters(stack);
    this.parameters = { ...settingParameters(stack, data.retention.parameterName), ...this.fhirServer.settings };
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
    return { chartTable: this.data.charts.tableName, mentions: this.parameters.mentions };
  }

  /** Its members may call any address and port. */
  get outbound(): SecurityGroup {
    this.#outbound ??= new SecurityGroup(this.stack, 'Outbound', {
      vpc: this.data.network.vpc,
      description: 'Functions of Wardwire that call subscribers or a FHIR server',
    });
    return this.#outbound;
  }

  /** The settings that anything which connects to Kafka is given. */
  settingsFor(name: string, user: KafkaUser): SettingValues {
    const { deployment, data, parameters } = this;
    const { cluster, producer } = deployment;
    return {
      environment: deployment.name,
      stage: name,
      logLevel: parameters.logLevel,
      ...(cluster.kind === 'self-managed'
        ? { brokers: cluster.brokers.join(), kafkaAuth: cluster.auth, kafkaCaSecretArn: cluster.caSecretArn }
        : { clusterArn: data.kafka.clusterArn }),
      kafkaSecretArn: user.secretArn,
      compression: parameters.compression,
      producer: producer && JSON.stringify(producer),
      topics: JSON.stringify(this.topics),
      retentionDays: parameters.retentionDays,
      table: data.table.tableName,
      bucket: data.bucket.bucketName,
    };
  }
}

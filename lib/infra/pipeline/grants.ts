import { Aws } from 'aws-cdk-lib';
import { type IGrantable, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { IConstruct } from 'constructs';
import type { ItemAction, ObjectAction } from '../../pipeline/topology/definition.ts';
import { acknowledge } from '../common/acknowledge.ts';
import type { KafkaUser } from './kafka-user.ts';
import type { Platform } from './platform.ts';

const KEY_SERVICES = ['secretsmanager', 's3', 'dynamodb', 'sns'];

/**
 * Allows a key to be used only through these services. Direct use would get round the grants on the data that it
 * protects.
 */
const through = (services: readonly string[]) => ({
  StringEquals: { 'kms:ViaService': services.map((service) => `${service}.${Aws.REGION}.amazonaws.com`) },
});

/**
 * Grants permissions to one role or policy. The CDK's own grants are wider, and would add the role to the policy of the
 * other stack's key.
 */
export class Grants {
  readonly #platform: Platform;
  readonly #holder: IGrantable;

  constructor(platform: Platform, holder: IConstruct & IGrantable) {
    this.#platform = platform;
    this.#holder = holder;
    acknowledge(holder, ['HIPAA.Security-IAMNoInlinePolicy'], 'The policy serves this role alone, and ends with it.');
  }

  actions(actions: readonly string[], resources: readonly string[], conditions?: Record<string, unknown>): void {
    this.#holder.grantPrincipal.addToPrincipalPolicy(
      new PolicyStatement({ actions: [...actions], resources: [...resources], conditions }),
    );
  }

  /** On the table's items whose `pk` starts with `prefix`. */
  items(prefix: string, ...actions: readonly ItemAction[]): void {
    this.#itemsLike(`${prefix}*`, actions);
  }

  /** Allows reading how much is parked, but not the notifications themselves. */
  queues(): void {
    this.#itemsLike('parked#', ['Query']);
  }

  #itemsLike(pattern: string, actions: readonly ItemAction[], table = this.#platform.data.table): void {
    this.actions(
      actions.map((action) => `dynamodb:${action}`),
      [table.tableArn],
      { 'ForAllValues:StringLike': { 'dynamodb:LeadingKeys': [pattern] } },
    );
  }

  /** On the archive's objects under `prefix`, such as `bodies/`. */
  objects(prefix: string, ...actions: readonly ObjectAction[]): void {
    const { bucket } = this.#platform.data;
    this.actions(
      actions.map((action) => `s3:${action}`),
      [bucket.arnForObjects(`${prefix}*`)],
    );
    // Without it S3 answers 403 for an object that is gone, which looks like an outage.
    if (actions.includes('GetObject')) this.actions(['s3:ListBucket'], [bucket.bucketArn]);
  }

  readSecret(arn: string): void {
    this.actions(['secretsmanager:GetSecretValue', 'secretsmanager:DescribeSecret'], [arn]);
  }

  /** Authenticating to the FHIR server, where one is set. */
  fhirServer(): void {
    this.readSecret(this.#platform.fhirServer.secretResource);
  }

  /** Reading and writing every chart. */
  charts(): void {
    const actions = ['BatchGetItem', 'Query', 'PutItem', 'DeleteItem'].map((action) => `dynamodb:${action}`);
    this.actions(actions, [this.#platform.data.charts.tableArn]);
    this.objects('charts/', 'GetObject', 'PutObject');
    this.objects('charts/items/', 'DeleteObject');
  }

  /** Reading the list of record numbers that were not joined, but no chart. */
  conflicts(): void {
    this.#itemsLike('conflicts', ['Query'], this.#platform.data.charts);
  }

  /** Allows finding the brokers, reading the user's secret, and using the key that encrypts all stored data. */
  connect(user: KafkaUser): void {
    const { data, deployment } = this.#platform;
    const { cluster } = deployment;
    this.readSecret(user.secretArn);
    this.actions(['kms:Decrypt', 'kms:GenerateDataKey'], [data.key.keyArn], through(KEY_SERVICES));
    if (data.kafka.clusterArn) this.actions(['kafka:GetBootstrapBrokers'], [data.kafka.clusterArn]);
    if (cluster.kind === 'self-managed' && cluster.caSecretArn) this.readSecret(cluster.caSecretArn);
    if (cluster.kind !== 'new' && cluster.secretsKeyArn)
      this.actions(['kms:Decrypt'], [cluster.secretsKeyArn], through(['secretsmanager']));
  }
}

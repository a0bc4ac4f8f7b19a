import { CreateTableCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { CreateBucketCommand, S3Client } from '@aws-sdk/client-s3';
import { CreateSecretCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { CreateTopicCommand, SNSClient } from '@aws-sdk/client-sns';
import type { ITopicConfig } from 'kafkajs';
import type { Account } from '../aws/gateway.ts';
import { type Cluster, randomPassword } from '../kafka/cluster.ts';
import type { Login } from '../kafka/scram.ts';
import { localArn } from '../offline.ts';
import { waitFor } from '../wait.ts';
import type { Attributes, Declared, Providers } from './deploy.ts';

export interface ProviderContext {
  readonly cluster: Cluster;
  readonly account: Account;
  /** Gets each SCRAM user that is made, by its secret's ARN. */
  readonly logins: Map<string, Login>;
}

const named = (service: string, kind: string, property: string) => (resource: Declared) => {
  const name = resource.properties[property] ?? resource.defaultName;
  return { Ref: name, Arn: localArn(service, `${kind}${name}`) };
};

/** A resource that holds data is created once, and is kept through a reload. */
const retained = (create: (resource: Declared) => Promise<Attributes>) => {
  const made = new Map<string, Promise<Attributes>>();
  return (resource: Declared) => {
    const id = `${resource.defaultName} ${resource.properties.Name ?? resource.properties.TopicName}`;
    const attributes = made.get(id) ?? create(resource);
    made.set(id, attributes);
    return attributes;
  };
};

/**
 * Retries, since kafkajs does not do so after a lost connection, and a busy broker drops a connection that is waiting
 * for its answer.
 */
const createTopic = async ({ admin }: Cluster, topic: ITopicConfig): Promise<void> => {
  const attempt = () =>
    admin.createTopics({ topics: [topic], waitForLeaders: false, timeout: 30_000 }).then(
      () => true,
      (error: Error & { retriable?: boolean }) => (error.retriable ? Promise.reject(error) : error),
    );
  const answer = await waitFor(`Kafka to make ${topic.topic}`, attempt);
  if (answer instanceof Error) throw answer;
};

export const createProviders = ({ cluster, account, logins }: ProviderContext): Providers => {
  const encrypt = (arn: string, key: string | undefined) => {
    if (key && !key.includes('alias/aws/'))
      account.keyArns.set(arn, key.startsWith('arn:') ? key : localArn('kms', `key/${key}`));
  };
  return {
    'AWS::KMS::Key': named('kms', 'key/', 'KeyId'),
    'AWS::IAM::Role': named('iam', 'role/', 'RoleName'),
    'AWS::Lambda::Function': named('lambda', 'function:', 'FunctionName'),
    'AWS::SSM::Parameter': ({ properties }) => ({ Ref: properties.Name, Value: properties.Value }),
    'AWS::MSK::Cluster': ({ properties }) => {
      const arn = localArn('kafka', `cluster/${properties.ClusterName}/local`);
      return { Ref: arn, Arn: arn };
    },

    'AWS::MSK::Topic': retained(
      async ({ properties: { TopicName, PartitionCount, ReplicationFactor, Configs = '' } }) => {
        const replicationFactor = Math.min(Number(ReplicationFactor), cluster.brokers.length);
        const configs = JSON.parse(Buffer.from(Configs, 'base64').toString() || '{}');
        configs['min.insync.replicas'] &&= Math.min(configs['min.insync.replicas'], replicationFactor);
        const configEntries = Object.entries(configs).flatMap(([name, value]) =>
          value ? { name, value: `${value}` } : [],
        );
        const topic = { topic: TopicName, numPartitions: Number(PartitionCount), replicationFactor, configEntries };
        await createTopic(cluster, topic);
        return { Ref: TopicName };
      },
    ),

    'AWS::DynamoDB::Table': retained(async (resource) => {
      const attributes = named('dynamodb', 'table/', 'TableName')(resource);
      const { KeySchema, AttributeDefinitions, SSESpecification } = resource.properties;
      const table = { TableName: attributes.Ref, KeySchema, AttributeDefinitions };
      await new DynamoDBClient().send(new CreateTableCommand({ ...table, BillingMode: 'PAY_PER_REQUEST' }));
      encrypt(attributes.Arn, SSESpecification?.KMSMasterKeyId);
      return attributes;
    }),

    'AWS::S3::Bucket': retained(async ({ properties, defaultName }) => {
      const name = properties.BucketName ?? defaultName.toLowerCase().slice(-63);
      await new S3Client().send(new CreateBucketCommand({ Bucket: name }));
      const [rule] = properties.BucketEncryption?.ServerSideEncryptionConfiguration ?? [];
      encrypt(`arn:aws:s3:::${name}`, rule?.ServerSideEncryptionByDefault?.KMSMasterKeyID);
      return { Ref: name, Arn: `arn:aws:s3:::${name}` };
    }),

    'AWS::SNS::Topic': retained(async ({ properties, defaultName }) => {
      const name = properties.TopicName ?? defaultName;
      const { TopicArn = '' } = await new SNSClient().send(new CreateTopicCommand({ Name: name }));
      encrypt(TopicArn, properties.KmsMasterKeyId);
      return { Ref: TopicArn, TopicArn, TopicName: name };
    }),

    'AWS::SecretsManager::Secret': retained(async ({ properties, defaultName }) => {
      const { Name = defaultName, GenerateSecretString, KmsKeyId } = properties;
      const { SecretStringTemplate, GenerateStringKey } = GenerateSecretString ?? {};
      const generated = SecretStringTemplate && {
        ...JSON.parse(SecretStringTemplate),
        [GenerateStringKey]: randomPassword(),
      };
      const SecretString = properties.SecretString ?? (generated ? JSON.stringify(generated) : randomPassword());
      const { ARN = '' } = await new SecretsManagerClient().send(new CreateSecretCommand({ Name, SecretString }));
      account.secretArns.set(Name, ARN);
      encrypt(ARN, KmsKeyId);
      if (Name.startsWith('AmazonMSK_')) {
        const login = JSON.parse(SecretString);
        logins.set(ARN, login);
        await cluster.setPassword(login);
      }
      return { Ref: ARN, Id: ARN };
    }),
  };
};

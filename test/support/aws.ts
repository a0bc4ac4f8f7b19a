import { randomUUID } from 'node:crypto';
import { CreateTableCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { CreateBucketCommand, S3Client } from '@aws-sdk/client-s3';
import { CreateSecretCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { CreateTopicCommand, SNSClient } from '@aws-sdk/client-sns';
import { startMoto } from '../../lib/tools/local/aws/stand-ins.ts';
import { redirectAws } from '../../lib/tools/local/offline.ts';

const unique = () => `test-${randomUUID()}`;

/** Starts moto with no broker, and points every AWS client that is made from now on at it. */
export const startAws = async () => {
  const moto = await startMoto();
  redirectAws(moto.endpoint);
  return {
    ...moto,
    createTable: async (name = unique()) => {
      await new DynamoDBClient().send(
        new CreateTableCommand({
          TableName: name,
          BillingMode: 'PAY_PER_REQUEST',
          AttributeDefinitions: ['pk', 'sk'].map((AttributeName) => ({ AttributeName, AttributeType: 'S' })),
          KeySchema: [
            { AttributeName: 'pk', KeyType: 'HASH' },
            { AttributeName: 'sk', KeyType: 'RANGE' },
          ],
        }),
      );
      return name;
    },
    createBucket: async (name = unique()) => {
      await new S3Client().send(new CreateBucketCommand({ Bucket: name }));
      return name;
    },
    createSecret: async (value, name = unique()) => {
      const command = new CreateSecretCommand({ Name: name, SecretString: JSON.stringify(value) });
      return (await new SecretsManagerClient().send(command)).ARN;
    },
    createTopic: async (name = unique()) =>
      (await new SNSClient().send(new CreateTopicCommand({ Name: name }))).TopicArn,
  };
};

import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { GetObjectCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { PublishCommand, SNSClient } from '@aws-sdk/client-sns';
import { DynamoDBDocument } from '@aws-sdk/lib-dynamodb';
import { startGateway } from '../../../lib/tools/local/aws/gateway.ts';
import { allows } from '../../../lib/tools/local/aws/policy.ts';
import { localArn } from '../../../lib/tools/local/offline.ts';
import { startAws } from '../../support/aws.ts';

const allow = (Action, Resource, Condition) => ({ Effect: 'Allow', Action, Resource, Condition });

describe('a policy', () => {
  const read = { action: 's3:GetObject', resource: 'arn:aws:s3:::b/errors/1' };

  test.each([
    ['nothing', [], false],
    ['the action, in other letter case', [allow('S3:getobject', '*')], true],
    ['wild cards', [allow('s3:Get*', 'arn:aws:s3:::b/error?/*')], true],
    ['another prefix', [allow('s3:GetObject', 'arn:aws:s3:::b/bodies/*')], false],
    ['a dot, which is no wild card', [allow('s3:GetObject', 'arn:aws:s3:::b/errors/.')], false],
    ['a denial beside leave', [allow('*', '*'), { ...allow('s3:*', '*'), Effect: 'Deny' }], false],
    ['all other actions', [{ Effect: 'Allow', NotAction: 's3:GetObject', Resource: '*' }], false],
    ['a condition on a key that is absent', [allow('*', '*', { StringEquals: { 'aws:SourceVpc': 'v' } })], false],
    ['an unknown operator', [allow('*', '*', { IpAddress: { 'aws:SourceIp': '10.0.0.0/8' } })], false],
  ])('with %s', (_, statements, expected) => expect(allows(statements, read)).toBe(expected));
});

describe('the gateway', () => {
  let aws;
  let gateway;
  let denials;
  const as = (...statements) => ({
    endpoint: gateway.url,
    maxAttempts: 1,
    credentials: { accessKeyId: gateway.assumeRole('tester', statements), secretAccessKey: 'any' },
  });

  beforeAll(async () => {
    aws = await startAws();
    gateway = await startGateway(aws.endpoint, ({ action }) => denials.push(action));
  });
  beforeEach(() => {
    denials = [];
  });
  afterAll(() => Promise.all([aws.stop(), gateway.close()]));

  test('holds every kind of table call to its leading keys', async () => {
    const TableName = await aws.createTable();
    const keys = { 'ForAllValues:StringLike': { 'dynamodb:LeadingKeys': ['mine#*'] } };
    const table = DynamoDBDocument.from(
      new DynamoDBClient(as(allow('dynamodb:*', localArn('dynamodb', `table/${TableName}`), keys))),
    );
    const calls = (pk) => {
      const Item = { pk, sk: '1' };
      const names = { ExpressionAttributeNames: { '#k': 'pk' }, ExpressionAttributeValues: { ':s': '1', ':k': pk } };
      return Promise.allSettled([
        table.put({ TableName, Item }),
        table.get({ TableName, Key: Item }),
        table.query({ TableName, KeyConditionExpression: 'sk = :s AND #k = :k', ...names }),
        table.batchWrite({ RequestItems: { [TableName]: [{ PutRequest: { Item } }] } }),
        table.batchGet({ RequestItems: { [TableName]: { Keys: [Item] } } }),
        table.transactWrite({ TransactItems: [{ Delete: { TableName, Key: Item } }] }),
      ]);
    };
    expect((await calls('mine#1')).map(({ reason }) => reason)).toEqual(Array(6).fill(undefined));
    expect((await calls('theirs#1')).map(({ reason }) => reason?.name)).toEqual(Array(6).fill('AccessDeniedException'));
  });

  test('lets one of many conditional writes win', async () => {
    const TableName = await aws.createTable();
    const table = DynamoDBDocument.from(new DynamoDBClient(as(allow('*', '*'))));
    const put = () =>
      table.put({ TableName, Item: { pk: 'a', sk: 'b' }, ConditionExpression: 'attribute_not_exists(pk)' });
    const results = await Promise.allSettled(Array.from({ length: 30 }, put));
    expect(results.filter(({ status }) => status === 'fulfilled')).toHaveLength(1);
  });

  test('hides that an object is missing from a role that may not list', async () => {
    const Bucket = await aws.createBucket();
    const objects = allow(['s3:GetObject', 's3:PutObject'], `arn:aws:s3:::${Bucket}/bodies/*`);
    const get = (...role) => new S3Client(as(...role)).send(new GetObjectCommand({ Bucket, Key: 'bodies/1' }));
    await expect(get(objects)).rejects.toMatchObject({ name: 'AccessDenied' });
    await expect(get(objects, allow('s3:ListBucket', `arn:aws:s3:::${Bucket}`))).rejects.toMatchObject({
      name: 'NoSuchKey',
    });
    const put = new S3Client(as(objects)).send(new PutObjectCommand({ Bucket, Key: 'errors/1', Body: 'x' }));
    await expect(put).rejects.toMatchObject({ name: 'AccessDenied' });
    expect(denials).toEqual(['s3:ListBucket', 's3:PutObject']);
  });

  test('asks for the key of an encrypted secret', async () => {
    const [SecretId, key] = [await aws.createSecret({ password: 'p' }), localArn('kms', 'key/k')];
    gateway.account.keyArns.set(SecretId, key);
    const read = (...role) => new SecretsManagerClient(as(...role)).send(new GetSecretValueCommand({ SecretId }));
    const secret = allow('secretsmanager:GetSecretValue', SecretId);
    const via = (service) =>
      allow('kms:Decrypt', key, { StringEquals: { 'kms:ViaService': `${service}.us-east-1.amazonaws.com` } });
    await expect(read(secret, via('s3'))).rejects.toThrow('may not kms:Decrypt');
    expect((await read(secret, via('secretsmanager'))).SecretString).toBe('{"password":"p"}');
  });

  test('keeps alerts, and fails a service that is taken away', async () => {
    const TopicArn = await aws.createTopic();
    const publish = () =>
      new SNSClient(as(allow('sns:Publish', TopicArn))).send(
        new PublishCommand({ TopicArn, Subject: 's', Message: 'm' }),
      );
    await publish();
    gateway.outages.add('sns');
    await expect(publish()).rejects.toMatchObject({ $metadata: { httpStatusCode: 503 } });
    expect(gateway.alerts).toEqual([{ subject: 's', message: 'm' }]);
  });
});

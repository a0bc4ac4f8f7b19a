import { Aws, Duration } from 'aws-cdk-lib';
import { AttributeType, BillingMode, Table, TableEncryption } from 'aws-cdk-lib/aws-dynamodb';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { BlockPublicAccess, Bucket, BucketEncryption, type CfnBucket } from 'aws-cdk-lib/aws-s3';
import { Topic } from 'aws-cdk-lib/aws-sns';
import type { Construct } from 'constructs';
import { acknowledge } from '../common/acknowledge.ts';
import { type LogSettings, RETAIN } from '../common/log-group.ts';
import type { Retention } from './retention.ts';

const UPLOAD_DAYS = 7;
const DELETED_VERSION_DAYS = 7;

export const createTable = (scope: Construct, id: string, key: IKey, timeToLiveAttribute?: string): Table => {
  const table = new Table(scope, id, {
    partitionKey: { name: 'pk', type: AttributeType.STRING },
    sortKey: { name: 'sk', type: AttributeType.STRING },
    timeToLiveAttribute,
    billingMode: BillingMode.PAY_PER_REQUEST,
    encryption: TableEncryption.CUSTOMER_MANAGED,
    encryptionKey: key,
    pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
    removalPolicy: RETAIN,
  });
  acknowledge(table, ['HIPAA.Security-DynamoDBInBackupPlan'], 'Point-in-time recovery keeps 35 days of backups.');
  return table;
};

const privateBucket = {
  blockPublicAccess: BlockPublicAccess.BLOCK_ALL,
  enforceSSL: true,
  minimumTLSVersion: 1.2,
  versioned: true,
  removalPolicy: RETAIN,
};

const tidyUp = {
  id: 'tidy-up',
  noncurrentVersionExpiration: Duration.days(DELETED_VERSION_DAYS),
  abortIncompleteMultipartUploadAfter: Duration.days(1),
  expiredObjectDeleteMarker: true,
};

export const createArchive = (scope: Construct, { key, retentionDays }: LogSettings, retention: Retention): Bucket => {
  const accessLogs = new Bucket(scope, 'ArchiveAccessLogs', {
    ...privateBucket,
    encryption: BucketEncryption.S3_MANAGED,
    lifecycleRules: [tidyUp, { id: 'logs', expiration: Duration.days(retentionDays) }],
  });
  const expire = (prefix: string, days: number) => ({
    id: prefix,
    prefix: `${prefix}/`,
    expiration: Duration.days(days),
  });
  const archive = new Bucket(scope, 'Archive', {
    ...privateBucket,
    encryptionKey: key,
    bucketKeyEnabled: true,
    lifecycleRules: [
      tidyUp,
      expire('errors', retention.archiveDays),
      expire('bodies', retention.bodyDays),
      expire('parked', retention.parkedDays),
      expire('uploads', UPLOAD_DAYS),
    ],
  });
  // Access logging is set by hand, since without the CDK's feature flag `serverAccessLogsBucket` turns bucket ACLs on.
  (archive.node.defaultChild as CfnBucket).loggingConfiguration = { destinationBucketName: accessLogs.bucketName };
  accessLogs.addToResourcePolicy(
    new PolicyStatement({
      principals: [new ServicePrincipal('logging.s3.amazonaws.com')],
      actions: ['s3:PutObject'],
      resources: [accessLogs.arnForObjects('*')],
      conditions: { ArnLike: { 'aws:SourceArn': archive.bucketArn } },
    }),
  );
  acknowledge(
    accessLogs,
    ['HIPAA.Security-S3DefaultEncryptionKMS'],
    'S3 delivers access logs only under its own keys.',
  );
  for (const bucket of [archive, accessLogs])
    acknowledge(
      bucket,
      ['HIPAA.Security-S3BucketReplicationEnabled'],
      'Patient data stays in one Region. S3 keeps it versioned, in three zones.',
    );
  return archive;
};

export const createAlertTopic = (scope: Construct, key: IKey): Topic => {
  const topic = new Topic(scope, 'Alerts', { masterKey: key, enforceSSL: true });
  // Setting any policy on the topic removes the default one, which let alarms publish. So that is granted again here.
  topic.addToResourcePolicy(
    new PolicyStatement({
      principals: [new ServicePrincipal('cloudwatch.amazonaws.com')],
      actions: ['sns:Publish'],
      resources: [topic.topicArn],
      conditions: { StringEquals: { 'aws:SourceAccount': Aws.ACCOUNT_ID } },
    }),
  );
  return topic;
};

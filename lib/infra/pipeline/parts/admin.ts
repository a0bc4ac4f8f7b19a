import { Aws, Lazy } from 'aws-cdk-lib';
import { secretNameOf } from '../../../pipeline/topology/deployment.ts';
import type { AccessProperties } from '../../admin/access.ts';
import { PipelineFunction } from '../pipeline-function.ts';
import type { Platform } from '../platform.ts';

const TIMEOUT_SECONDS = 900;

const accessProperties = ({
  deployment,
  data: { kafka },
  access,
  parameters,
  topics,
}: Platform): { [Name in keyof AccessProperties]-?: () => AccessProperties[Name] } => ({
  Deployment: () => deployment.name,
  ClusterKind: () => deployment.cluster.kind,
  Users: () => [...access.users].map(([name, { secretArn }]) => ({ name, secretArn })),
  Acls: () => [...access.users.values()].flatMap(({ acls }) => acls),
  OwnTopics: () =>
    [...kafka.topics.values()].flatMap(({ name, partitions, isExisting }) => (isExisting ? [] : { name, partitions })),
  ForeignTopics: () => [...kafka.topics.values()].flatMap(({ name, isExisting }) => (isExisting ? name : [])),
  AuditTopic: () => topics.audit,
  Triggers: () => access.triggers,
  ReplicationFactor: () => kafka.replicationFactor,
  RetentionDays: () => parameters.retentionDays,
  Timezone: () => parameters.timezone,
  AllowedEndpoints: () => parameters.allowedEndpoints,
});

/** The function behind the access resource. */
export const addAdmin = (platform: Platform): PipelineFunction => {
  const { deployment, data, access } = platform;
  const { cluster } = deployment;
  const admin = new PipelineFunction(platform, 'admin', {
    description: 'Associates users, applies ACLs and checks topics during a deployment',
    memoryMb: 1024,
    timeoutSeconds: TIMEOUT_SECONDS,
  });
  // The function reads every user's secret, since it logs in as each to check that the brokers know the user.
  if (cluster.kind === 'self-managed') {
    for (const arn of [cluster.secretArn, ...Object.values(cluster.secretArns)]) admin.grants.readSecret(arn);
  } else {
    admin.grants.readSecret(
      `arn:${Aws.PARTITION}:secretsmanager:${Aws.REGION}:${Aws.ACCOUNT_ID}:secret:${secretNameOf(deployment, '*')}`,
    );
    admin.grants.actions(
      ['kafka:ListScramSecrets', 'kafka:BatchAssociateScramSecret', 'kafka:BatchDisassociateScramSecret'],
      [`${data.kafka.clusterArn}`],
    );
    // MSK reads an associated secret through a grant, which it makes and retires in the caller's name. The code may
    // not, or it could grant itself the whole key: https://docs.aws.amazon.com/kms/latest/developerguide/grants.html
    admin.grants.actions(['kms:CreateGrant', 'kms:RetireGrant', 'kms:DescribeKey'], [data.key.keyArn], {
      Bool: { 'aws:ViaAWSService': 'true' },
    });
  }
  // This action takes no narrower resource.
  admin.grants.actions(['lambda:ListEventSourceMappings'], ['*']);
  admin.keepActive();

  access.resource.addPropertyOverride('ServiceToken', admin.lambda.functionArn);
  access.resource.addPropertyOverride('ServiceTimeout', `${TIMEOUT_SECONDS + 300}`);
  // Lazily, so that users and topics which are declared later count too.
  for (const [name, produce] of Object.entries(accessProperties(platform)))
    access.resource.addPropertyOverride(name, Lazy.any({ produce }));
  return admin;
};

import { z } from 'zod';
import { CONFIGURABLE_STAGES, isReservedName, TOPIC_ROLES } from './stages.ts';

// In a user's own CDK app, an id or ARN can be a token that only CloudFormation resolves.
const identifier = (pattern: RegExp, example: string) =>
  z.string().refine((text) => pattern.test(text) || text.includes('${Token['), `write it like ${example}`);

export const whole = (least: number, most: number) => {
  const fix = `use a whole number from ${least} to ${most}`;
  return z.number(fix).multipleOf(1, fix).min(least, fix).max(most, fix);
};

export const shortName = z
  .string()
  .regex(/^[a-z][a-z0-9-]{0,23}(?<!-)$/, 'use up to 24 lower-case letters, digits and hyphens, starting with a letter');
export const topicName = z
  .string()
  .regex(/^(?!\.\.?$|__)[\w.-]{1,249}$/, 'use up to 249 letters, digits, periods, hyphens and underscores');
const groupId = z
  .string()
  .regex(/^[\w/+=.@-]{1,200}$/, 'use up to 200 letters, digits and _/+=.@- (a colon would turn off lag metrics)');
export const secretArn = identifier(
  /^arn:[\w-]+:secretsmanager:[\w-]+:\d{12}:secret:.+-\w{6}$/,
  'arn:aws:secretsmanager:REGION:ACCOUNT:secret:NAME-AbC123, with the last six characters',
);
const keyArn = identifier(/^arn:[\w-]+:kms:[\w-]+:\d{12}:key\/.+$/, 'arn:aws:kms:REGION:ACCOUNT:key/ID');
export const addressRange = z
  .string()
  .refine((text) => z.cidrv4().safeParse(text).success, 'write it like 10.20.0.0/16');

export const startingPosition = z.union([z.enum(['earliest', 'latest']), z.iso.datetime({ offset: true })], {
  error: 'use "earliest", "latest" or a time such as 2027-01-31T08:00:00Z',
});
export const producerTuning = z.strictObject({
  connectionTimeoutMs: whole(1000, 60_000).optional(),
  requestTimeoutMs: whole(1000, 120_000).optional(),
  maxRequestBytes: whole(16_384, 1_000_000).optional(),
  attempts: whole(1, 20).optional(),
});

const newNetwork = z.strictObject({
  kind: z.literal('new'),
  cidr: addressRange.regex(/\/(1[6-9]|2[0-2])$/, 'use a range from /16 to /22').default('10.42.0.0/16'),
  /** With fewer than three, the loss of one zone can stop the pipeline. */
  natGateways: whole(1, 3).default(3),
  /** @default the Region's first three, or in us-east-1 three that MSK supports */
  zoneIds: z
    .array(z.string().refine((id) => id !== 'use1-az3', 'MSK does not run in use1-az3: choose another zone'))
    .refine((ids) => ids.length === 3 && new Set(ids).size === 3, 'name three different zones, such as use2-az1')
    .optional(),
});

const existingNetwork = z.strictObject({
  kind: z.literal('existing'),
  vpcId: identifier(/^vpc-[\da-f]+$/, 'vpc-0123abcd'),
  /** Private subnets in different zones, with a route to a NAT gateway. */
  subnetIds: z.array(identifier(/^subnet-[\da-f]+$/, 'subnet-0123abcd')).min(2, 'name at least two subnets'),
});

const existingMsk = z.strictObject({
  kind: z.literal('msk'),
  arn: identifier(/^arn:[\w-]+:kafka:[\w-]+:\d{12}:cluster\/.+\/.+$/, 'arn:aws:kafka:REGION:ACCOUNT:cluster/NAME/ID'),
  securityGroupId: identifier(/^sg-[\da-f]+$/, 'sg-0123abcd'),
  /** Whether that group already admits itself on port 9096, as Lambda's poller needs. If not, the rule is added. */
  admitsItself: z.boolean().default(false),
  /** A SCRAM user that may create ACLs. Needed once the cluster resource has any ACL. */
  adminSecretArn: secretArn.optional(),
  /** The customer-managed key of that secret. */
  secretsKeyArn: keyArn.optional(),
  replicationFactor: whole(2, 3).default(3),
});

const selfManaged = z.strictObject({
  kind: z.literal('self-managed'),
  brokers: z
    .array(identifier(/^[\w.-]+:\d{1,5}$/, 'kafka-1.example.org:9093'))
    .min(1, 'name at least one broker')
    .max(10, 'Lambda takes ten at most: name fewer, and the rest are found through them'),
  auth: z.enum(['scram-sha-512', 'scram-sha-256', 'plain', 'mutual-tls']),
  /** The credentials of every function that `secretArns` does not name. */
  secretArn,
  /** By function, such as `transform` or `admin`. */
  secretArns: z.record(z.string(), secretArn).default({}),
  /** Holds `certificate`, the root of brokers that no public authority signed. */
  caSecretArn: secretArn.optional(),
  /** The customer-managed key of these secrets, if they have one. */
  secretsKeyArn: keyArn.optional(),
  replicationFactor: whole(1, 5).default(3),
});

const topics = z.strictObject({
  /** Goes before each default name, so that two deployments can share a cluster. */
  prefix: z
    .string()
    .regex(/^[\w.-]{0,100}$/, 'use up to 100 letters, digits, periods, hyphens and underscores')
    .default(''),
  /** Whole names, which take no prefix. */
  names: z.partialRecord(z.enum(TOPIC_ROLES), topicName).default({}),
  /** Names the matching topic as Smile CDR does. */
  smileCdr: z
    .strictObject({
      nodeId: topicName.default('Master'),
      moduleId: topicName.default('persistence'),
      replaceHyphensWithPeriods: z.boolean().default(true),
    })
    .optional(),
  /** Topics that `message` subscriptions may write to. */
  subscribers: z.array(topicName).default([]),
  /** Topics, by role or name, that someone else has made. They are checked, and never created or changed. */
  existing: z.array(topicName).default([]),
});

const client = z
  .strictObject({
    /** Topics, by role (such as `hl7v2`) or name. */
    produces: z.array(topicName).default([]),
    consumes: z.array(topicName).default([]),
    /** @default `<deployment>.<client>` */
    groupId: groupId.optional(),
    /** Address ranges that may reach the brokers. */
    from: z.array(addressRange.refine((range) => !range.endsWith('/0'), 'name a narrower range')).default([]),
  })
  .refine(({ produces, consumes }) => produces.length + consumes.length > 0, 'name a topic in produces or consumes');

const clientName = shortName.refine((name) => !isReservedName(name), 'a built-in user has this name: rename it');

export const deploymentSchema = z.strictObject({
  /** Names the stacks, functions, users and groups. Each environment in an account needs its own. */
  name: shortName.default('wardwire'),
  network: z.discriminatedUnion('kind', [newNetwork, existingNetwork]).prefault({ kind: 'new' }),
  cluster: z
    .discriminatedUnion('kind', [z.strictObject({ kind: z.literal('new') }), existingMsk, selfManaged])
    .prefault({ kind: 'new' }),
  /**
   * The partitions of each topic, and so the most invocations that a stage runs at once. Empty the topics before
   * changing it.
   */
  partitions: whole(1, 1000).default(12),
  topics: topics.prefault({}),
  /** @default `<deployment>.<stage>` */
  groupIds: z.partialRecord(z.enum(CONFIGURABLE_STAGES), groupId).default({}),
  /** Where `transform` and `match` begin on a topic that already holds records. */
  startingPosition: startingPosition.default('earliest'),
  /** Dedicated pollers for each trigger. They scale faster than Lambda's default ones, and are charged by the hour. */
  provisionedPollers: z
    .strictObject({ minimum: whole(1, 200).default(1), maximum: whole(1, 2000) })
    .refine(({ minimum, maximum }) => minimum <= maximum, 'raise maximum to at least minimum')
    .optional(),
  producer: producerTuning.optional(),
  /** Outside producers and consumers, by name. Each gets a SCRAM user and ACLs. */
  clients: z.record(clientName, client).default({}),
  logRetentionDays: z.literal([30, 90, 180, 365, 731, 1096, 2192, 3653]).default(365),
});

const when = (isWrong: unknown, path: string, fix: string) => (isWrong ? [`deployment.${path}: ${fix}`] : []);

/** Settings that are each sound, but do not go together. */
export const mismatches = ({ network, cluster, clients, topics }: ParsedDeployment): string[] => [
  ...when(
    cluster.kind === 'msk' && network.kind === 'new',
    'network',
    "an existing MSK cluster is reached from its own VPC: set kind 'existing', vpcId and subnetIds",
  ),
  ...when(
    cluster.kind === 'new' && network.kind === 'existing' && new Set(network.subnetIds).size !== 3,
    'network.subnetIds',
    'a new cluster keeps three copies: name three subnets, each in its own zone',
  ),
  ...when(
    cluster.kind === 'new' && topics.existing.length,
    'topics.existing',
    'a new cluster has no topics yet: remove this list',
  ),
  ...when(
    cluster.kind === 'self-managed' && Object.keys(clients).length,
    'clients',
    'users of self-managed Kafka are made on the cluster itself: remove this',
  ),
];

/**
 * The shape of a deployment. What an operator tunes is a CloudFormation parameter instead.
 *
 * @example
 * const deployment: DeploymentConfig = { name: 'staging', partitions: 3, network: { kind: 'new', natGateways: 1 } };
 */
export type DeploymentConfig = z.input<typeof deploymentSchema>;
export type ParsedDeployment = z.output<typeof deploymentSchema>;

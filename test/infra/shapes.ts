import { avro, from as route, sendTo } from 'wardwire';

const secret = (name) => `arn:aws:secretsmanager:us-east-1:111122223333:secret:${name}-AbC123`;
const secretsKeyArn = 'arn:aws:kms:us-east-1:111122223333:key/11111111-2222-3333-4444-555555555555';
const network = {
  kind: 'existing',
  vpcId: 'vpc-0123abcd',
  subnetIds: ['subnet-0000000a', 'subnet-0000000b', 'subnet-0000000c'],
};
const msk = {
  kind: 'msk',
  arn: 'arn:aws:kafka:us-east-1:111122223333:cluster/shared/11111111-2222-3333-4444-555555555555-1',
  securityGroupId: 'sg-0123abcd',
};
const selfManaged = {
  kind: 'self-managed',
  brokers: ['kafka-1.example.org:9093', 'kafka-2.example.org:9093'],
  secretArn: secret('kafka'),
};

export const manyClients = Object.fromEntries(
  Array.from({ length: 15 }, (_, index) => [
    `ward-${index}`,
    { produces: ['hl7v2'], consumes: ['bundles'], from: ['10.20.0.0/16'] },
  ]),
);

/** Between them, these take every branch that a setting opens. */
export const SHAPES = {
  default: {},
  'many clients and provisioned pollers': {
    name: 'staging',
    network: { kind: 'new', cidr: '10.9.0.0/20', natGateways: 1, zoneIds: ['use2-az1', 'use2-az2', 'use2-az3'] },
    partitions: 48,
    clients: manyClients,
    provisionedPollers: { maximum: 12 },
    producer: { attempts: 3 },
    topics: { prefix: 'staging.', subscribers: ['results'] },
  },
  'existing VPC': { network },
  'existing MSK with Smile CDR': {
    network,
    cluster: { ...msk, adminSecretArn: secret('AmazonMSK_owner'), secretsKeyArn },
    topics: { smileCdr: {}, existing: ['matching'] },
    groupIds: { match: 'smilecdr' },
    startingPosition: '2027-01-31T08:00:00Z',
  },
  'self-managed with SCRAM': {
    cluster: { ...selfManaged, auth: 'scram-sha-256', secretArns: { admin: secret('admin') } },
  },
  'self-managed with PLAIN': { network, cluster: { ...selfManaged, auth: 'plain' }, startingPosition: 'latest' },
  'self-managed with mutual TLS': {
    network,
    cluster: { ...selfManaged, auth: 'mutual-tls', caSecretArn: secret('root'), secretsKeyArn },
  },
};

const from = ['10.20.0.0/24'];
const listener = {
  feeds: { adt: { port: 2575, from, tlsSecretArn: secret('tls') }, lab: { port: 2576, from, plaintext: true } },
};

const routes = {
  storing: route(['in', 'other'])
    .hl7ToFhir()
    .store()
    .to('out', { partition: 1 })
    .with({
      errorTopic: 'failed',
      partitions: [0],
      startingPosition: 'latest',
      secrets: { crm: secret('crm') },
      variables: { WARD: 'west' },
      permissions: [{ actions: ['sqs:SendMessage'], resources: ['arn:aws:sqs:us-east-1:111122223333:crm'] }],
    }),
  notes: sendTo('in', avro('string')).with({
    schemaRegistry: { url: 'https://registry.example.org', secretArn: secret('registry') },
  }),
};

/** Whole configurations: each shape, and each optional part. */
export const CONFIGS = {
  ...Object.fromEntries(Object.entries(SHAPES).map(([name, deployment]) => [name, { deployment }])),
  'named feeds, routes and the listener': { feeds: { '*': {}, 'St Anne': {} }, listener, routes },
  'routes and the listener on self-managed Kafka': {
    listener,
    routes,
    deployment: SHAPES['self-managed with mutual TLS'],
  },
};

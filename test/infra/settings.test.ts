import { execFileSync } from 'node:child_process';
import { globSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { from } from 'wardwire';
import { modulePath } from '../../lib/core/paths.ts';
import { addWardwire, Stage } from '../../lib/infra/index.ts';
import { resolveDeployment } from '../../lib/pipeline/topology/deployment.ts';
import { SHAPES } from './shapes.ts';
import { newApp, newDirectory, resolve, stacksOf, synth } from './support.ts';

const faultsOf = (attempt) => {
  try {
    attempt();
    return [];
  } catch (error) {
    expect(error.name).toBe('UsageError');
    return error.message.split('\n  - ').slice(1);
  }
};
const containing = (...parts) => parts.map((part) => expect.stringContaining(part));

test('wrong settings are all named at once, each with its fix', () => {
  const deployment = {
    name: 'Prod_1',
    partitions: 0,
    topics: { names: { hl7v2: 'hl7 in' } },
    groupIds: { match: 'a:b' },
    cluster: SHAPES['existing MSK with Smile CDR'].cluster,
    clients: { store: { produces: ['hl7v2'] }, open: { produces: ['hl7v2'], from: ['0.0.0.0/0'] }, idle: {} },
  };
  expect(faultsOf(() => resolveDeployment(deployment))).toEqual(
    containing(
      'deployment.name: use up to 24',
      'deployment.partitions: use a whole number from 1',
      'deployment.topics.names.hl7v2: use up to 249',
      'deployment.groupIds.match: use up to 200',
      'deployment.clients.store: a built-in user',
      'from[0]: name a narrower range',
      'deployment.clients.idle: name a topic',
      'deployment.network: an existing MSK cluster',
    ),
  );
});

test('a misspelt setting is refused', () => {
  expect(faultsOf(() => resolveDeployment({ partition: 3 }))).toEqual(containing('"partition"'));
});

test('conflicts between parts are all named at once', () => {
  const deployment = {
    topics: { names: { audit: 'errors' }, subscribers: ['hl7v2_in', 'fhir.bundles'] },
    groupIds: { match: 'one', store: 'one' },
    clients: { lab: { consumes: ['bundels'], groupId: 'wardwire.deliver' } },
    provisionedPollers: { maximum: 1000 },
  };
  expect(faultsOf(() => synth(deployment))).toEqual(
    containing(
      'errors and audit share',
      'hl7v2.in and hl7v2_in',
      'loop back',
      'no topic bundels',
      'store and match share',
      'away from deliver',
      'at most 333',
    ),
  );
});

test('faults of every section come in one round', () => {
  const deployment = {
    partitions: '3',
    typo: 1,
    groupIds: { match: 'one', store: 'one' },
    topics: { existing: ['a'] },
  };
  const config = {
    feeds: { LAB: { timezone: 'America/Chicgo' } },
    routes: { slow: from('in').to('out').with({ timeoutSeconds: 900 }) },
    listener: { feeds: {} },
  };
  expect(faultsOf(() => synth(deployment, config))).toEqual(
    containing(
      'deployment.partitions',
      '"typo"',
      'a new cluster has no topics',
      'America/Chicgo',
      'routes.slow',
      'listener.feeds',
      'store and match share',
    ),
  );
});

test('one slip does not make right settings look wrong', () => {
  const shape = SHAPES['existing MSK with Smile CDR'];
  const slips = [
    [{ ...shape, cluster: { ...shape.cluster, arn: 'shared' } }, 'deployment.cluster.arn'],
    [{ ...shape, network: { ...shape.network, vpcId: 'main' } }, 'deployment.network.vpcId'],
  ];
  for (const [deployment, path] of slips) expect(faultsOf(() => synth(deployment))).toEqual(containing(path));
  const routes = { slow: from('in').to('out').with({ timeoutSeconds: 900 }) };
  expect(faultsOf(() => synth({ clients: { lab: { produces: ['in'] } } }, { routes }))).toEqual(
    containing('routes.slow'),
  );
});

test('feeds that the functions would never get are refused', () => {
  expect(faultsOf(() => addWardwire(newApp(), { config: { feeds: { LAB: {} } } }))).toEqual(containing('loadConfig()'));
});

test.each([
  [{}, 'subscription.matching'],
  [{ prefix: 'test-1.' }, 'test-1.subscription.matching'],
  [{ smileCdr: {} }, 'subscription.matching.Master.persistence'],
  [{ smileCdr: { nodeId: 'node-1' }, prefix: 'a-' }, 'a-subscription.matching.node.1.persistence'],
  [{ smileCdr: { replaceHyphensWithPeriods: false } }, 'subscription-matching-Master-persistence'],
  [{ prefix: 'test.', names: { matching: 'events' } }, 'events'],
])('topics %j name the matching topic %s', (topics, name) => {
  expect(resolveDeployment({ topics }).topicNames.matching).toBe(name);
});

test('two environments in one account share no name', async () => {
  const app = newApp();
  for (const name of ['production', 'staging']) addWardwire(app, { deployment: { name } });
  const namesIn = async (environment) => {
    const stacks = stacksOf(app).filter(({ stackName }) => stackName.startsWith(environment));
    const { resources } = await resolve(stacks);
    const exports = stacks.flatMap(({ template }) =>
      Object.values(template.Outputs).flatMap((output) => output.Export?.Name ?? []),
    );
    // These are named within their cluster or role.
    const named = resources.filter(({ type }) => !/MSK::Topic|Policy$|EventSourceMapping|Permission|Stage$/.test(type));
    return [
      ...exports,
      ...named.flatMap(({ properties }) =>
        Object.keys(properties)
          .filter((key) => /(?<!Service)Name$/.test(key) && !/^Metric/.test(key))
          .map((key) => properties[key]),
      ),
    ];
  };
  const [production, staging] = [await namesIn('production'), await namesIn('staging')];
  expect(production.length).toBeGreaterThan(50);
  expect(production.filter((name) => staging.includes(name))).toEqual([]);
});

test('an existing cluster gets no second cluster, no copy of a foreign topic, and the given start', async () => {
  const live = await resolve(synth(SHAPES['existing MSK with Smile CDR']));
  expect(['AWS::MSK::Cluster', 'AWS::EC2::VPC', 'AWS::MSK::BatchScramSecret'].flatMap(live.all)).toEqual([]);
  expect(
    live
      .all('AWS::MSK::Topic')
      .map(({ TopicName }) => TopicName)
      .join(),
  ).not.toContain('matching');
  expect(live.trigger('match')).toMatchObject({
    Topics: ['subscription.matching.Master.persistence'],
    AmazonManagedKafkaEventSourceConfig: { ConsumerGroupId: 'smilecdr' },
    StartingPosition: 'AT_TIMESTAMP',
    StartingPositionTimestamp: Date.UTC(2027, 0, 31, 8) / 1000,
  });
  expect(live.trigger('store').StartingPosition).toBe('TRIM_HORIZON');
});

test.each([
  ['SCRAM', 'SASL_SCRAM_256_AUTH', 'scram-sha-256'],
  ['PLAIN', 'BASIC_AUTH', 'plain'],
  ['mutual TLS', 'CLIENT_CERTIFICATE_TLS_AUTH', 'mutual-tls'],
])('self-managed Kafka with %s reaches the trigger and the producer alike', async (shape, type, auth) => {
  const { cluster } = SHAPES[`self-managed with ${shape}`];
  const live = await resolve(synth(SHAPES[`self-managed with ${shape}`]));
  const { SelfManagedEventSource, SourceAccessConfigurations } = live.trigger('store');
  expect(SelfManagedEventSource.Endpoints.KafkaBootstrapServers).toEqual(cluster.brokers);
  expect(SourceAccessConfigurations).toContainEqual({ Type: type, URI: cluster.secretArn });
  expect(SourceAccessConfigurations.find(({ Type }) => Type === 'SERVER_ROOT_CA_CERTIFICATE')?.URI).toBe(
    cluster.caSecretArn,
  );
  expect(['BROKERS', 'KAFKA_AUTH', 'KAFKA_CA_SECRET_ARN'].map((name) => live.setting('store', name))).toEqual([
    cluster.brokers.join(),
    auth,
    cluster.caSecretArn,
  ]);
});

test("a stage in a user's own app gets its triggers, user, alarms and archived errors", async () => {
  const entry = join(newDirectory(), 'billing.ts');
  writeFileSync(entry, 'export const handler = async () => {};');
  const app = newApp();
  const reads = ['fhir.bundles', 'hl7v2.in'];
  addWardwire(app, {
    env: { account: '111122223333', region: 'eu-west-1' },
    extend: (platform) =>
      new Stage(platform, 'billing', { description: 'Bills', entry, reads, errorTopic: 'billing.errors' }),
  });
  const live = await resolve(stacksOf(app));
  const groups = live
    .all('AWS::Lambda::EventSourceMapping')
    .map((trigger) => trigger.AmazonManagedKafkaEventSourceConfig.ConsumerGroupId);
  expect(groups).toEqual(
    expect.arrayContaining(['wardwire.billing', 'wardwire.billing.hl7v2.in', 'wardwire.forward-errors.billing.errors']),
  );
  expect(live.one('Custom::KafkaAccess').Users).toContainEqual({
    name: 'billing',
    secretArn: 'AmazonMSK_wardwire_billing',
  });
  expect(live.alarm('lag/billing')).toBeDefined();
  expect(live.one('AWS::MSK::Cluster').BrokerNodeGroupInfo.ClientSubnets).toHaveLength(3);
});

test('pollers and producer overrides reach every stage', async () => {
  const live = await resolve(synth(SHAPES['many clients and provisioned pollers']));
  expect(live.trigger('match').ProvisionedPollerConfig).toEqual({
    MinimumPollers: 1,
    MaximumPollers: 12,
    PollerGroupName: 'staging',
  });
  expect(live.setting('match', 'PRODUCER')).toBe('{"attempts":3}');
});

test("the app bundles the user's configuration, with no AWS account", () => {
  const directory = newDirectory();
  const config =
    "import { defineConfig } from 'wardwire';\nexport default defineConfig({ deployment: { name: 'ward-seven' } });";
  writeFileSync(join(directory, 'wardwire.config.ts'), config);
  const { AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, ...env } = process.env;
  execFileSync(process.execPath, [modulePath('bin/app')], { cwd: directory, env, stdio: 'pipe' });
  const out = join(directory, 'cdk.out');
  expect(globSync('*.template.json', { cwd: out }).sort()).toEqual([
    'ward-seven-data.template.json',
    'ward-seven.template.json',
  ]);
  const resources = Object.values(JSON.parse(readFileSync(join(out, 'ward-seven.template.json'), 'utf8')).Resources);
  const { Metadata } = resources.find(
    ({ Type, Properties }) => Type === 'AWS::Lambda::Function' && Properties.FunctionName === 'ward-seven-transform',
  );
  const code = globSync(join(out, Metadata['aws:asset:path'], '*')).map((file) => readFileSync(file, 'utf8'));
  expect(code.some((text) => text.includes('ward-seven'))).toBe(true);
});

import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ENABLED_PARAMETER, TUNING_PARAMETERS } from '../../lib/core/parameters.ts';
import { PARAMETER_SETTINGS, variableOf } from '../../lib/core/settings.ts';
import { pascalCase } from '../../lib/infra/common/parameters.ts';
import { CONFIGURABLE_STAGES } from '../../lib/pipeline/topology/stages.ts';
import { CONFIGS } from './shapes.ts';
import { ofType, resolve, synth } from './support.ts';

const stacks = synth();
const declared = stacks.flatMap(({ stackName, template }) =>
  Object.entries(template.Parameters).flatMap(([name, parameter]) =>
    name === 'BootstrapVersion' ? [] : { stackName, name, ...parameter },
  ),
);
const docs = readFileSync(new URL('../../docs/deployment.md', import.meta.url), 'utf8');
const SECRET = 'arn:aws:secretsmanager:us-east-1:111122223333:secret:fhir-AbC123';

const cluster = (live) => live.one('AWS::MSK::Cluster');
const expiry = (live, prefix) =>
  live
    .all('AWS::S3::Bucket')
    .flatMap((bucket) => bucket.LifecycleConfiguration.Rules)
    .find(({ Prefix }) => Prefix === prefix).ExpirationInDays;

const stageParameters = (prefix, stage, index) => ({
  [`${prefix}BatchSize`]: [71 + index, (live) => live.trigger(stage).BatchSize],
  [`${prefix}BatchingWindowSeconds`]: [81 + index, (live) => live.trigger(stage).MaximumBatchingWindowInSeconds],
  [`${prefix}MemoryMb`]: [701 + index, (live) => live.lambda(stage).MemorySize],
  [`${prefix}TimeoutSeconds`]: [201 + index, (live) => live.lambda(stage).Timeout],
  [`${prefix}Concurrency`]: [51 + index, (live) => live.setting(stage, 'CONCURRENCY')],
  [`${prefix}Enabled`]: ['false', (live) => live.trigger(stage).Enabled],
});

/** For each parameter, a value that is not its default, and where it must turn up. */
const REACHES = {
  KafkaVersion: ['3.9.x', (live) => cluster(live).KafkaVersion],
  BrokerType: ['kafka.m5.2xlarge', (live) => cluster(live).BrokerNodeGroupInfo.InstanceType],
  BrokerCount: [9, (live) => cluster(live).NumberOfBrokerNodes],
  BrokerStorageGiB: [250, (live) => cluster(live).BrokerNodeGroupInfo.StorageInfo.EBSStorageInfo.VolumeSize],
  BrokerMaxStorageGiB: [4000, (live) => live.one('AWS::ApplicationAutoScaling::ScalableTarget').MaxCapacity],
  RetentionDays: [30, (live) => JSON.parse(atob(live.one('AWS::MSK::Topic').Configs))['retention.ms'] / 86_400_000],
  ArchiveRetentionDays: [730, (live) => expiry(live, 'errors/')],
  DrainedForPartitions: [24, (live) => live.one('Custom::PartitionGuard').DrainedForPartitions],
  Timezone: ['America/Argentina/Buenos_Aires', (live) => live.setting('transform', 'TIMEZONE')],
  ProcessingIds: ['P,T', (live) => live.setting('transform', 'PROCESSING_IDS')],
  FhirServerUrl: ['https://fhir.example.org/r4', (live) => live.setting('store', 'FHIR_SERVER_URL')],
  FhirServerSecretArn: [SECRET, (live) => live.setting('store', 'FHIR_SERVER_SECRET_ARN')],
  Mentions: ['withhold', (live) => live.setting('store', 'MENTIONS')],
  AllowedEndpoints: ['10.0.0.0/8', (live) => live.setting('deliver', 'ALLOWED_ENDPOINTS')],
  DeliveryRetryHours: [5, (live) => live.setting('deliver', 'DELIVERY_RETRY_HOURS')],
  DeliveryTimeoutSeconds: [6, (live) => live.setting('deliver', 'DELIVERY_TIMEOUT_SECONDS')],
  DeliveryPatienceSeconds: [3, (live) => live.setting('deliver', 'DELIVERY_PATIENCE_SECONDS')],
  EndpointConcurrency: [7, (live) => live.setting('deliver', 'ENDPOINT_CONCURRENCY')],
  LogLevel: ['WARN', (live) => live.setting('match', 'LOG_LEVEL')],
  Compression: ['none', (live) => live.setting('transform', 'COMPRESSION')],
  AlertEmail: ['interfaces@example.org', (live) => live.one('AWS::SNS::Subscription')?.Endpoint],
  LagAlarmSeconds: [77, (live) => live.alarm('lag/store').Threshold],
  FeedSilenceMinutes: [45, (live) => live.alarm('feed-silent').EvaluationPeriods],
  ...Object.assign({}, ...CONFIGURABLE_STAGES.map((stage, index) => stageParameters(pascalCase(stage), stage, index))),
};
const NEEDS = {
  FhirServerSecretArn: { FhirServerUrl: 'https://fhir.example.org' },
};
const defaults = await resolve(stacks);

test.each(Object.entries(REACHES))('%s reaches what it names', async (name, [value, read]) => {
  expect(`${read(defaults)}`).not.toBe(`${value}`);
  expect(`${read(await resolve(stacks, { ...NEEDS[name], [name]: value }))}`).toBe(`${value}`);
});

test('each parameter is under a heading, and is tested above or becomes a setting', () => {
  const grouped = stacks.flatMap(({ template }) =>
    template.Metadata['AWS::CloudFormation::Interface'].ParameterGroups.flatMap((group) => group.Parameters),
  );
  expect(grouped.sort()).toEqual(declared.map(({ name }) => name).sort());
  const settings = Object.entries(PARAMETER_SETTINGS).map(([key, { name = pascalCase(key) }]) => name);
  expect(grouped.filter((name) => !REACHES[name] && !settings.includes(name))).toEqual([]);
});

test.each(Object.entries(PARAMETER_SETTINGS))('the setting %s reaches the functions that read it', (key, parameter) => {
  const { name = pascalCase(key), readBy } = parameter;
  const given = ofType(stacks[1], 'AWS::Lambda::Function').flatMap(({ Properties: { FunctionName, Environment } }) =>
    Environment.Variables[variableOf(key)]?.Ref === name ? FunctionName.replace('wardwire-', '') : [],
  );
  expect(given).not.toEqual([]);
  expect(given).toEqual(expect.arrayContaining(readBy.filter((reader) => !reader.includes(' '))));
});

/** The manual's table whose first cell is `corner`, as plain text by the name in each row. */
const documented = (corner) => {
  const cellsOf = (row) =>
    row
      .replace(/`|\[|\]\(.*?\)/g, '')
      .split('|')
      .slice(1, -1)
      .map((cell) => cell.trim());
  const tables = docs.match(/^(\|.*\n)+/gm).map((table) => table.trim().split('\n').map(cellsOf));
  const [, , ...rows] = tables.find(([[first]]) => first === corner);
  return Object.fromEntries(rows.map(([name, ...cells]) => [name, cells]));
};

/** The manual may go on after the description. */
const rowOf = ({ Default = 'required', MinValue, MaxValue, AllowedValues = [], Description }) => [
  `${Default}` || 'none',
  MinValue === undefined ? AllowedValues.join(', ') : `${MinValue} to ${MaxValue}`,
  expect.stringContaining(Description),
];

const prefixes = CONFIGURABLE_STAGES.map(pascalCase);
const endings = Object.entries({ ...TUNING_PARAMETERS, enabled: ENABLED_PARAMETER });

test.each(['wardwire', 'wardwire-data'])('the manual gives each parameter of %s as the template does', (stack) => {
  const ofStages = prefixes.flatMap((prefix) => endings.map(([key]) => prefix + pascalCase(key)));
  const rows = declared
    .filter(({ stackName, name }) => stackName === stack && !ofStages.includes(name))
    .map((parameter) => [parameter.name, rowOf(parameter)]);
  expect(documented(stack)).toEqual(Object.fromEntries(rows));
});

test("the manual gives the stages' parameters, with each default that differs from the usual one", () => {
  const rows = endings.map(([key, usual]) => {
    const ofStages = prefixes.map((prefix) => declared.find(({ name }) => name === prefix + pascalCase(key)));
    const exceptions = ofStages.flatMap(({ Default }, index) =>
      Default === usual.default ? [] : `${Default} for ${prefixes[index]}`,
    );
    return [pascalCase(key), rowOf({ ...ofStages[0], Default: [usual.default, ...exceptions].join('; ') })];
  });
  expect(documented('Ending')).toEqual(Object.fromEntries(rows));
  for (const prefix of prefixes) expect(docs).toContain(`\`${prefix}\``);
});

test('only the time zone is required, and no parameter is exported', () => {
  expect(declared.filter(({ Default }) => Default === undefined).map(({ name }) => name)).toEqual(['Timezone']);
  const exported = JSON.stringify(Object.values(stacks[0].template.Outputs));
  expect(declared.filter(({ name }) => exported.includes(`"${name}"`))).toEqual([]);
});

test('retention also reaches the functions, the alarms, and large and parked bodies', async () => {
  const live = await resolve(stacks, { RetentionDays: 60 });
  expect([live.setting('api', 'RETENTION_DAYS'), live.setting('watch', 'RETENTION_DAYS')]).toEqual(['60', '60']);
  expect(Number(expiry(live, 'bodies/'))).toBeGreaterThan(61);
  expect(Number(expiry(live, 'parked/'))).toBe(150);
});

test("the FHIR server's secret is granted only when it is set", async () => {
  const live = await resolve(stacks, { ...NEEDS.FhirServerSecretArn, FhirServerSecretArn: SECRET });
  expect(live.granted('store', 'secretsmanager:GetSecretValue')).toContain(SECRET);
  expect(live.granted('transform', 'secretsmanager:GetSecretValue')).not.toContain(SECRET);
  expect(defaults.granted('store', 'secretsmanager:GetSecretValue').join()).not.toContain('*');
});

test.each([
  [{ Timezone: 'EST' }, 'IANA'],
  [{ Timezone: '' }, 'IANA'],
  [{ FhirServerUrl: 'http://fhir.example.org' }, 'https'],
  [{ FhirServerUrl: 'https://user:password@fhir.example.org' }, 'no password'],
  [{ FhirServerSecretArn: SECRET }, 'without a server'],
  [{ FhirServerUrl: 'https://healthlake.us-east-1.amazonaws.com/datastore/0123abcd/r4' }, 'not HealthLake'],
  [{ BrokerStorageGiB: 4000 }, 'BrokerMaxStorageGiB to at least 4000'],
  [{ BrokerMaxStorageGiB: 50 }, 'BrokerMaxStorageGiB to at least 100'],
  [{ StoreTimeoutSeconds: 900 }, 'to 840'],
  [{ MatchBatchSize: 10_001 }, 'to 10000'],
  [{ AlertEmail: 'a@example.org,b@example.org' }, 'one email address'],
])('%j is refused', (parameters, reason) => expect(resolve(stacks, parameters)).rejects.toThrow(reason));

test('each documented parameter names its stack, and each command is one that the templates take', async () => {
  const root = fileURLToPath(new URL('../..', import.meta.url));
  const pages = globSync(['*.md', '{docs,examples,templates}/**/*.md', 'lib/tools/cli/commands/*.ts'], { cwd: root });
  const commands = pages
    .flatMap((page) => readFileSync(join(root, page), 'utf8').replaceAll('\\\n', ' ').split('\n'))
    .filter((line) => /--parameters \w/.test(line) && !line.includes('STACK:NAME=VALUE'));
  expect(commands.length).toBeGreaterThan(5);
  for (const command of commands) {
    const given = [...command.matchAll(/--parameters (?:([\w-]+):)?(\w+)=([^\s`]*)/g)].map((match) => match.slice(1));
    for (const [stackName, name] of given)
      expect(declared).toContainEqual(expect.objectContaining({ stackName, name }));
    const values = given.flatMap(([, name, value]) => (/^(<|ZONE$)/.test(value) ? [] : [[name, value]]));
    await resolve(stacks, Object.fromEntries(values));
  }
});

test.each([
  ['partition-waits', 'PartitionWaits'],
  ['record-skipped', 'RecordsSkipped'],
])("the alarm %s watches every stage's %s, in this deployment only", async (name, metric) => {
  const { Metrics, AlarmActions } = (await resolve(stacks)).alarm(name);
  expect(Metrics).toMatchObject([
    {
      Expression: `SELECT SUM(${metric}) FROM SCHEMA("Wardwire", environment, service) WHERE environment = 'wardwire'`,
      Period: expect.any(Number),
    },
  ]);
  expect(AlarmActions).toHaveLength(1);
});

test('the runbook has a section for each alarm', async () => {
  const live = await resolve(synth({}, CONFIGS['named feeds, routes and the listener']));
  const runbook = readFileSync(new URL('../../docs/runbook.md', import.meta.url), 'utf8');
  for (const { AlarmName } of live.all('AWS::CloudWatch::Alarm'))
    expect(runbook).toContain(`\n### ${AlarmName.split('/')[1]}\n`);
});

import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { KafkaClient } from '@aws-sdk/client-kafka';
import { CreateSecretCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import kafkajs from 'kafkajs';
import { createClient } from '../../../lib/api/client/client.ts';
import { modulePath } from '../../../lib/core/paths.ts';
import { reconcileAccess } from '../../../lib/infra/admin/access.ts';
import { clusterOf } from '../../../lib/runtime/kafka/fetch.ts';
import { jsonAnswer, serve } from '../../../lib/tools/local/http.ts';
import { QUICK_START } from '../../../lib/tools/local/kafka/java.ts';
import { makeScratchDirectory } from '../../../lib/tools/local/processes.ts';
import { startTestPipeline, waitFor } from '../../support/pipeline.ts';

const run = promisify(execFile);
const admission = (id) =>
  `MSH|^~\\&|ADT|GENERAL|||20270102030405||ADT^A01|${id}|P|2.5\rPID|1||${id}^^^GENERAL^MR||Example^Pat\rPV1|1|I`;
const lab = { produces: ['hl7v2'], consumes: ['bundles'] };

let pipeline;
let scratch;
const admit = (id) => pipeline.produce({ topic: pipeline.topics.hl7v2, key: id, value: admission(id) });
const inScratch = (name) => join(scratch.path, name);
const declare = (clients) =>
  writeFileSync(inScratch('wardwire.config.ts'), `export default ${JSON.stringify({ deployment: { clients } })};`);

beforeAll(async () => {
  scratch = await makeScratchDirectory();
  declare({ lab, leaver: lab });
  pipeline = await startTestPipeline({ configFile: inScratch('wardwire.config.ts') });
});
afterAll(async () => {
  await scratch.remove();
  await pipeline?.stop();
});

const refusalIn = (error) =>
  error.type ?? refusalIn(error.cause ?? error.errors?.[0] ?? error.groups?.[0].error ?? { type: error.message });
const outcomeOf = (attempt) => attempt.then(() => 'ALLOWED', refusalIn);

const isAllowed = async (attempt) => {
  const outcome = await outcomeOf(attempt);
  expect(['ALLOWED', 'TOPIC_AUTHORIZATION_FAILED']).toContain(outcome);
  return outcome === 'ALLOWED';
};

const brokerOf = async (kafka) => {
  const cluster = await clusterOf(kafka);
  await cluster.connect();
  await cluster.refreshMetadata();
  return cluster.findBroker({ nodeId: '1' });
};

const fetchFrom = async (kafka, topic) => {
  const broker = await brokerOf(kafka);
  await broker.fetch({
    maxWaitTime: 0,
    topics: [{ topic, partitions: [{ partition: 0, fetchOffset: '0', maxBytes: 1000 }] }],
  });
};

/** The roles of the topics on which the broker lets a user fetch and append, each found by trying. */
const reachOf = async (user) => {
  const probe = async ([role, topic]) => {
    const { kafka, destroy } = pipeline.cluster.connect(pipeline.login(user));
    const producer = kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
    await producer.connect();
    const reads = await isAllowed(fetchFrom(kafka, topic));
    const writes = await isAllowed(producer.send({ topic, messages: [{ value: 'probe' }] }));
    destroy();
    return { role, reads, writes };
  };
  const results = await Promise.all(Object.entries(pipeline.topics).map(probe));
  const rolesWhere = (verb) => results.flatMap((result) => (result[verb] ? result.role : [])).join(' ');
  return { reads: rolesWhere('reads'), writes: rolesWhere('writes') };
};

const tool = (name, ...args) => {
  const { classPath, bootstrap } = pipeline.cluster;
  const main = [`org.apache.kafka.tools.${name}`, '--bootstrap-server', bootstrap.join()];
  return run('java', [...QUICK_START, '-cp', classPath, ...main, ...args], { cwd: scratch.path });
};

test("Kafka's console tools work with what `wardwire connection` prints", async () => {
  const [{ attributes }] = pipeline.local.fleet.deployment.ofType('AWS::MSK::Cluster');
  const outputs = `<Outputs><member><OutputKey>ClusterArn</OutputKey><OutputValue>${attributes.Arn}</OutputValue></member></Outputs>`;
  const body = `<DescribeStacksResponse><DescribeStacksResult><Stacks><member>${outputs}</member></Stacks></DescribeStacksResult></DescribeStacksResponse>`;
  const cloudFormation = await serve(() => ({ status: 200, body }));
  const env = { ...process.env, AWS_ENDPOINT_URL_CLOUDFORMATION: cloudFormation.url };
  const { stdout } = await run(process.execPath, [modulePath('lib/tools/cli/main'), 'connection', 'lab'], {
    cwd: scratch.path,
    env,
  }).finally(cloudFormation.close);

  // Only the local certificate needs adding: MSK's are publicly trusted.
  const { caFile } = pipeline.cluster;
  writeFileSync(inScratch('lab.properties'), `${stdout}ssl.truststore.type=PEM\nssl.truststore.location=${caFile}\n`);
  expect(stdout).toContain(`bootstrap.servers=${pipeline.cluster.bootstrap}\n`);

  const reader = ['--property', 'parse.key=true'];
  const producing = tool(
    'ConsoleProducer',
    '--producer.config',
    'lab.properties',
    '--topic',
    pipeline.topics.hl7v2,
    ...reader,
  );
  // The tool ends a record at any line end, so this message has one segment, and is refused for it.
  producing.child.stdin.end(`GENERAL|1\t${admission('from-console').split('\r')[0]}\n`);
  await producing;
  await admit('4711');
  await pipeline.drained();
  expect((await pipeline.read(pipeline.topics.hl7v2)).map(({ value }) => `${value}`).join()).toContain('from-console');

  const consumed = await tool(
    'consumer.ConsoleConsumer',
    '--consumer.config',
    'lab.properties',
    '--topic',
    pipeline.topics.bundles,
    '--max-messages',
    '1',
    '--timeout-ms',
    '120000',
  );
  expect(JSON.parse(consumed.stdout)).toMatchObject({
    resourceType: 'Bundle',
    identifier: { value: expect.stringContaining('4711') },
  });
});

test.each(['snappy', 'lz4', 'zstd', 'gzip'])("the poller and the API read Java's batches in %s", async (codec) => {
  // Several blocks of either codec, some of which do not compress.
  const value = `${codec} ${'MSH|'.repeat(20_000)}${randomBytes(60_000).toString('base64')}`;
  const { hl7v2 } = pipeline.topics;
  const producing = tool(
    'ConsoleProducer',
    '--producer.config',
    'lab.properties',
    '--topic',
    hl7v2,
    '--compression-codec',
    codec,
  );
  producing.child.stdin.end(`${value}\n`);
  await producing;
  await pipeline.drained();
  expect((await pipeline.errors()).map((error) => atob(error.value))).toContain(value);
  const { records } = await createClient(pipeline.api).call('read/tail', { topic: 'hl7v2', last: 1 });
  expect(records).toMatchObject([{ value }]);
});

test.each(['admin', 'api'])('%s answers its daily event, and does nothing', async (name) => {
  const event = { source: 'aws.events', 'detail-type': 'Scheduled Event', detail: {} };
  expect((await pipeline.function(name).invoke(JSON.stringify(event))).error).toBeUndefined();
});

test.each([
  ['transform', 'hl7v2', 'bundles errors audit'],
  ['store', 'bundles', 'matching errors audit'],
  ['match', 'matching', 'delivery errors audit'],
  ['deliver', 'delivery slow', 'slow errors audit'],
  ['forward-errors', 'errors', ''],
  ['tick', '', 'delivery'],
  ['watch', '', ''],
  ['lab', 'bundles', 'hl7v2'],
])('the user of %s reads only "%s" and writes only "%s"', async (user, reads, writes) => {
  expect(await reachOf(user)).toEqual({ reads, writes });
});

test("no user can touch another's group, make a topic or grant itself more", async () => {
  const { kafka, destroy } = pipeline.cluster.connect(pipeline.login('lab'));
  const admin = kafka.admin();
  await admin.connect();
  const everything = {
    resourceType: 2,
    resourceName: '*',
    resourcePatternType: 3,
    principal: 'User:wardwire-lab',
    host: '*',
    operation: 2,
    permissionType: 3,
  };
  const broker = await brokerOf(kafka);
  const find = (groupId) => outcomeOf(broker.findGroupCoordinator({ groupId, coordinatorType: 0 }));
  expect([await find('wardwire.lab'), await find('wardwire.store')]).toEqual(['ALLOWED', 'GROUP_AUTHORIZATION_FAILED']);
  expect(await outcomeOf(admin.createTopics({ topics: [{ topic: 'mine' }] }))).toBe('TOPIC_AUTHORIZATION_FAILED');
  expect(await outcomeOf(admin.createAcls({ acl: [everything] }))).toBe('CLUSTER_AUTHORIZATION_FAILED');
  destroy();
});

test('a function picks up a changed password without a deployment', async () => {
  const { coldStarts } = pipeline.function('transform').usage;
  await pipeline.changePassword('transform', 'aNewPassword');
  // Open connections outlive a password, so the broker has to drop them.
  await pipeline.cluster.brokers[0].stop();
  await pipeline.cluster.brokers[0].start();
  await admit('4712');
  await pipeline.drained();
  expect((await pipeline.read(pipeline.topics.bundles)).map(({ key }) => `${key}`)).toContain('GENERAL|4712');
  expect(pipeline.function('transform').usage.coldStarts).toBe(coldStarts);
});

test('a client that is no longer declared loses its access', async () => {
  expect((await reachOf('leaver')).reads).toBe('bundles');
  declare({ lab });
  await pipeline.reload();
  expect(await reachOf('leaver')).toEqual({ reads: '', writes: '' });
});

test('watch counts what waits for a stage that is switched off, and what of it is near its end', async () => {
  await pipeline.reload({ TransformEnabled: 'false' });
  await Promise.all(['4713', '4714'].map(admit));
  const reported = (name) =>
    pipeline.logs
      .filter(({ line }) => line.includes(`"${name}":`))
      .map(({ line }) => JSON.parse(line))
      .findLast(({ stage }) => stage === 'transform')?.[name];
  await waitFor('the measurement', () => reported('RecordsWaiting') === 2 && reported('RecordsNearExpiry') === 0);
});

const secret = async (Name, value) =>
  (await new SecretsManagerClient().send(new CreateSecretCommand({ Name, SecretString: JSON.stringify(value) }))).ARN;

describe('a later deployment on MSK', () => {
  const { AclOperationTypes: operations, AclPermissionTypes: permissions, AclResourceTypes: types } = kafkajs;
  const acl = (user, resourceType, resourceName, operation, permissionType = permissions.ALLOW) => ({
    principal: `User:wardwire-${user}`,
    host: '*',
    resourcePatternType: kafkajs.ResourcePatternTypes.LITERAL,
    ...{ resourceType, resourceName, operation, permissionType },
  });
  let reconcile;
  beforeAll(async () => {
    const { deployment } = pipeline.local.fleet;
    const [{ properties }] = deployment.ofType('Custom::KafkaAccess');
    const settings = {
      clusterArn: deployment.ofType('AWS::MSK::Cluster')[0].attributes.Arn,
      kafkaAuth: 'scram-sha-512',
      kafkaSecretArn: properties.Users.find(({ name }) => name === 'admin').secretArn,
      kafkaCaSecretArn: await secret('local-root', { certificate: readFileSync(pipeline.cluster.caFile, 'utf8') }),
      compression: 'gzip',
    };
    reconcile = ({ msk, timeMs = 600_000 } = {}) =>
      reconcileAccess(settings, msk)(properties, undefined, Date.now() + timeMs);
  });

  test("names the admin's operations on the cluster in place of ALL, and lets the brokers copy", async () => {
    const { admin } = pipeline.cluster;
    const holders = async (operation) => {
      const { resources } = await admin.describeAcls({
        ...acl('', types.CLUSTER, 'kafka-cluster', operation),
        principal: undefined,
      });
      return resources.flatMap(({ acls }) => acls.map(({ principal }) => principal)).join();
    };
    await admin.createAcls({ acl: [acl('admin', types.CLUSTER, 'kafka-cluster', operations.ALL)] });
    await waitFor('the old ACL', () => holders(operations.ALL));
    await reconcile();
    await waitFor('its removal', async () => !(await holders(operations.ALL)));
    expect(await holders(operations.ALTER)).toBe('User:wardwire-admin');
    expect(await holders(operations.CLUSTER_ACTION)).toMatch(/^User:CN=\*[^,]*$/);
  });

  test('offers a secret again that MSK refuses while it is new', async () => {
    let offers = 0;
    const server = await serve(({ method }) => {
      const isRefused = method === 'POST' && ++offers < 3;
      return jsonAnswer(200, { unprocessedScramSecrets: isRefused ? [{ errorCode: 'InvalidSecretARN' }] : [] });
    });
    await reconcile({ msk: new KafkaClient({ endpoint: server.url }) }).finally(server.close);
    expect(offers).toBeGreaterThanOrEqual(3);
  });

  test('succeeds only when a write is acknowledged', async () => {
    const denial = [acl('transform', types.TOPIC, pipeline.topics.audit, operations.WRITE, permissions.DENY)];
    await pipeline.cluster.admin.createAcls({ acl: denial });
    const failure = await waitFor('the denial', () => reconcile({ timeMs: 0 }).catch(({ message }) => message));
    expect(failure).toContain('Gave up writing to every copy of audit');
    await pipeline.cluster.admin.deleteAcls({ filters: denial });
    await reconcile();
  });
});

describe('on self-managed Kafka', () => {
  let reconcile;
  beforeAll(async () => {
    const { bootstrap, superUser, caFile } = pipeline.cluster;
    const kafkaSecretArn = await secret('owner', superUser);
    const kafkaCaSecretArn = await secret('root', { certificate: readFileSync(caFile, 'utf8') });
    const usual = {
      Deployment: 'wardwire',
      ClusterKind: 'self-managed',
      Users: [],
      Acls: [],
      OwnTopics: [{ name: 'made', partitions: '2' }],
      ReplicationFactor: '1',
      RetentionDays: '3',
    };
    const apply = reconcileAccess({ brokers: bootstrap, kafkaAuth: 'scram-sha-512', kafkaSecretArn, kafkaCaSecretArn });
    reconcile = (changes, timeMs = 600_000) => apply({ ...usual, ...changes }, undefined, Date.now() + timeMs);
  });

  test('topics are made, and follow a change of retention', async () => {
    await reconcile();
    await reconcile({ RetentionDays: '7' });
    const resources = [{ type: kafkajs.ConfigResourceTypes.TOPIC, name: 'made', configNames: ['retention.ms'] }];
    const retention = async () =>
      (await pipeline.cluster.admin.describeConfigs({ resources })).resources[0].configEntries[0].configValue;
    await waitFor('the new retention', async () => (await retention()) === '604800000');
  });

  test('more partitions, or a missing topic of someone else, stop the deployment', async () => {
    await expect(reconcile({ OwnTopics: [{ name: 'made', partitions: '4' }] })).rejects.toThrow(
      'made has 2 partitions, not 4',
    );
    await expect(reconcile({ ForeignTopics: ['absent'] })).rejects.toThrow(/do not exist.*absent/);
  });

  test('a user that the brokers do not know yet is waited for, and named if they never do', async () => {
    const login = { username: 'late', password: 'notYetKnown' };
    const Users = [{ name: 'late', secretArn: await secret('late', login) }];
    await expect(reconcile({ Users }, 0)).rejects.toThrow('Gave up logging in as late. Kafka authentication failed');
    await Promise.all([reconcile({ Users }), sleep(1000).then(() => pipeline.cluster.setPassword(login))]);
  });
});

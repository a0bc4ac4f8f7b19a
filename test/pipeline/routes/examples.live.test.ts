import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { CreateSecretCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { AvroDeserializer, SchemaRegistryClient, SerdeType } from '@confluentinc/schemaregistry';
import { sendTo, text } from 'wardwire';
import { createSender } from 'wardwire/sender';
import { results } from '../../../examples/avro-results/wardwire.config.ts';
import { createClient } from '../../../lib/api/client/client.ts';
import { planReplay } from '../../../lib/api/client/resend.ts';
import { clientProperties } from '../../../lib/infra/admin/client-properties.ts';
import { QUICK_START } from '../../../lib/tools/local/kafka/java.ts';
import { startFhirServer } from '../../support/fhir-server.ts';
import { brokenMessage, labResult } from '../../support/messages.ts';
import { startTestPipeline } from '../../support/pipeline.ts';
import { startSchemaRegistry } from '../../support/schema-registry.ts';
import { startSubscriber } from '../../support/subscriber.ts';

let pipeline;
let registry;
let server;
let subscriber;

const read = async (topic) =>
  (await pipeline.read(topic)).map((record) => ({
    ...record,
    key: record.key?.toString(),
    text: record.value.toString(),
  }));
const errorsOf = async (name) => (await pipeline.errors()).filter(({ stage }) => stage === name);
const logOf = (name) => pipeline.logs.flatMap((entry) => (entry.name === name ? entry.line : [])).join('\n');
const senderAs = (user, route) => createSender(route, { kafka: pipeline.cluster.accessFor(pipeline.login(user)) });
const deliveredFor = (patient) =>
  subscriber.delivered.map(({ resource }) => resource).filter(({ subject }) => subject.identifier.value === patient);

beforeAll(async () => {
  [registry, server, subscriber] = await Promise.all([startSchemaRegistry(), startFhirServer(), startSubscriber()]);
  process.env.SCHEMA_REGISTRY_URL = registry.url;
  pipeline = await startTestPipeline({
    configFile: fileURLToPath(new URL('examples.config.ts', import.meta.url)),
    parameters: { FhirServerUrl: server.url },
    subscriptions: [subscriber.subscription('results', 'Observation')],
  });
  // moto finds a secret by the last part of an ARN.
  await new SecretsManagerClient().send(new CreateSecretCommand({ Name: 'signature-AbC123', SecretString: 'yours' }));
});
afterAll(() => Promise.all([pipeline?.stop(), registry?.stop(), server?.stop(), subscriber?.close()]));

test("the store function writes to a FHIR server, and subscribers get the server's ids and versions, once", async () => {
  const versions = [1, 2].map((number) => labResult({ patient: 'S', number, order: 'S1' }));
  await pipeline.send([...versions, versions[1], versions[0]]);
  await pipeline.drained();
  const [stored, ...others] = await server.search('Observation?subject.identifier=S');
  expect(others).toEqual([]);
  expect(stored.valueQuantity.value).toBe(2);
  expect(deliveredFor('S').map(({ id, meta, valueQuantity }) => [id, meta.versionId, valueQuantity.value])).toEqual([
    [stored.id, '1', 1],
    [stored.id, '2', 2],
  ]);
  expect(logOf('log-results')).toContain('A result arrived');
});

test("Smile CDR's route converts, stores, notifies and writes bundles keyed by patient", async () => {
  const messages = [
    labResult({ patient: 'A', number: 1, order: 'A1' }),
    brokenMessage(2),
    labResult({ patient: 'B', number: 3 }),
  ];
  await pipeline.produce([
    ...messages.map((value) => ({ topic: 'v2-in-topic', value })),
    { topic: 'crd.events', value: JSON.stringify({ headers: {}, payload: { userName: 'TESTER' } }) },
  ]);
  await pipeline.drained();

  const bundles = await read('bundle-out-topic');
  expect(bundles.map(({ key, text }) => `${key} ${JSON.parse(text).type}`).sort()).toEqual([
    'WARD|A transaction',
    'WARD|B transaction',
  ]);
  const [stored] = await server.search('Observation?subject.identifier=B');
  expect(deliveredFor('B')).toMatchObject([{ id: stored.id, valueQuantity: { value: 3 } }]);
  expect(await errorsOf('v2-to-bundles')).toMatchObject([{ value: Buffer.from(messages[1]).toString('base64') }]);
  expect(logOf('transaction-log')).toContain('A transaction log event arrived');
  expect(JSON.stringify(pipeline.logs)).not.toMatch(/TESTER|WARD\|/);
});

test('the Avro route reads what the sender wrote, and its own error topic is archived and replayed', async () => {
  const sender = senderAs('results', results.with({ schemaRegistry: { url: registry.url } }));
  await sender.sendAll([
    { patient: 'A', test: 'glucose', value: 150, upperLimit: 100 },
    { patient: 'A', test: 'sodium', value: 140, upperLimit: 145 },
    { patient: 'B', test: 'potassium', value: 4 },
  ]);
  await sender.close();
  await pipeline.produce({ topic: 'lab.results', value: 'not Avro' });
  await pipeline.drained();

  const client = new SchemaRegistryClient({ baseURLs: [registry.url] });
  const [alert, ...others] = await read('lab.alerts');
  expect([alert.key, others]).toEqual(['A', []]);
  const deserializer = new AvroDeserializer(client, SerdeType.VALUE, {});
  expect(await deserializer.deserialize('lab.alerts', alert.value)).toMatchObject({ test: 'glucose', excess: 50 });
  expect(await read('lab.errors')).toHaveLength(2);
  expect((await errorsOf('high-results')).map(({ code }) => code).sort()).toEqual(['AVRO_INVALID', 'NO_LIMIT']);

  await (await planReplay(createClient(pipeline.api), { cause: 'NO_LIMIT' })).run();
  await pipeline.drained();
  expect((await errorsOf('high-results')).filter(({ code }) => code === 'NO_LIMIT')).toHaveLength(2);
});

test("Siebel's scenarios: each route that names a partition gets all of it, and a group gets each record once", async () => {
  const records = [0, 0, 1, 2].map((partition, index) => ({
    topic: 'crm.accounts',
    partition,
    key: 'k',
    value: `{"account":"${index}"}`,
  }));
  await pipeline.produce(records);
  await pipeline.drained();
  const values = records.map(({ value }) => value);
  const texts = async (topic) => (await read(topic)).map(({ text }) => text);
  expect(await texts('crm.east')).toEqual(values.slice(0, 2));
  expect(await texts('crm.west')).toEqual(values.slice(0, 2));
  expect((await texts('crm.once')).sort()).toEqual(values);
});

test('a tombstone stays one, and an empty value stays empty', async () => {
  await pipeline.produce([true, false].map((isTombstone) => ({ topic: 'beds', key: 'k', value: '', isTombstone })));
  await pipeline.drained();
  expect((await read('beds.copy')).map(({ isTombstone }) => isTombstone)).toEqual([true, undefined]);
});

test("a route reads two topics, a secret and a variable, and no error's message is logged", async () => {
  const settings = pipeline.local.fleet.deployment.outputs.NotesSenderSettings;
  // The brokers' authority is one that this process was not started with.
  const SecretString = JSON.stringify({ certificate: readFileSync(pipeline.cluster.caFile, 'utf8') });
  const { ARN } = await new SecretsManagerClient().send(new CreateSecretCommand({ Name: 'root', SecretString }));
  const sender = createSender(sendTo('notes', text()), {
    settings: JSON.stringify({ ...JSON.parse(settings), WARDWIRE_KAFKA_CA_SECRET_ARN: ARN }),
  });
  await sender.send('L'.repeat(2_000_000));
  await sender.close();
  await pipeline.produce([
    { topic: 'memos', partition: 0, value: 'PRIVATE bug', headers: { fault: 'bug' } },
    { topic: 'memos', partition: 1, value: 'PRIVATE outage', headers: { fault: 'outage' } },
  ]);
  await pipeline.drained();

  expect((await read('signed')).map(({ text }) => text).sort()).toEqual(
    ['L'.repeat(20), 'PRIVATE bug', 'PRIVATE outage'].map((note) => `${note} yours west`),
  );
  expect(logOf('signer')).toMatch(/TypeError at/);
  expect(logOf('signer')).toMatch(/CRM_DOWN: Step 1 \(run\) reported an outage/);
  expect(JSON.stringify([pipeline.logs, pipeline.problems, pipeline.alerts])).not.toMatch(/PRIVATE|yours/);
});

test('a sender keeps the order of its calls, and refuses what cannot be sent', async () => {
  await pipeline.cluster.admin.createTopics({ topics: [{ topic: 'ordered', numPartitions: 1 }] });
  const kafka = pipeline.cluster.accessFor();
  const route = sendTo('renamed', text()).with({ environments: { staging: { topics: { renamed: 'ordered' } } } });
  const sender = createSender(route, { kafka, config: { deployment: { name: 'staging' } } });
  const values = Array.from({ length: 500 }, (_, index) => `${index}`);
  const refused = [sender.sendAll(['kept back', 7]), sender.send('x'.repeat(1_000_000))].map((sent) =>
    sent.catch(({ code }) => code),
  );
  for (const value of values) void sender.send(value);
  await sender.close();
  expect(await Promise.all(refused)).toEqual(['PAYLOAD_INVALID', 'RECORD_TOO_LARGE']);
  expect((await read('ordered')).map(({ text }) => text)).toEqual(values);

  const lost = createSender(sendTo('nowhere', text()), { kafka });
  await expect(lost.send('a')).rejects.toThrow(/nowhere.*Create the topic/);
  const stranger = senderAs('notes', sendTo('ordered', text()));
  await expect(stranger.send('a')).rejects.toThrow(/ACLs/);
  await Promise.all([lost.close(), stranger.close()]);
});

test("a key goes to the partition that Java's producer gives it", async () => {
  const { cluster } = pipeline;
  await cluster.admin.createTopics({ topics: ['ours', 'java'].map((topic) => ({ topic, numPartitions: 7 })) });
  const keys = Array.from({ length: 300 }, (_, index) => `${['WARD', 'HÔPITAL', '病院', ''][index % 4]}|${index ** 3}`);
  const sender = createSender(sendTo('ours', text(), { key: (value) => value }), { kafka: cluster.accessFor() });
  await sender.sendAll(keys);
  await sender.close();

  const file = join(dirname(cluster.caFile), 'java.properties');
  const properties = clientProperties({ ...cluster.superUser, brokers: cluster.bootstrap, isProducer: true }, 'java');
  writeFileSync(file, `${properties}\nssl.truststore.type=PEM\nssl.truststore.location=${cluster.caFile}\n`);
  const program = ['-Dfile.encoding=UTF-8', '-cp', cluster.classPath, 'org.apache.kafka.tools.ConsoleProducer'];
  const options = ['--bootstrap-server', cluster.bootstrap.join(), '--producer.config', file, '--topic', 'java'];
  execFileSync('java', [...QUICK_START, ...program, ...options, '--property', 'parse.key=true'], {
    input: keys.map((key) => `${key}\tvalue\n`).join(''),
    stdio: 'pipe',
  });

  const placesOn = async (topic) => new Map((await read(topic)).map(({ key, partition }) => [key, partition]));
  const java = await placesOn('java');
  expect([java.size, new Set(java.values()).size]).toEqual([300, 7]);
  expect(await placesOn('ours')).toEqual(java);
});

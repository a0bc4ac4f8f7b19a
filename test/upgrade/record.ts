// Runs a release, and records all that it stored: node test/upgrade/record.ts CHECKOUT test/upgrade/VERSION.generated.json
import { writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { DynamoDBClient, ScanCommand } from '@aws-sdk/client-dynamodb';
import { BEFORE } from './messages.ts';

const [checkout, output] = process.argv.slice(2);
const { startTestPipeline, waitFor } = await import(resolve(checkout, 'test/support/pipeline.ts'));
const { startSubscriber } = await import(resolve(checkout, 'test/support/subscriber.ts'));
const { startFhirServer } = await import(resolve(checkout, 'test/support/fhir-server.ts'));
const { storePipeline } = await import(resolve(checkout, 'test/pipeline/store/pipeline.ts'));
const { createConverter } = await import(resolve(checkout, 'lib/convert/converter.ts'));

const TYPES = ['Patient', 'Encounter', 'AllergyIntolerance', 'MedicationRequest', 'Observation'];
const REFERRED_TO = ['Organization', 'Location', 'List', 'ServiceRequest', 'DiagnosticReport'];
const { unreadable, atDeliver, atMatch, atStore, ...delivered } = BEFORE;
const base64 = (bytes) => bytes?.toString('base64');

const readGroups = async (pipeline) => {
  const { kafka, destroy } = await pipeline.cluster.connect();
  const admin = kafka.admin();
  await admin.connect();
  const groups = [];
  for (const { spec } of pipeline.local.fleet.pollers)
    for (const offsets of await admin.fetchOffsets({ groupId: spec.groupId }))
      groups.push({ groupId: spec.groupId, ...offsets });
  destroy();
  return groups;
};

/** Leaves a notification parked, an error archived, and a record waiting before each stage. */
const recordPipeline = async () => {
  const subscriber = await startSubscriber();
  const subscriptions = TYPES.map((type) => subscriber.subscription(type, `${type}?`));
  const pipeline = await startTestPipeline({ subscriptions });
  subscriber.answer = ({ path }) => ({ status: path.startsWith('/Observation') ? 503 : 200 });
  await pipeline.send([...Object.values(delivered), Buffer.from(unreadable, 'latin1')]);
  await pipeline.drained({ ignoreParked: true });
  for (const [stage, hl7] of Object.entries({ deliver: atDeliver, match: atMatch, store: atStore })) {
    await pipeline.poller(stage).stop();
    await pipeline.send(hl7);
    const isWaiting = async () => {
      const { lag } = await pipeline.backlog();
      return !lag.get('transform') && lag.get(stage) > 0 && (stage === 'store' || !lag.get('store'));
    };
    await waitFor(`a record to wait for ${stage}`, isWaiting, { timeoutMs: 120_000 });
  }

  const records = [];
  for (const topic of ['hl7v2', 'bundles', 'matching', 'delivery'].map((name) => pipeline.topics[name]))
    for (const { partition, timestamp, key, value, headers } of await pipeline.read(topic)) {
      const texts = Object.fromEntries(Object.entries(headers).map(([name, each]) => [name, `${each}`]));
      records.push({ topic, partition, timestamp, key: base64(key), value: base64(value), headers: texts });
    }
  const objects = {};
  for await (const key of pipeline.bucket.list('')) objects[key] = base64(await pipeline.bucket.get(key));
  const { Items } = await new DynamoDBClient().send(new ScanCommand({ TableName: pipeline.settings.table }));
  const items = JSON.parse(JSON.stringify(Items, (name, value) => (name === 'B' ? base64(Buffer.from(value)) : value)));
  const held = subscriber.delivered.map(({ resource }) => resource);
  const recorded = { endpoint: subscriber.url, held, items, objects, records, groups: await readGroups(pipeline) };
  await subscriber.close();
  await pipeline.stop();
  return recorded;
};

const recordServer = async () => {
  const fhir = await startFhirServer();
  const converter = createConverter({ timezone: 'UTC' });
  const toRecord = (hl7) => {
    const { json, key, eventId } = converter.convert(Buffer.from(hl7));
    return { key, value: json, headers: { 'wardwire-event-id': eventId } };
  };
  await storePipeline(fhir.url, { concurrency: 1 }).send(...[...Object.values(delivered), atStore].map(toRecord));
  const resources = await Promise.all([...TYPES, ...REFERRED_TO].map((type) => fhir.search(`${type}?_sort=_id`)));
  await fhir.stop();
  return resources.flat();
};

const recorded = { at: Date.now(), ...(await recordPipeline()), server: await recordServer() };
await writeFile(output, `${JSON.stringify(recorded)}\n`);

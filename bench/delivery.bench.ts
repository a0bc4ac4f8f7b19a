import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { readSettings, toEnvironment } from '../lib/core/settings.ts';
import { encodeEvent } from '../lib/fhir/event.ts';
import { DELIVERY_SETTINGS } from '../lib/pipeline/deliver/context.ts';
import { createDeliverStage } from '../lib/pipeline/deliver/stage.ts';
import { indexOfSubscriptions } from '../lib/pipeline/subscriptions/copies.ts';
import { readRevisions } from '../lib/pipeline/subscriptions/items.ts';
import { createRegistry } from '../lib/pipeline/subscriptions/registry.ts';
import { openTable } from '../lib/runtime/aws/table.ts';
import { memoryBucket } from '../lib/tools/testing/storage.ts';
import { atLeast, atMost } from './targets.ts';

// By URL, since the type checker does not cover the tests.
const support = (name: string) => import(new URL(`../test/support/${name}.ts`, import.meta.url).href);
const [{ stageHarness }, { startAws }] = await Promise.all([support('stage'), support('aws')]);

const SUBSCRIPTIONS = 10_000;
const PATIENTS = 200;
const ROUNDS = 5;
const DELAY_MS = 20;
/** The stack's defaults for this stage. */
const [BATCH_SIZE, CONCURRENCY] = [500, 500];

const criteria = Array.from({ length: SUBSCRIPTIONS }, (_, index) =>
  index % 2
    ? `Observation?code=http://loinc.org|${index % 500}-0&value-quantity=gt${index % 97}`
    : `Encounter?patient=Patient/p${index}&status:not=cancelled`,
);
const workerData = { delayMs: DELAY_MS, criteria };
const servers = new Worker(new URL('delivery/servers.ts', import.meta.url), { workerData });
const [[{ subscriberUrl, tableUrl }], aws] = await Promise.all([once(servers, 'message'), startAws()]);

const secondsToLoad = async (): Promise<number> => {
  const table = openTable('table', { endpoint: tableUrl });
  // A function has made a call, for its lease, before it loads anything.
  await readRevisions(table);
  const start = performance.now();
  const { size } = await indexOfSubscriptions(table, {})();
  if (size !== SUBSCRIPTIONS) throw new Error(`${size} of ${SUBSCRIPTIONS} subscriptions were loaded`);
  return (performance.now() - start) / 1000;
};

const secondsToDeliver = async (subscriptionId: string, concurrency: number): Promise<number> => {
  const table = openTable(await aws.createTable());
  const policy = { allowedEndpoints: ['127.0.0.1'], topics: { slow: 'slow', errors: 'errors', audit: 'audit' } };
  const channel = { type: 'rest-hook', endpoint: `${subscriberUrl}/${subscriptionId}`, payload: 'application/json' };
  await createRegistry(table, policy).put({
    resourceType: 'Subscription',
    id: subscriptionId,
    criteria: '[*]',
    channel,
  });
  const defaults = readSettings(DELIVERY_SETTINGS, toEnvironment({ partitions: '1' }));
  // One request at a time outlasts any patience, and must not be parked for it.
  const patient = concurrency === 1 && { deliveryPatienceSeconds: 60, deliveryTimeoutSeconds: 60 };
  const producer = { send: () => Promise.reject(new Error('Something was parked')) };
  const stage = createDeliverStage({ ...policy, ...defaults, ...patient, table, bucket: memoryBucket(), producer });
  const harness = stageHarness(stage, { concurrency });
  const records = Array.from({ length: PATIENTS * ROUNDS }, (_, index) => {
    const address = { resourceType: 'Observation', id: `p${index % PATIENTS}` };
    const valueInteger = Math.floor(index / PATIENTS);
    const json = JSON.stringify({ ...address, valueInteger, note: [{ text: 'x'.repeat(1000) }] });
    return { key: address.id, ...encodeEvent({ ...address, operation: 'update', json, subscriptionId }) };
  });
  const start = performance.now();
  while (records.length) await harness.run(records.splice(0, BATCH_SIZE));
  return (performance.now() - start) / 1000;
};

console.log(
  `Loading: ${SUBSCRIPTIONS} subscriptions, cold, through the AWS SDK from a stand-in table that answers at once.`,
);
console.log(
  `Delivery: ${ROUNDS} notifications of 1 kB for each of ${PATIENTS} patients on one partition, through the stage runner at default limits, to an endpoint that takes ${DELAY_MS} ms and checks their order.`,
);
try {
  atMost(`seconds to load ${SUBSCRIPTIONS} subscriptions`, await secondsToLoad(), 0.5);
  const singly = await secondsToDeliver('singly', 1);
  const overlapped = await secondsToDeliver('overlapped', CONCURRENCY);
  const { inOrder } = (await (await fetch(subscriberUrl)).json()) as { inOrder: number };
  if (inOrder !== 2 * PATIENTS * ROUNDS) throw new Error(`Only ${inOrder} notifications arrived in order`);
  console.log(`${singly.toFixed(2)} s one request at a time, ${overlapped.toFixed(2)} s at default limits`);
  atLeast('delivery, times as fast as one request at a time', singly / overlapped, 20);
} finally {
  await Promise.all([servers.terminate(), aws.stop()]);
}

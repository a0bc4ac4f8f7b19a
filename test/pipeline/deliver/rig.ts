// The two stages of delivery under the real runner, with a table in moto and a subscriber on a real socket.

import { encodeEvent } from '../../../lib/fhir/event.ts';
import { createDeliverSlowStage } from '../../../lib/pipeline/deliver/slow-stage.ts';
import { createDeliverStage } from '../../../lib/pipeline/deliver/stage.ts';
import { tickFor } from '../../../lib/pipeline/deliver/tick.ts';
import { readHealth } from '../../../lib/pipeline/subscriptions/health.ts';
import { createRegistry } from '../../../lib/pipeline/subscriptions/registry.ts';
import { openTable } from '../../../lib/runtime/aws/table.ts';
import { memoryBucket } from '../../../lib/tools/testing/storage.ts';
import { startAws } from '../../support/aws.ts';
import { stageHarness } from '../../support/stage.ts';
import { startSubscriber } from '../../support/subscriber.ts';

export const HAPI = 'http://hapifhir.io/fhir/StructureDefinition/subscription-';
export const OURS = 'https://wardwire.dev/fhir/StructureDefinition/subscription-';
export const policy = {
  allowedEndpoints: ['127.0.0.1'],
  topics: { delivery: 'in', slow: 'slow', errors: 'errors', audit: 'audit' },
};

/** The `number`th state of a patient's one Observation. */
export const notification = (subscriptionId, patient, number, more = {}) => {
  const json = JSON.stringify({ resourceType: 'Observation', id: patient, valueInteger: number, ...more });
  const event = { resourceType: 'Observation', id: patient, operation: 'update', json, subscriptionId };
  const { value, headers } = encodeEvent(event);
  return { key: patient, value, headers: { ...headers, 'wardwire-event-id': `${patient}-${number}` } };
};

export const range = (length) => Array.from({ length }, (_, index) => index);
export const rounds = (id, patients, numbers) =>
  numbers.flatMap((number) => range(patients).map((patient) => notification(id, `p${patient}`, number)));
export const everyone = (patients, numbers) =>
  Object.fromEntries(range(patients).map((index) => [`p${index}`, numbers]));
export const answer = (rig, status, headers = {}) => {
  rig.subscriber.answer = (request) => ({ status: typeof status === 'number' ? status : status(request), headers });
};

const numbersByPatient = (resources) => {
  const numbers = {};
  for (const { id, valueInteger } of resources) numbers[id] = [...(numbers[id] ?? []), valueInteger];
  return numbers;
};

/** Call it once in a file. What it gives makes a fresh rig. */
export const useRigs = () => {
  const realNow = Date.now;
  const subscribers = [];
  let aws: Awaited<ReturnType<typeof startAws>>;
  beforeAll(async () => {
    aws = await startAws();
  });
  afterEach(async () => {
    Date.now = realNow;
    for (const subscriber of subscribers.splice(0)) await subscriber.close();
  });
  afterAll(() => aws.stop());

  return async (settings = {}, harnessOptions = {}) => {
    const [table, bucket, subscriber] = [openTable(await aws.createTable()), memoryBucket(), await startSubscriber()];
    subscribers.push(subscriber);
    const registry = createRegistry(table, policy);
    const slowTicks = [];
    const send = async (records) => {
      for (const record of records) (record.topic === 'slow' ? slowTicks : harness.sent).push(record);
    };
    // Unless a test says otherwise, no answer is too slow for a batch, and no retry is waited for.
    const times = { deliveryRetryHours: 72, deliveryTimeoutSeconds: 60, deliveryPatienceSeconds: 60, soonMs: 0 };
    const options = {
      ...policy,
      ...times,
      endpointConcurrency: 32,
      partitions: 3,
      table,
      bucket,
      producer: { send },
      ...settings,
    };
    const harness = stageHarness(createDeliverStage(options), { concurrency: 500, bucket, ...harnessOptions });
    const slowHarness = stageHarness(createDeliverSlowStage(options), { destinations: undefined });
    let skipped = 0;
    Date.now = () => realNow() + skipped;
    const rig = {
      ...harness,
      table,
      registry,
      subscriber,
      slowTicks,
      subscribe: (id, channel = {}) => registry.put(subscriber.subscription(id, 'Observation', channel)),
      /** One invocation of `deliver-slow`. */
      runSlow: () => slowHarness.run(slowTicks.splice(0)),
      skip(ms) {
        skipped += ms;
      },
      /** Moves the clock on, ticks, and lets `deliver-slow` do all that is due. */
      async tickAfter(ms, partition = 0) {
        skipped += ms;
        await harness.run([tickFor({ topic: 'in', partition })]);
        await rig.runSlow();
      },
      parked: async () => (await readHealth(table)).values().reduce((sum, { parked }) => sum + parked, 0),
      async catchUp() {
        for (let ticks = 0; await rig.parked(); ticks++) {
          if (ticks > 100) throw new Error('It never caught up');
          await rig.tickAfter(301_000);
        }
      },
      numbers: (id) => numbersByPatient(subscriber.resourcesOf(id)),
    };
    return rig;
  };
};

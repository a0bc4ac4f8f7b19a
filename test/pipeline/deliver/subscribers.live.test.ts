import { setTimeout as sleep } from 'node:timers/promises';
import { createRegistry } from '../../../lib/pipeline/subscriptions/registry.ts';
import { openTable } from '../../../lib/runtime/aws/table.ts';
import { labResult } from '../../support/messages.ts';
import { startTestPipeline, waitFor } from '../../support/pipeline.ts';
import { startSubscriber } from '../../support/subscriber.ts';

const PATIENTS = 20;
const SECRET = 'a-header-secret';
const range = (length, from = 0) => Array.from({ length }, (_, index) => from + index);

/** Each patient has one result, of which every round is a new version. */
const rounds = (count, from) =>
  range(count * PATIENTS, from * PATIENTS).map((number) =>
    labResult({ patient: `P${number % PATIENTS}`, order: `O${number % PATIENTS}`, number }),
  );

let pipeline: Awaited<ReturnType<typeof startTestPipeline>>;
let subscriber: Awaited<ReturnType<typeof startSubscriber>>;
const behaviours = {};
const numbersOf = (id) => subscriber.resourcesOf(id).map(({ valueQuantity }) => valueQuantity.value);
const hasAll = (id, roundCount) => new Set(numbersOf(id)).size === roundCount * PATIENTS;

const expectInOrder = (numbers, roundCount) => {
  for (const patient of range(PATIENTS)) {
    const own = numbers.filter((number) => number % PATIENTS === patient);
    const expected = range(roundCount).map((round) => round * PATIENTS + patient);
    expect({ first: [...new Set(own)], last: own.at(-1) }).toEqual({ first: expected, last: expected.at(-1) });
  }
};

/** Resolves when the next request for `recovering` has come, and `act` has run while that request is open. */
const duringNextRequest = (act) =>
  new Promise((resolve) => {
    behaviours.recovering = async () => {
      behaviours.recovering = undefined;
      resolve(await act());
    };
  });

beforeAll(async () => {
  subscriber = await startSubscriber();
  subscriber.answer = async (request) => ({ status: (await behaviours[request.path.split('/')[1]]?.(request)) ?? 200 });
  pipeline = await startTestPipeline({
    deployment: { partitions: 2, topics: { subscribers: ['results'] } },
    parameters: { DeliveryTimeoutSeconds: 1, DeliverTimeoutSeconds: 10 },
    subscriptions: ['healthy', 'flaky', 'recovering'].map((id) =>
      subscriber.subscription(id, 'Observation?code=2345-7', { header: [`X-Key: ${SECRET}`] }),
    ),
  });
  await pipeline.cluster.admin.createTopics({ topics: [{ topic: 'results' }] });
  await pipeline.subscriptions.put(
    subscriber.subscription('topic', 'Observation', { type: 'message', endpoint: 'channel:results' }),
  );
});

afterAll(async () => {
  await subscriber.close();
  await pipeline.stop();
});

test('a failing and a hanging subscriber hold up no healthy one, and a kill during catch-up loses nothing', async () => {
  let requests = 0;
  const failedOnce = new Set();
  // Three requests in ten, but none twice, which keeps the back-off short.
  behaviours.flaky = ({ headers: { 'webhook-id': id } }) =>
    requests++ % 10 < 3 && !failedOnce.has(id) && failedOnce.add(id) ? 500 : 200;
  behaviours.recovering = () => new Promise(() => {});
  await pipeline.send(rounds(5, 0));
  await waitFor('the healthy subscriber to have all', () => hasAll('healthy', 5));
  await pipeline.drained({ ignoreParked: true });
  expect(numbersOf('healthy')).toHaveLength(5 * PATIENTS);
  expect(await pipeline.subscriptions.get('recovering')).toMatchObject({
    parked: 5 * PATIENTS,
    resource: { status: 'error', error: 'The endpoint did not answer in time' },
  });

  let answered = 0;
  await new Promise((resolve) => {
    behaviours.recovering = async () => {
      if (++answered === 30) resolve(await pipeline.function('deliver-slow').kill());
    };
  });
  await pipeline.send(rounds(1, 5));
  await pipeline.drained();

  for (const id of ['healthy', 'flaky', 'recovering']) expectInOrder(numbersOf(id), 6);
  expect(numbersOf('recovering').length).toBeGreaterThan(6 * PATIENTS);
  expect(failedOnce.size).toBeGreaterThan(PATIENTS);
  expect((await pipeline.subscriptions.list()).map(({ resource }) => resource.status)).toEqual(Array(4).fill('active'));
});

test('an invocation that outlives its batch is not overtaken by the one that took its partition', async () => {
  behaviours.flaky = undefined;
  await pipeline.subscriptions.pause('recovering');
  await pipeline.send(rounds(4, 6));
  await pipeline.drained({ ignoreParked: true });

  const deliver = pipeline.function('deliver-slow');
  const frozen = duringNextRequest(() => deliver.freeze());
  await pipeline.subscriptions.resume('recovering');
  const thaw = await frozen;
  // As after a rebalance: another invocation is given the partitions while the first still lives.
  const tick = (partition) => ({
    topic: pipeline.topics.slow,
    partition,
    key: btoa(`${pipeline.topics.delivery}:${partition}`),
    offset: 10 ** 9,
    timestamp: Date.now(),
    headers: [{ 'wardwire-tick': [49] }],
  });
  const second = deliver.invoke(JSON.stringify({ records: { a: [tick(0)], b: [tick(1)] } }));
  await Promise.race([second, sleep(3000)]);
  thaw();
  await second;
  await pipeline.drained();
  for (const id of ['healthy', 'flaky', 'recovering']) expectInOrder(numbersOf(id), 10);
});

test('a message subscription gets the same, and a topic that is missing is refused', async () => {
  const messages = (await pipeline.read('results')).map(({ value }) => JSON.parse(value).payload);
  expectInOrder(
    messages.map(({ payload }) => JSON.parse(payload).valueQuantity.value),
    10,
  );
  const missing = subscriber.subscription('x', 'Patient', { type: 'message', endpoint: 'channel:nowhere' });
  await expect(pipeline.subscriptions.put(missing)).rejects.toThrow('the topic nowhere does not exist');
});

test('a topic that deliver may not write to parks its own subscription only', async () => {
  await pipeline.cluster.admin.createTopics({ topics: [{ topic: 'forbidden' }] });
  // As if it had been allowed when the subscription was stored.
  await createRegistry(openTable(pipeline.settings.table), { allowedEndpoints: [], topics: {} }).put(
    subscriber.subscription('forbidden', 'Observation', { type: 'message', endpoint: 'channel:forbidden' }),
  );
  await pipeline.send(rounds(1, 10));
  await pipeline.drained({ ignoreParked: true });
  expectInOrder(numbersOf('healthy'), 11);
  expect(await pipeline.subscriptions.get('forbidden')).toMatchObject({
    parked: PATIENTS,
    error: expect.stringContaining('subscriber topics'),
  });
});

test('nothing was archived, a repeat kept its id, and no secret reached a topic or a log', async () => {
  expect(await pipeline.errors()).toEqual([]);
  const ids = subscriber.requests.map(({ headers }) => headers['webhook-id']);
  expect(new Set(ids).size).toBe(3 * 11 * PATIENTS);
  expect(subscriber.requests[0].headers['x-key']).toBe(SECRET);
  const records = [...(await pipeline.read(pipeline.topics.delivery)), ...(await pipeline.read(pipeline.topics.audit))];
  const written = records.map(({ value, headers }) => `${value} ${Object.values(headers)}`);
  expect([...written, ...pipeline.logs.map(({ line }) => line)].filter((text) => text.includes(SECRET))).toEqual([]);
});

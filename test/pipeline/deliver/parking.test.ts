import { queryAll, writeAll } from '../../../lib/runtime/aws/table.ts';
import { answer, everyone, HAPI, notification, range, rounds, useRigs } from './rig.ts';

const newRig = useRigs();
const HOUR = 3_600_000;

test('a healthy batch costs three table calls', async () => {
  const rig = await newRig();
  await rig.subscribe('a');
  await rig.run(rounds('a', 5, [1]));
  const calls = [];
  const send = rig.table.client.send.bind(rig.table.client);
  rig.table.client.send = (command, options) => calls.push(command) && send(command, options);
  await rig.run(rounds('a', 5, [2, 3]));
  expect(calls).toHaveLength(3);
  expect(rig.numbers('a')).toEqual(everyone(5, [1, 2, 3]));
});

test('a failure holds only that patient of that subscription, and its repeat has the same id', async () => {
  const rig = await newRig();
  await Promise.all([rig.subscribe('a'), rig.subscribe('b')]);
  answer(rig, ({ path }) => (path === '/a/Observation/p0' ? 500 : 200));
  await rig.run([...rounds('a', 2, [1, 2]), ...rounds('b', 2, [1, 2])]);
  await rig.run(rounds('a', 2, [3]));
  expect([rig.numbers('a'), rig.numbers('b')]).toEqual([{ p1: [1, 2, 3] }, everyone(2, [1, 2])]);
  expect(await rig.registry.get('a')).toMatchObject({ parked: 3, resource: { status: 'error' } });

  answer(rig, 200);
  await rig.catchUp();
  expect(rig.numbers('a')).toEqual(everyone(2, [1, 2, 3]));
  const ids = rig.subscriber.requests.map(({ headers }) => headers['webhook-id']);
  expect(new Set(ids).size).toBe(ids.length - 1);
  const notes = rig.audit().flatMap(({ offset, note }) => (offset === 0 ? note : []));
  expect(notes).toMatchObject([
    { outcome: 'parked', status: 500, attempt: 1 },
    { outcome: 'delivered', status: 200, attempt: 2, failures: [expect.stringContaining('HTTP 500')] },
  ]);
});

test('in an outage the breaker lets one probe through, and the status follows', async () => {
  const rig = await newRig({ endpointConcurrency: 1 });
  await rig.subscribe('a');
  answer(rig, 503);
  await rig.run(rounds('a', 150, [1, 2, 3]));
  const before = rig.subscriber.requests.length;
  expect(before).toBeLessThan(20);
  expect(await rig.registry.get('a')).toMatchObject({
    parked: 450,
    resource: { status: 'error', error: 'The endpoint answered HTTP 503' },
  });
  await rig.tickAfter(61_000);
  expect(rig.subscriber.requests).toHaveLength(before + 1);

  answer(rig, 200);
  await rig.catchUp();
  expect(rig.numbers('a')).toEqual(everyone(150, [1, 2, 3]));
  expect((await rig.registry.get('a')).resource).toMatchObject({ status: 'active', error: undefined });
});

test('notifications that always fail do not keep the breaker open for the rest', async () => {
  const rig = await newRig({ endpointConcurrency: 1 });
  await rig.subscribe('a');
  answer(rig, ({ resource }) => (Number(resource.id.slice(1)) < 8 ? 500 : 200));
  await rig.run(rounds('a', 12, [1]));
  for (const _ of range(8)) await rig.tickAfter(301_000);
  expect(rig.numbers('a')).toEqual({ p8: [1], p9: [1], p10: [1], p11: [1] });
});

test('notifications that always fail do not use up every probe, although they fill the first page', async () => {
  const rig = await newRig();
  await rig.subscribe('a');
  answer(rig, ({ resource }) => (resource.id === 'well' ? 200 : 500));
  await rig.run(rounds('a', 10, range(21)));
  // By now the breaker's waits are longer than an invocation.
  for (const _ of range(6)) await rig.tickAfter(61_000);
  await rig.run([notification('a', 'well', 1)]);
  for (const _ of range(3)) await rig.tickAfter(61_000);
  expect(rig.numbers('a')).toEqual({ well: [1] });

  answer(rig, 200);
  await rig.catchUp();
  expect(rig.numbers('a')).toEqual({ ...everyone(10, range(21)), well: [1] });
});

test('order holds with more waiting patients than a queue lists', async () => {
  const rig = await newRig();
  await rig.subscribe('a');
  answer(rig, 503);
  await rig.run(rounds('a', 1010, [1]));
  answer(rig, 200);
  await rig.run([notification('a', 'p1009', 2), notification('a', 'p0', 2)]);
  await rig.catchUp();
  expect(rig.numbers('a')).toEqual({ ...everyone(1010, [1]), p0: [1, 2], p1009: [1, 2] });
});

test('Retry-After holds back every patient, until a resume', async () => {
  const rig = await newRig();
  await rig.subscribe('a');
  answer(rig, 429, { 'retry-after': '1800' });
  await rig.run([notification('a', 'p0', 1)]);
  answer(rig, 200);
  await rig.run([notification('a', 'p1', 1)]);
  await rig.tickAfter(HOUR / 4);
  expect(rig.subscriber.requests).toHaveLength(1);
  await rig.registry.resume('a');
  await rig.tickAfter(0);
  expect(rig.numbers('a')).toEqual(everyone(2, [1]));
});

test('a hanging endpoint is parked after one wave of requests', async () => {
  const rig = await newRig({ deliveryTimeoutSeconds: 1, endpointConcurrency: 2 });
  await rig.subscribe('a');
  rig.subscriber.answer = () => new Promise(() => {});
  await rig.run(rounds('a', 20, [1]));
  expect(rig.subscriber.requests.length).toBeLessThanOrEqual(2);
  expect(await rig.registry.get('a')).toMatchObject({ parked: 20, error: 'The endpoint did not answer in time' });
});

test('after three days all goes to the error topic with its bytes', async () => {
  const rig = await newRig();
  await rig.subscribe('a');
  answer(rig, 503);
  const records = rounds('a', 6, [1, 2]);
  await rig.run(records);
  await rig.tickAfter(71 * HOUR);
  expect(rig.errors()).toEqual([]);
  await rig.tickAfter(2 * HOUR);
  await rig.catchUp();
  const sorted = (list) => list.map(({ key, value }) => key + value).sort();
  expect(sorted(rig.errors())).toEqual(sorted(records));
  expect(rig.errors()[0]).toMatchObject({ code: 'DELIVERY_FAILED', headers: { 'wardwire-subscription': 'a' } });
});

test.each([
  ['a retry count of 0', [{ url: `${HAPI}delivery-retry-count`, valueInteger: 0 }], 500, 1, 'DELIVERY_FAILED'],
  ['a retry count of 2', [{ url: `${HAPI}delivery-retry-count`, valueInteger: 2 }], 500, 3, 'DELIVERY_FAILED'],
  [
    'a retry count, for a rejection,',
    [{ url: `${HAPI}delivery-retry-count`, valueInteger: 1 }],
    422,
    2,
    'DELIVERY_REJECTED',
  ],
])('%s ends the retries, and the patient goes on', async (_, extension, status, attempts, code) => {
  const rig = await newRig();
  await rig.subscribe('a', { extension });
  answer(rig, ({ resource }) => (resource.valueInteger === 1 ? status : 200));
  await rig.run(rounds('a', 1, [1, 2]));
  await rig.catchUp();
  expect(rig.subscriber.requests).toHaveLength(attempts + 1);
  expect([rig.errors(), rig.numbers('a')]).toMatchObject([[{ code }], { p0: [2] }]);
});

test('a pause parks, and does not count against the retries', async () => {
  const rig = await newRig();
  await rig.subscribe('a');
  await rig.registry.pause('a');
  await rig.run(rounds('a', 2, [1, 2]));
  await rig.tickAfter(100 * HOUR);
  expect([rig.subscriber.requests, rig.slowTicks]).toEqual([[], []]);
  await rig.registry.resume('a');
  answer(rig, 503);
  await rig.tickAfter(0);
  answer(rig, 200);
  await rig.catchUp();
  expect([rig.numbers('a'), rig.errors()]).toEqual([everyone(2, [1, 2]), []]);
});

test.each([
  ['deletion', (rig) => rig.registry.remove('a')],
  ['off', async (rig) => rig.registry.put({ ...(await rig.registry.get('a')).resource, status: 'off' })],
  [
    'an end',
    async (rig) => rig.registry.put({ ...(await rig.registry.get('a')).resource, end: '2020-01-01T00:00:00Z' }),
  ],
])('%s archives what is parked and what is on its way', async (_, stop) => {
  const rig = await newRig();
  await rig.subscribe('a');
  await rig.registry.pause('a');
  await rig.run(rounds('a', 1, [1, 2]));
  await stop(rig);
  await rig.tickAfter(0);
  await rig.run(rounds('a', 1, [3]));
  expect(rig.errors().map(({ code }) => code)).toEqual(Array(3).fill('SUBSCRIPTION_STOPPED'));
  expect([await rig.parked(), rig.subscriber.requests]).toEqual([0, []]);
});

test('after 90 days a paused notification goes to the error topic, and a younger one stays', async () => {
  const rig = await newRig();
  await rig.subscribe('a');
  await rig.registry.pause('a');
  await rig.run([notification('a', 'p0', 1)]);
  await rig.tickAfter(89 * 86_400_000);
  await rig.run([notification('a', 'p0', 2)]);
  await rig.tickAfter(2 * 86_400_000);
  expect(rig.errors()).toMatchObject([{ code: 'PARKED_TOO_LONG', eventId: 'p0-1' }]);
  expect([await rig.parked(), rig.subscriber.requests, rig.slowTicks]).toEqual([1, [], []]);
  await rig.registry.resume('a');
  await rig.catchUp();
  expect(rig.numbers('a')).toEqual({ p0: [2] });
});

test("a new subscription gets nothing that was matched for its id's earlier owner", async () => {
  const rig = await newRig();
  await rig.subscribe('a');
  await rig.registry.pause('a');
  await rig.run([notification('a', 'p0', 1)]);
  const onItsWay = { ...notification('a', 'p1', 2), timestamp: Date.now() };
  await rig.tickAfter(1000);
  await rig.registry.remove('a');
  await rig.subscribe('a');
  await rig.run([onItsWay, notification('a', 'p0', 3)]);
  await rig.catchUp();
  expect(rig.errors().map(({ code }) => code)).toEqual(Array(2).fill('SUBSCRIPTION_STOPPED'));
  expect(rig.numbers('a')).toEqual({ p0: [3] });
});

test('nor does it get what a batch parked for the earlier owner after the id had changed hands', async () => {
  const rig = await newRig();
  await rig.subscribe('a');
  rig.subscriber.answer = async () => {
    rig.skip(10);
    await rig.registry.remove('a');
    await rig.subscribe('a');
    return { status: 500 };
  };
  await rig.run(rounds('a', 1, [1]));
  answer(rig, 200);
  await rig.catchUp();
  expect([rig.numbers('a'), rig.errors().map(({ code }) => code)]).toEqual([{}, ['SUBSCRIPTION_STOPPED']]);
});

test("what release 0.1.0 parked goes before the patient's later ones, and its rejections count for nothing", async () => {
  const rig = await newRig();
  await rig.subscribe('a');
  answer(rig, 400);
  await rig.run(rounds('a', 1, [1, 2]));
  const [{ revision: _, through: __, ...queue }] = await queryAll(rig.table, { pk: 'parked#' });
  const items = await queryAll(rig.table, { pk: 'parked#in:0#a' });
  const old = items.map(({ offset, ...item }) => ({ ...item, sk: `${offset}`.padStart(16, '0'), rejections: 4 }));
  const put = [queue, ...old].map((item) => ({ ...item, format: 1 }));
  await writeAll(rig.table, { put, remove: [...items, { pk: 'parked#rejecting', sk: 'a' }] });

  await rig.run(rounds('a', 1, [3]));
  for (const _ of range(2)) await rig.tickAfter(301_000);
  answer(rig, 200);
  await rig.catchUp();
  expect([rig.numbers('a'), rig.errors()]).toEqual([{ p0: [1, 2, 3] }, []]);
  expect(await queryAll(rig.table, { pk: 'parked#in:0#a' })).toEqual([]);
});

test('a large body waits in the bucket, and leaves it when delivered', async () => {
  const rig = await newRig();
  await rig.subscribe('a');
  answer(rig, 500);
  const large = notification('a', 'p0', 1, { note: [{ text: 'é'.repeat(4_000_000) }] });
  await rig.run([large, notification('a', 'p0', 2)]);
  expect([...rig.bucket.objects.keys()]).toEqual([expect.stringMatching(/^parked\/in\/0\/a\/\d{16}$/)]);
  answer(rig, 200);
  await rig.catchUp();
  expect(rig.subscriber.delivered[0].text === large.value).toBe(true);
  expect([rig.numbers('a'), rig.bucket.objects.size]).toEqual([{ p0: [1, 2] }, 0]);
});

test.each(range(10))(
  'order holds and the newest state is last when table write %i fails half done',
  async (failing) => {
    const rig = await newRig();
    await rig.subscribe('a');
    const send = rig.table.client.send.bind(rig.table.client);
    let writes = 0;
    rig.table.client.send = async (command, options) => {
      const requests = command.input.RequestItems?.[rig.table.name];
      if (!(requests || command.input.ConditionExpression) || writes++ !== failing) return send(command, options);
      requests?.splice(0, Math.floor(requests.length / 2));
      await send(command, options);
      throw Object.assign(new Error('Cut off'), { code: 'ECONNRESET' });
    };
    const repeating = (run) => run().catch(run);
    answer(rig, 500);
    await repeating(() => rig.run(rounds('a', 2, [1, 2, 3])));
    answer(rig, 200);
    await repeating(() => rig.run(rounds('a', 2, [4])));
    await repeating(() => rig.catchUp());
    expect(writes).toBeGreaterThan(failing);
    for (const numbers of [rig.numbers('a').p0, rig.numbers('a').p1])
      expect([[...new Set(numbers)], numbers.at(-1)]).toEqual([[1, 2, 3, 4], 4]);
  },
);

test('a message goes to its topic in order, and waits while the topic is missing', async () => {
  let exists = false;
  const rig = await newRig({ topicExists: async () => exists });
  await rig.subscribe('a', { type: 'message', endpoint: 'channel:results' });
  await rig.run(rounds('a', 1, [1, 2]));
  expect((await rig.registry.get('a')).error).toMatch('the topic results does not exist');
  exists = true;
  await rig.catchUp();
  await rig.run(rounds('a', 1, [3]));
  const read = ({ topic, key, value }) => [topic, key, JSON.parse(JSON.parse(value).payload.payload).valueInteger];
  expect(rig.outputs().map(read)).toEqual([1, 2, 3].map((number) => ['results', 'p0', number]));
});

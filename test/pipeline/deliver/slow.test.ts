// Answers wait for what a test does, and not for a time, so that a busy machine changes no result.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createSocketServer } from 'node:net';
import { waitFor } from '../../../lib/tools/local/wait.ts';
import { answer, everyone, HAPI, notification, OURS, rounds, useRigs } from './rig.ts';

const newRig = useRigs();
/** A batch that waited for the timeout would outlast its test. */
const IMPATIENT = { deliveryPatienceSeconds: 0.5, deliveryTimeoutSeconds: 300 };
const never = () => new Promise(() => {});
const requestsTo = ({ subscriber }, id) => subscriber.requests.filter(({ path }) => path.startsWith(`/${id}/`));
const listen = async (server) => {
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `127.0.0.1:${server.address().port}`;
};

/** A subscription whose request for p0 was cut off. */
const makeSlow = async (rig, id) => {
  await rig.subscribe(id);
  rig.subscriber.answer = never;
  await rig.run([notification(id, 'p0', 0)]);
  answer(rig, 200);
};

test('a batch leaves a request that takes too long, and later batches make none to that endpoint', async () => {
  const rig = await newRig(IMPATIENT);
  await makeSlow(rig, 'a');
  const before = requestsTo(rig, 'a').length;
  await rig.run([notification('a', 'p1', 1), { ...notification('a', 'p2', 1), partition: 1 }]);
  expect(requestsTo(rig, 'a')).toHaveLength(before);
  expect(await rig.registry.get('a')).toMatchObject({
    parked: 3,
    resource: { status: 'error', error: 'The endpoint is slow to answer' },
  });
  expect(rig.slowTicks.map(({ partition }) => partition).sort()).toEqual([0, 1]);
});

test.each([
  ['a TLS handshake', (address) => ({ endpoint: `https://${address}` })],
  [
    'a token',
    (address) => {
      const parts = { tokenUrl: `http://${address}`, clientId: 'c', clientSecret: 's' };
      const extension = Object.entries(parts).map(([url, valueString]) => ({ url, valueString }));
      return { extension: [{ url: `${OURS}oauth`, extension }] };
    },
  ],
])('a batch does not wait for %s that never comes', async (_, channelFor) => {
  const sockets = [];
  const silent = createSocketServer((socket) => sockets.push(socket.resume()));
  const rig = await newRig(IMPATIENT);
  await rig.subscribe('a', channelFor(await listen(silent)));
  await rig.run(rounds('a', 1, [1]));
  expect(await rig.registry.get('a')).toMatchObject({ parked: 1, error: 'The endpoint is slow to answer' });
  for (const socket of sockets) socket.destroy();
  silent.close();
});

test('a 200 counts although its body never ends', async () => {
  const paths = [];
  const dripping = createServer(({ url }, response) => paths.push(url) && response.writeHead(200).write('.'));
  const rig = await newRig({ deliveryTimeoutSeconds: 300, deliveryPatienceSeconds: 300 });
  await rig.subscribe('a', { endpoint: `http://${await listen(dripping)}` });
  await rig.run(rounds('a', 1, [1, 2, 3]));
  expect([paths.length, await rig.parked()]).toEqual([3, 0]);
  dripping.close().closeAllConnections();
});

test('a request that was left may still be at work, so its patient waits for its timeout, also through a change', async () => {
  const rig = await newRig(IMPATIENT);
  await makeSlow(rig, 'a');
  await rig.run([notification('a', 'p0', 1), notification('a', 'p1', 1)]);
  await rig.registry.resume('a');
  await rig.tickAfter(100_000);
  expect(rig.numbers('a')).toEqual({ p1: [1] });
  await rig.tickAfter(200_000);
  expect(rig.numbers('a')).toEqual({ p0: [0, 1], p1: [1] });
});

test.each(['table', 'Kafka'])('the patient waits for that timeout too when %s fails the batch', async (failing) => {
  const failOnce = (name) => {
    if (name !== failing) return;
    failing = '';
    throw Object.assign(new Error('Cut off'), { code: 'ECONNRESET' });
  };
  const settings = { deliveryPatienceSeconds: 0.5, deliveryTimeoutSeconds: 2, topicExists: async () => true };
  const rig = await newRig(settings, { beforeSend: () => failOnce('Kafka') });
  await rig.subscribe('a');
  await rig.subscribe('b', { type: 'message', endpoint: 'channel:results' });
  const send = rig.table.client.send.bind(rig.table.client);
  rig.table.client.send = async (command, options) => {
    if (command.input.Item) failOnce('table');
    return send(command, options);
  };
  rig.subscriber.answer = never;
  const batch = [notification('b', 'p0', 1), ...rounds('a', 1, [1, 2])];
  const startedAt = Date.now();
  await expect(rig.run(batch)).rejects.toThrow();
  expect(Date.now() - startedAt).toBeGreaterThan(1900);
  answer(rig, 200);
  await rig.run(batch);
  await rig.catchUp();
  expect(rig.numbers('a')).toEqual({ p0: [1, 2] });
});

test('a request that was left uses up no retry', async () => {
  const rig = await newRig(IMPATIENT);
  await rig.subscribe('a', { extension: [{ url: `${HAPI}delivery-retry-count`, valueInteger: 0 }] });
  rig.subscriber.answer = never;
  await rig.run(rounds('a', 1, [1]));
  answer(rig, 200);
  await rig.catchUp();
  expect([rig.errors(), rig.numbers('a')]).toEqual([[], { p0: [1] }]);
});

test.each([
  ['is slow on average', 20_000, 5],
  ['is quick, but has had its time of the batch', 14_000, 5],
])('an endpoint that %s gets the rest by the slow path', async (_, ms, most) => {
  const rig = await newRig();
  await rig.subscribe('a');
  answer(rig, () => rig.skip(ms) ?? 200);
  await rig.run(rounds('a', 1, [1, 2, 3, 4, 5, 6, 7, 8]));
  expect(rig.subscriber.requests.length).toBeLessThanOrEqual(most);
  answer(rig, 200);
  await rig.catchUp();
  expect(rig.numbers('a')).toEqual({ p0: [1, 2, 3, 4, 5, 6, 7, 8] });
});

test('one that has fallen behind reads `error`, and once it is quick again a batch delivers to it', async () => {
  const rig = await newRig();
  await rig.subscribe('a');
  answer(rig, () => rig.skip(60_000) ?? 200);
  await rig.run(rounds('a', 1, [1, 2]));
  rig.skip(11_000);
  expect(await rig.registry.get('a')).toMatchObject({
    parked: 1,
    resource: { status: 'error', error: expect.stringContaining('fallen behind') },
  });
  answer(rig, 200);
  await rig.runSlow();
  await rig.run([notification('a', 'p1', 1)]);
  expect(rig.numbers('a')).toEqual({ p0: [1, 2] });

  await rig.catchUp();
  await rig.run([notification('a', 'p1', 2)]);
  expect(rig.numbers('a')).toEqual(everyone(2, [1, 2]));
  expect(await rig.registry.get('a')).toMatchObject({ parked: 0, resource: { status: 'active' } });
});

test('while the slow path has a request open, only that patient of that subscription waits for it', async () => {
  const rig = await newRig({ deliveryTimeoutSeconds: 300, deliveryPatienceSeconds: 300 });
  await Promise.all([rig.subscribe('a'), rig.subscribe('b')]);
  answer(rig, 500);
  await rig.run([notification('a', 'p0', 1), notification('b', 'p0', 1)]);
  const held = Promise.withResolvers();
  const failing = new Set(['b']);
  rig.subscriber.answer = ({ path }) =>
    path === '/a/Observation/p0' ? held.promise : { status: failing.delete(path[1]) ? 500 : 200 };
  const invocation = rig.tickAfter(2000);
  await waitFor('the request to be open', () => requestsTo(rig, 'a').length === 2);

  await rig.run([notification('a', 'p0', 2), notification('a', 'p1', 1), notification('b', 'p0', 2)]);
  await waitFor('the other subscription to have all', () => rig.numbers('b').p0?.length === 2);
  expect([rig.numbers('a'), requestsTo(rig, 'a').length]).toEqual([{ p1: [1] }, 3]);
  held.resolve({ status: 200 });
  await invocation;
  await rig.catchUp();
  expect([rig.numbers('a'), rig.numbers('b')]).toEqual([{ p0: [1, 2], p1: [1] }, { p0: [1, 2] }]);
});

test('a batch that is repeated while its notifications are being delivered leaves the newest state last', async () => {
  const rig = await newRig();
  await rig.subscribe('a');
  const batch = rounds('a', 1, [1, 2]).map((record, offset) => ({ ...record, offset }));
  answer(rig, 500);
  await rig.run(batch);
  rig.subscriber.answer = async ({ resource }) => {
    if (resource.valueInteger === 2 && rig.subscriber.delivered.length === 1) await rig.run(batch);
    return { status: 200 };
  };
  await rig.catchUp();
  expect(rig.numbers('a')).toEqual({ p0: [1, 2, 1, 2] });
});

test('a patient is not let go by the slow path just as a batch parks another for them', async () => {
  const rig = await newRig();
  await rig.subscribe('a');
  answer(rig, 500);
  await rig.run(rounds('a', 1, [1]));
  answer(rig, 200);
  const send = rig.table.client.send.bind(rig.table.client);
  rig.table.client.send = async (command, options) => {
    if (command.constructor.name === 'DeleteCommand') {
      rig.table.client.send = send;
      await rig.run(rounds('a', 1, [2]));
      await rig.run(rounds('a', 1, [3]));
    }
    return send(command, options);
  };
  await rig.tickAfter(2000);
  await rig.run(rounds('a', 1, [4]));
  await rig.catchUp();
  expect(rig.numbers('a')).toEqual({ p0: [1, 2, 3, 4] });
});

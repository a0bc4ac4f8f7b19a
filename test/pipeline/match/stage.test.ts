import { preview } from '../../../lib/api/operations/preview.ts';
import { createConverter } from '../../../lib/convert/converter.ts';
import { flushMetrics } from '../../../lib/core/telemetry.ts';
import { encodeEvent } from '../../../lib/fhir/event.ts';
import { createMatchStage } from '../../../lib/pipeline/match/stage.ts';
import { subscriptionKeyOf } from '../../../lib/pipeline/subscriptions/items.ts';
import { createRegistry } from '../../../lib/pipeline/subscriptions/registry.ts';
import { openTable, writeAll } from '../../../lib/runtime/aws/table.ts';
import { compileSearchParameters } from '../../../lib/search/custom.ts';
import { jsonAnswer, serve } from '../../../lib/tools/local/http.ts';
import { startAws } from '../../support/aws.ts';
import { watchMetrics } from '../../support/metrics.ts';
import { stageHarness } from '../../support/stage.ts';
import { HAPI } from '../deliver/rig.ts';

const topics = { delivery: 'delivery' };
const metric = watchMetrics();
const unreadable = () => {
  flushMetrics();
  return metric('UnreadableSubscriptions');
};
const observation = { resourceType: 'Observation', id: 'o1', status: 'final', subject: { reference: 'Patient/p1' } };
const json = JSON.stringify(observation);
const ours = (operation = 'update') => ({ key: 'WARD|1', ...encodeEvent({ ...observation, operation, json }) });
const smile = (payload) => ({
  value: JSON.stringify({ payload: { operationType: 'UPDATE', payloadId: 'Observation/o1', ...payload } }),
});
const subscription = (id, criteria, { extension, ...rest } = {}) => ({
  resourceType: 'Subscription',
  id,
  criteria,
  channel: { type: 'rest-hook', endpoint: 'https://clinic.example', extension },
  ...rest,
});

let aws: Awaited<ReturnType<typeof startAws>>;
beforeAll(async () => {
  aws = await startAws();
});
afterAll(() => aws.stop());

const setUp = async (subscriptions, settings = {}) => {
  const table = openTable(await aws.createTable());
  const registry = createRegistry(table, { allowedEndpoints: [], topics });
  await registry.seed(subscriptions);
  const harness = stageHarness(createMatchStage({ table, topics, ...settings }));
  const matchesOf = async (record) => {
    harness.sent.length = 0;
    await harness.run([record]);
    return harness
      .outputs()
      .map(({ headers }) => headers['wardwire-subscription'])
      .sort();
  };
  return { ...harness, table, registry, matchesOf };
};

test('a change holds from the next batch, and no change costs one read', async () => {
  const { table, registry, matchesOf } = await setUp([subscription('a', 'Observation'), subscription('b', 'Patient')]);
  expect(await matchesOf(ours())).toEqual(['a']);
  await registry.put(subscription('b', 'Observation?status=final'));
  await registry.remove('a');
  expect(await matchesOf(ours())).toEqual(['b']);
  const calls = [];
  const send = table.client.send.bind(table.client);
  table.client.send = (command, options) => calls.push(command) && send(command, options);
  expect([await matchesOf(ours()), calls.length]).toEqual([['b'], 1]);
});

test('off, ended and unreadable subscriptions match nothing, and deletes go to those who ask', async () => {
  const { table, matchesOf } = await setUp([
    subscription('plain', 'Observation'),
    subscription('off', 'Observation', { status: 'off' }),
    subscription('ended', 'Observation', { end: '2020-01-01T00:00:00Z' }),
    subscription('deletes', 'Observation', { extension: [{ url: `${HAPI}send-delete-messages`, valueBoolean: true }] }),
  ]);
  await writeAll(table, {
    put: [{ ...subscriptionKeyOf('faulty'), matching: '{"id":"faulty","criteria":"Observation?nothing=1"}' }],
  });
  expect([await matchesOf(ours()), await matchesOf(ours('delete'))]).toEqual([['deletes', 'plain'], ['deletes']]);
  expect(await matchesOf(smile({ payload: json, subscriptionId: 'plain' }))).toEqual(['plain']);
});

test('an event from outside is keyed by its patient, and gets an id and a time', async () => {
  const { run, outputs } = await setUp([subscription('a', 'Observation')]);
  await run([{ ...smile({ payload: json, payloadVersion: '3' }), key: 'Observation/o1', timestamp: 1000 }, ours()]);
  const headers = { 'wardwire-event-id': 'Observation/o1/3', 'wardwire-event-time': '1970-01-01T00:00:01.000Z' };
  expect(outputs()).toMatchObject([{ key: 'Patient/p1', value: json, headers }, { key: 'WARD|1' }]);
});

test('a missing payload is read from the server, and is never dropped', async () => {
  const statuses = [503, 200];
  const server = await serve(({ url }) =>
    jsonAnswer(url === '/Observation/o1/_history/3' ? statuses.shift() : 404, observation),
  );
  const { matchesOf } = await setUp([subscription('a', 'Observation?status=final')], { fhirServerUrl: server.url });
  const record = smile({ payloadVersion: '3' });
  await expect(matchesOf(record)).rejects.toThrow('HTTP 503');
  expect(await matchesOf(record)).toEqual(['a']);
  await server.close();

  const serverless = await setUp([]);
  await serverless.run([record]);
  expect(serverless.errors()).toMatchObject([{ code: 'EVENT_WITHOUT_RESOURCE' }]);
});

test('a subscription whose parameter has left the configuration matches nothing, says so, and comes back', async () => {
  const searchParameters = compileSearchParameters([
    { code: 'state', type: 'token', expression: 'Observation.status' },
  ]);
  const { table, registry, matchesOf } = await setUp([subscription('plain', 'Observation')]);
  const own = subscription('own', 'Observation?state=final');
  await expect(registry.put(own)).rejects.toThrow('no such search parameter');
  const declaring = createRegistry(table, { allowedEndpoints: [], topics, searchParameters });
  expect((await declaring.put(own)).resource.status).toBe('active');

  expect(await matchesOf(ours())).toEqual(['plain']);
  expect(unreadable()).toBe(1);
  // Each batch counts it, so that the alarm stays on.
  await matchesOf(ours());
  expect(unreadable()).toBe(2);
  const [{ resource }] = await registry.list();
  expect(resource).toMatchObject({ status: 'error', error: expect.stringMatching(/matches nothing.*"state"/) });
  const text = 'MSH|^~\\&|LAB|WARD|||20270102||ORU^R01|1|P|2.5\rPID|1||7^^^WARD^MR\rOBR|1|1|1|P\rOBX|1|NM|A||1||||||F';
  const previewed = async (settings) => {
    const context = { registry, settings, converter: createConverter({ timezone: 'UTC' }) };
    const { messages } = await preview.run({ text, encoding: 'utf8' }, context);
    return messages[0].matches.map((match) => match.subscription);
  };
  expect([await previewed({}), await previewed({ searchParameters })]).toEqual([['plain'], ['own', 'plain']]);

  const restored = stageHarness(createMatchStage({ table, topics, searchParameters }));
  await restored.run([ours()]);
  expect([restored.outputs().length, unreadable()]).toEqual([2, 2]);
});

import { gzipSync } from 'node:zlib';
import { createRegistry } from '../../lib/pipeline/subscriptions/registry.ts';
import { openTable } from '../../lib/runtime/aws/table.ts';
import { startAws } from '../support/aws.ts';
import { brokenMessage, labResult } from '../support/messages.ts';
import { memoryApi } from './memory.ts';

const result = (number) => labResult({ patient: 'SECRET7', number });
const outcome = (statusCode, code, words) => ({
  statusCode,
  json: {
    resourceType: 'OperationOutcome',
    issue: [{ severity: 'error', code, diagnostics: expect.stringMatching(words) }],
  },
});

describe('POST /hl7v2', () => {
  test('keys each message by its patient, keeps its bytes, and takes a faulty one', async () => {
    const api = memoryApi();
    const body = result(1) + brokenMessage(2);
    const answer = await api.request('POST', '/hl7v2', gzipSync(body), { headers: { 'content-encoding': 'gzip' } });
    expect(answer).toMatchObject({ statusCode: 202, json: { accepted: 2 } });
    expect(api.logOf('hl7', 0).records.map(({ key, value }) => [key?.toString(), value.toString()])).toEqual([
      ['WARD|SECRET7', result(1)],
      ['feed:WARD', brokenMessage(2)],
    ]);
  });

  test.each([
    ['stray text', `hello\n${result(1)}`, {}, outcome(422, 'processing', /Message 1 is refused/)],
    ['nothing', '\r\n', {}, outcome(400, 'invalid', /no message/)],
    ['broken gzip', 'x', { headers: { 'content-encoding': 'gzip' } }, outcome(400, 'invalid', /gzip/)],
    [
      'too much',
      gzipSync(Buffer.alloc(40e6)),
      { headers: { 'content-encoding': 'gzip' } },
      outcome(413, 'too-long', /32/),
    ],
    [
      'bytes that the gateway replaced',
      '',
      { body: `${result(1)}\uFFFD`, isBase64Encoded: false },
      outcome(415, 'not-supported', /octet-stream/),
    ],
    ['a call with no caller', result(1), { caller: '' }, outcome(403, 'forbidden', /caller/)],
  ])('refuses %s, and takes none of it', async (_, body, options, expected) => {
    const api = memoryApi();
    expect(await api.request('POST', '/hl7v2', body, options)).toMatchObject(expected);
    expect(api.logOf('hl7', 0).records).toEqual([]);
  });
});

test('a path must name a route exactly, with its method and a valid input', async () => {
  const { request } = memoryApi();
  for (const path of ['/read/../change/send', '/read/send', '/read/constructor', '/read/status/'])
    expect((await request('POST', path, { messages: [] })).statusCode).toBe(404);
  expect((await request('GET', '/change/send')).statusCode).toBe(405);
  expect(await request('POST', '/read/tail', { topic: 'a', last: -1 })).toMatchObject(outcome(400, 'invalid', /last/));
  expect((await request('POST', '/read/tail', '{')).statusCode).toBe(400);
});

test('every call is logged with its caller, and no log line or failure quotes patient data', async () => {
  const api = memoryApi({ listFeeds: async () => JSON.parse('SECRET7') });
  await api.request('POST', '/hl7v2', result(1));
  await api.request('POST', '/read/find', { patient: 'SECRET7' });
  await api.request('POST', '/read/records', { positions: [{ topic: 'hl7', partition: 0, offset: 0 }] });
  await api.request('GET', '/fhir/Patient/SECRET7?name=SECRET7');
  const failed = await api.request('POST', '/read/status');

  const calls = api.logs.filter(({ message }) => message === 'access');
  expect(calls.map(({ route, status, subject }) => [route, status, subject])).toEqual([
    ['POST /hl7v2', 202, { accepted: 1 }],
    ['POST /read/find', 200, { found: 1 }],
    ['POST /read/records', 200, ['hl7:0:0']],
    [undefined, 404, undefined],
    ['POST /read/status', 500, undefined],
  ]);
  expect(new Set(calls.map(({ caller }) => caller))).toEqual(new Set(['arn:aws:iam::1:user/test']));
  expect(JSON.stringify(api.logs) + failed.body).not.toContain('SECRET7');
});

test("a failed record's bytes are given whole, however large and whatever their charset", async () => {
  const api = memoryApi();
  const value = Buffer.alloc(4_000_000, Buffer.from([0xe9, 0x1b, 0x41]));
  await api.fail('transform', api.append({ topic: 'hl7', value }));
  const [error] = (await api.client.call('read/errors', {})).page;
  const first = await api.client.call('read/error-bytes', { error, from: 0 });
  const second = await api.client.call('read/error-bytes', { error, from: first.next });
  expect(second.next).toBeUndefined();
  expect(Buffer.concat([first, second].map(({ base64 }) => Buffer.from(base64, 'base64'))).equals(value)).toBe(true);
});

describe('with subscriptions', () => {
  let aws;
  let api;
  const subscription = (id, criteria, channel = {}) => ({
    resourceType: 'Subscription',
    id,
    status: 'requested',
    reason: 'A test',
    criteria,
    channel: { type: 'rest-hook', endpoint: 'http://127.0.0.1/hook', ...channel },
  });
  const put = (resource, options) => api.request('PUT', `/fhir/Subscription/${resource.id}`, resource, options);

  beforeAll(async () => {
    aws = await startAws();
    const policy = { allowedEndpoints: ['127.0.0.1'], topics: {} };
    api = memoryApi({ registry: createRegistry(openTable(await aws.createTable()), policy) });
    await put(subscription('glucose', 'Observation?code=2345-7'));
    await put(subscription('sodium', 'Observation?code=2951-2'));
    await put({ ...subscription('stopped', 'Patient?'), status: 'off' });
  });
  afterAll(() => aws.stop());

  test('one is created, read, updated and deleted, with its secret hidden', async () => {
    const given = subscription('ignored', 'Patient?', { header: ['Authorization: Bearer hunter2'] });
    const created = await api.request('POST', '/fhir/Subscription', given);
    const path = `/fhir/Subscription/${created.json.id}`;
    expect(created).toMatchObject({ statusCode: 201, headers: { location: `https://api.test${path}/_history/1` } });
    const read = await api.request('GET', path);
    expect(read).toMatchObject({ json: { status: 'active' }, headers: { etag: 'W/"1"' } });
    expect(created.body + read.body).not.toContain('hunter2');

    expect((await api.request('GET', `${path}/_history/1`)).json).toEqual(read.json);
    expect((await api.request('GET', `${path}/_history/2`)).statusCode).toBe(404);
    expect(api.logs.find(({ route }) => route === 'POST /fhir/Subscription').subject).toBe(created.json.id);

    const ifFirst = { headers: { 'if-match': 'W/"1"' } };
    expect(await put({ ...read.json, criteria: 'Encounter?' }, ifFirst)).toMatchObject({
      statusCode: 200,
      json: { criteria: 'Encounter?' },
    });
    expect(await put(read.json, ifFirst)).toMatchObject(outcome(412, 'conflict', /changed/));
    expect((await api.request('DELETE', path)).statusCode).toBe(204);
    expect(await api.request('GET', path)).toMatchObject(outcome(404, 'not-found', /no subscription/));
    expect((await api.request('DELETE', path)).statusCode).toBe(204);
  });

  test('what cannot be honoured is refused with its cause', async () => {
    expect(await put(subscription('bad', 'Observation?nonsense=1'))).toMatchObject(
      outcome(422, 'processing', /nonsense/),
    );
    expect(await put({ resourceType: 'Patient', id: 'bad' })).toMatchObject(outcome(400, 'invalid', /Subscription/));
    expect(await api.request('PUT', '/fhir/Subscription/a', subscription('b', 'Patient?'))).toMatchObject(
      outcome(400, 'invalid', /id/),
    );
    expect(await api.request('GET', '/fhir/Subscription?nonsense=1')).toMatchObject(
      outcome(400, 'invalid', /nonsense/),
    );
  });

  test('a conditional create is refused, not made a second time', async () => {
    const options = { headers: { 'if-none-exist': 'criteria=Patient' } };
    const answer = await api.request('POST', '/fhir/Subscription', subscription('a', 'Patient?'), options);
    expect(answer).toMatchObject(outcome(412, 'conflict', /PUT/));
  });

  test('pausing and resuming tell nothing of the subscription but its health', async () => {
    const id = 'glucose';
    expect(await api.client.call('change/pause', { id })).toEqual({ id, isPaused: true, parked: 0 });
    expect(await api.client.call('change/resume', { id })).toEqual({ id, isPaused: false, parked: 0 });
  });

  test('a search filters, and pages by its links', async () => {
    const first = (await api.request('GET', '/fhir/Subscription?status=active&_count=1')).json;
    const next = new URL(first.link.find(({ relation }) => relation === 'next').url);
    const second = (await api.request('GET', next.pathname + next.search)).json;
    expect([first, second].map(({ total, entry, link }) => [total, entry[0].resource.id, link.length])).toEqual([
      [2, 'glucose', 2],
      [2, 'sodium', 1],
    ]);
    expect((await api.request('GET', '/fhir/Subscription?_summary=count&_sort=-_id')).json).toEqual({
      resourceType: 'Bundle',
      type: 'searchset',
      total: 3,
      link: [{ relation: 'self', url: 'https://api.test/fhir/Subscription?_count=0&_offset=0' }],
    });
  });

  test('a preview gives the bundle, the matches and why others miss, and sends nothing', async () => {
    const { messages } = await api.client.call('read/preview', {
      text: result(1).replaceAll('\r', '\n') + brokenMessage(2),
    });
    expect(messages).toMatchObject([
      {
        outcome: 'converted',
        controlId: 'M1',
        matches: [{ subscription: 'glucose', resource: expect.stringMatching(/^Observation\//) }],
        misses: [{ subscription: 'sodium', reason: expect.stringContaining('code') }],
      },
      { outcome: 'refused', controlId: 'M2', position: 'PID-3' },
    ]);
    expect(JSON.parse(messages[0].bundle).type).toBe('transaction');
    expect(api.logOf('hl7', 0).records).toEqual([]);
  });
});

import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { OutageError } from '../../../lib/core/errors.ts';
import { startConsole } from '../../../lib/tools/console/server.ts';

let running;
let address;
let authorization;
let calls;
let answer;

const pipeline = {
  name: 'a test pipeline',
  async call(name) {
    calls.push(name);
    return answer();
  },
};

/** Unlike `fetch`, it can set any Host. */
const send = (path, { method = 'POST', body = '{}', headers = {} } = {}) =>
  new Promise((resolve, reject) => {
    const options = { method, headers: { authorization, ...headers }, agent: false };
    request(new URL(path, address), options, async (response) =>
      resolve({ status: response.statusCode, headers: response.headers, text: await text(response) }),
    )
      .on('error', reject)
      .end(method === 'POST' ? body : undefined);
  });

beforeAll(async () => {
  running = await startConsole(pipeline);
  address = new URL(running.url);
  authorization = `Bearer ${address.hash.replace('#token=', '')}`;
});
afterAll(() => running.stop());
beforeEach(() => {
  calls = [];
  answer = () => ({ environment: 'test' });
});

test('listens on loopback, with a new token at each start', async () => {
  const other = await startConsole(pipeline);
  await other.stop();
  expect(running.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#token=[\w-]{32}$/);
  expect(new URL(other.url).hash).not.toBe(address.hash);
});

test('says when its port is taken', async () => {
  await expect(startConsole(pipeline, Number(address.port))).rejects.toThrow(/cannot listen on port \d+ \(EADDRINUSE/);
});

test.each([
  ['by its address', () => ({ origin: address.origin })],
  ['through a tunnel on another port', () => ({ host: 'localhost:9', origin: 'http://localhost:9' })],
])('answers its own page %s', async (_, headers) => {
  expect(await send('/actions/status', { headers: headers() })).toMatchObject({
    status: 200,
    text: expect.stringContaining('"environment":"test"'),
  });
});

test.each([
  ['no token', { authorization: '' }, 401],
  ['a wrong token', { authorization: `Bearer ${'A'.repeat(32)}` }, 401],
  ['another site', { origin: 'https://site.example' }, 403],
  ['a page on another port', { origin: 'http://127.0.0.1:9' }, 403],
  ['a sandboxed frame', { origin: 'null' }, 403],
  ['a name that was pointed at loopback', { host: 'site.example', origin: 'http://site.example' }, 403],
  ['a name that only begins like ours', { host: 'localhost.site.example' }, 403],
  ['a body past the limit', { 'content-length': 2 ** 30 }, 413],
])('refuses %s, and asks the pipeline nothing', async (_, headers, status) => {
  const response = await send('/actions/status', { headers });
  expect(response.status).toBe(status);
  expect(response.headers['access-control-allow-origin']).toBeUndefined();
  expect(calls).toEqual([]);
});

test.each([
  ['GET', '/actions/status'],
  ['OPTIONS', '/actions/status'],
  ['POST', '/actions/constructor'],
  ['POST', '/actions/change/remove'],
  ['GET', '/tsconfig.json'],
])('has no %s %s', async (method, path) => {
  expect((await send(path, { method })).status).toBe(404);
});

test.each(['/', '/main.js', '/style.css', '/icon.svg'])('serves %s to anyone, so it holds no token', async (path) => {
  const response = await send(path, { method: 'GET', headers: { authorization: '' } });
  expect(response.status).toBe(200);
  expect(response.text).not.toContain(authorization.slice(-32));
  expect(response.headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/);
});

test('forbids caching of answers', async () => {
  expect((await send('/actions/status')).headers['cache-control']).toBe('no-store');
});

test.each([
  ['{"id":', 'The text is not JSON'],
  ['{"id":7}', 'id: Invalid input'],
])('names what is wrong with %s', async (body, reason) => {
  expect(await send('/actions/messages', { body })).toMatchObject({
    status: 400,
    text: expect.stringContaining(reason),
  });
});

test("passes on an outage's cause, but not the words of an unexpected error", async () => {
  answer = () => Promise.reject(new OutageError('API_UNAVAILABLE', 'The API answers 503'));
  expect(await send('/actions/status')).toMatchObject({ status: 503, text: '{"reason":"The API answers 503"}' });
  answer = () => Promise.reject(new TypeError('secret'));
  expect(await send('/actions/status')).toMatchObject({ status: 500, text: expect.not.stringContaining('secret') });
});

test('replays only what was last counted, and only once', async () => {
  answer = () => ({ page: [], isHeld: true });
  const count = async () => (await send('/actions/countReplay', { body: '{"stage":"transform","cause":"X"}' })).text;
  const replay = async (body) => (await send('/actions/replay', { body })).status;
  const [earlier, later] = [await count(), await count()];
  expect([await replay(earlier), await replay(later), await replay(later)]).toEqual([400, 200, 400]);
});

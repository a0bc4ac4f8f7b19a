import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:https';
import { Webhook } from 'standardwebhooks';
import { createChannelSender } from '../../../lib/pipeline/deliver/channel-sender.ts';
import { sendTestNotification } from '../../../lib/pipeline/deliver/test-notification.ts';
import { readSubscription } from '../../../lib/pipeline/subscriptions/read.ts';
import { jsonAnswer, serve } from '../../../lib/tools/local/http.ts';
import { startSubscriber } from '../../support/subscriber.ts';
import { HAPI, OURS, policy } from './rig.ts';

const json = '{"resourceType":"Observation","id":"o1","meta":{"versionId":"2"},"valueQuantity":{"value":4.50}}';
const update = { resourceType: 'Observation', id: 'o1', operation: 'update', eventTime: '2026-01-01T00:00:00Z', json };
const deletion = { ...update, operation: 'delete' };
const complex = (name, parts) => ({
  url: OURS + name,
  extension: Object.entries(parts).map(([url, valueString]) => ({ url, valueString })),
});

let subscriber: Awaited<ReturnType<typeof startSubscriber>>;
beforeEach(async () => {
  subscriber = await startSubscriber();
});
afterEach(() => subscriber.close());

const subscriptionWith = (channel) => readSubscription(subscriber.subscription('a', 'Observation', channel));
const senderFor = (channel, options = {}) => {
  const [channelSender, subscription] = [createChannelSender({ ...policy, ...options }), subscriptionWith(channel)];
  return (event = update) =>
    channelSender(subscription, { event, subscriptionId: 'a', webhookId: 'msg_1' }, { timeoutMs: 60_000 });
};
const send = (channel, event = update, options = {}) => senderFor(channel, options)(event);
const post = { extension: [{ url: `${OURS}method`, valueCode: 'POST' }] };

test.each([
  ['a payload', {}, update, { method: 'PUT', path: '/a/Observation/o1', text: json }],
  ['no payload', { payload: undefined }, update, { method: 'POST', path: '/a', text: '' }],
  ['POST by choice', post, update, { method: 'POST', path: '/a', text: json }],
  ['a deletion', {}, deletion, { method: 'DELETE', path: '/a/Observation/o1', text: '' }],
  ['a deletion by POST', post, deletion, { method: 'POST', headers: { 'wardwire-resource': 'Observation/o1' } }],
])('%s', async (_, channel, event, expected) => {
  expect(await send(channel, event)).toEqual({ status: 200 });
  expect(subscriber.requests).toMatchObject([expected]);
  expect(subscriber.requests[0].headers).toMatchObject({
    'webhook-id': 'msg_1',
    'wardwire-event-time': update.eventTime,
  });
});

test('an empty POST names no resource', async () => {
  await send({ payload: undefined });
  expect(JSON.stringify(subscriber.requests)).not.toContain('Observation');
});

test('the query and the headers are kept, and an echo of a header is hidden', async () => {
  subscriber.answer = ({ headers }) => ({ status: 400, body: `Bad key ${headers['x-key']}` });
  const attempt = await send({ endpoint: `${subscriber.url}/fhir/?site=1`, header: ['X-Key: se:cret'] });
  expect(subscriber.requests).toMatchObject([{ path: '/fhir/Observation/o1?site=1', headers: { 'x-key': 'se:cret' } }]);
  expect(attempt).toMatchObject({ status: 400, answer: 'Bad key ********' });
});

test('each of two secrets verifies the signature', async () => {
  const secrets = [1, 2].map((byte) => `whsec_${Buffer.alloc(32, byte).toString('base64')}`);
  await send({ extension: secrets.map((valueString) => ({ url: `${OURS}signing-secret`, valueString })) });
  const [{ text, headers }] = subscriber.requests;
  for (const secret of secrets) expect(new Webhook(secret).verify(text, headers)).toMatchObject({ id: 'o1' });
  expect(() => new Webhook(secrets[0]).verify(`${text} `, headers)).toThrow();
});

test('stripping the version keeps the digits of decimals', async () => {
  await send({ extension: [{ url: `${HAPI}resthook-strip-version-ids`, valueBoolean: true }] });
  expect(subscriber.requests[0].text).toBe('{"resourceType":"Observation","id":"o1","valueQuantity":{"value":4.50}}');
});

test('the latest version is read from the server, and a failed read is a failed attempt', async () => {
  const latest = { resourceType: 'Observation', id: 'o1', meta: { versionId: '9' } };
  const statuses = [503, 200];
  const server = await serve(() => jsonAnswer(statuses.shift(), latest));
  const extension = [{ url: `${HAPI}resthook-deliver-latest-version`, valueBoolean: true }];
  const attempt = senderFor({ extension }, { fhirServerUrl: server.url });
  expect([await attempt(), await attempt()]).toEqual([{ error: 'The FHIR server answered HTTP 503' }, { status: 200 }]);
  expect(subscriber.resourcesOf('a')).toEqual([latest]);
  await server.close();
});

test('a redirect is not followed', async () => {
  subscriber.answer = () => ({ status: 307, headers: { location: `${subscriber.url}/elsewhere` } });
  expect((await send({})).error).toMatch('redirects are not followed');
  expect(subscriber.requests).toHaveLength(1);
});

test('a token is kept until it is refused', async () => {
  let grants = 0;
  const server = await serve(() => jsonAnswer(200, { access_token: `t${++grants}`, expires_in: 600 }));
  subscriber.answer = () => ({ status: subscriber.requests.length === 2 ? 401 : 200 });
  const attempt = senderFor({
    extension: [complex('oauth', { tokenUrl: server.url, clientId: 'c', clientSecret: 's' })],
  });
  expect([await attempt(), await attempt()]).toEqual([{ status: 200 }, { status: 200 }]);
  expect(subscriber.requests.map(({ headers }) => headers.authorization)).toEqual([
    'Bearer t1',
    'Bearer t1',
    'Bearer t2',
  ]);
  await server.close();
});

test.each([
  ['an address', 'https://127.0.0.1', [], 'must have a public address'],
  ['plain HTTP', 'http://127.0.0.1', [], 'must use HTTPS'],
  ['a name that resolves outside the allowed range', 'https://localhost', ['10.0.0.0/8'], 'must have a public address'],
])('the guard refuses %s when connecting', async (_, origin, allowedEndpoints, reason) => {
  const url = `${origin}:${new URL(subscriber.url).port}`;
  expect((await send({ endpoint: url }, update, { allowedEndpoints })).error).toMatch(reason);
  const oauth = complex('oauth', { tokenUrl: url, clientId: 'c', clientSecret: 's' });
  expect((await send({ extension: [oauth] }, update, { allowedEndpoints })).error).toMatch(reason);
  expect(subscriber.requests).toEqual([]);
});

test('a name that resolves into an allowed range is used', async () => {
  expect(await send({ endpoint: subscriber.url.replace('127.0.0.1', 'localhost') })).toEqual({ status: 200 });
});

test('mutual TLS under a private authority', async () => {
  const selfSigned = (name) => {
    const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout - -days 1 -subj /CN=${name}`;
    const pem = execFileSync('openssl', [...request.split(' '), '-addext', 'subjectAltName=IP:127.0.0.1'], {
      stdio: 'pipe',
    });
    const [key, cert] = pem.toString().split(/(?=-----BEGIN CERTIFICATE)/);
    return { key, cert };
  };
  const [theirs, ours] = [selfSigned('subscriber'), selfSigned('wardwire')];
  const clients = [];
  const server = createServer({ ...theirs, ca: ours.cert, requestCert: true }, ({ socket }, response) => {
    clients.push(socket.getPeerCertificate().subject.CN);
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const endpoint = `https://127.0.0.1:${server.address().port}`;
  const sendWith = (tls) => send({ endpoint, extension: [complex('tls', tls)] });
  const identity = { certificate: ours.cert, privateKey: ours.key };

  expect((await sendWith(identity)).error).toMatch('SELF_SIGNED_CERT');
  expect((await sendWith({ ca: theirs.cert })).error).toMatch('cannot be reached');
  expect(await sendWith({ ...identity, ca: theirs.cert })).toEqual({ status: 200 });
  expect(clients).toEqual(['wardwire']);
  server.close().closeAllConnections();
});

test('a test notification is about no patient', async () => {
  const result = await sendTestNotification(createChannelSender(policy), subscriptionWith({}));
  expect(result).toMatchObject({ isDelivered: true, summary: 'HTTP 200' });
  expect(subscriber.requests).toMatchObject([{ path: '/a/Basic/wardwire-test' }]);
});

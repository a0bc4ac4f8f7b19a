import { createHash, createHmac } from 'node:crypto';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { PutSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { search } from '../../../lib/fhir/queries.ts';
import { connectFhirServer } from '../../../lib/runtime/fhir-server.ts';
import { freePorts, listen } from '../../../lib/tools/local/processes.ts';
import { startAws } from '../../support/aws.ts';

let aws;
let origin;
let requests;
let answer;
const server = createServer(async (request, response) => {
  const seen = { url: request.url, method: request.method, headers: request.headers, body: await text(request) };
  requests.push(seen);
  const [status, body = {}] = answer(seen);
  response.writeHead(status, { connection: 'close' }).end(JSON.stringify(body));
});

beforeAll(async () => {
  aws = await startAws();
  origin = `http://127.0.0.1:${await listen(server)}`;
});
beforeEach(() => {
  requests = [];
  answer = () => [200];
});
afterAll(async () => {
  server.close();
  await aws.stop();
});

const clientWith = (fhirServerSecretArn) => connectFhirServer({ fhirServerUrl: `${origin}/r4/`, fhirServerSecretArn });
const connect = async (secret) => clientWith(await aws.createSecret(secret));

describe('authentication', () => {
  test.each([
    [{ type: 'none' }, undefined],
    [{ type: 'basic', username: 'ward', password: 'wïre' }, 'Basic d2FyZDp3w69yZQ=='],
    [{ type: 'bearer', token: 'abc\n' }, 'Bearer abc'],
  ])('$type', async (secret, authorization) => {
    await (await connect(secret)).send('Patient/1');
    expect(requests.map(({ url, headers }) => [url, headers.authorization])).toEqual([
      ['/r4/Patient/1', authorization],
    ]);
  });

  test('a rotated secret is read again, and the request does not fail', async () => {
    const SecretId = await aws.createSecret({ type: 'bearer', token: 'old' });
    const client = clientWith(SecretId);
    await client.send('Patient/1');
    const SecretString = JSON.stringify({ type: 'bearer', token: 'new' });
    await new SecretsManagerClient().send(new PutSecretValueCommand({ SecretId, SecretString }));
    answer = ({ headers }) => [headers.authorization === 'Bearer new' ? 200 : 401];
    expect(await client.send('Patient/1')).toMatchObject({ status: 200 });
  });

  test('OAuth requests share one token, and get another when it is revoked', async () => {
    let valid = 'first';
    answer = ({ url, headers }) =>
      url === '/token'
        ? [200, { access_token: valid, expires_in: 3600 }]
        : [headers.authorization === `Bearer ${valid}` ? 200 : 401];
    const credentials = { tokenUrl: `${origin}/token`, clientId: 'a b', clientSecret: 's:1', scope: 'system/*.*' };
    const client = await connect({ type: 'oauth', ...credentials });
    const sendFive = () => Promise.all(Array.from({ length: 5 }, () => client.send('Patient/1')));
    await sendFive();
    valid = 'second';
    await sendFive();
    const grant = {
      body: 'grant_type=client_credentials&scope=system%2F*.*',
      headers: { authorization: `Basic ${btoa('a%20b:s%3A1')}` },
    };
    expect(requests.filter(({ url }) => url === '/token')).toMatchObject([grant, grant]);
  });

  test('a refusal by the token endpoint is an outage', async () => {
    answer = () => [400, { error: 'invalid_client' }];
    const client = await connect({ type: 'oauth', tokenUrl: `${origin}/token`, clientId: 'a', clientSecret: 'b' });
    await expect(client.send('Patient/1')).rejects.toMatchObject({ name: 'OutageError', code: 'OAUTH_FAILED' });
  });

  test('a secret of the wrong shape is an outage that does not quote it', async () => {
    const failure = await (await connect({ type: 'hunter2' })).send('Patient/1').catch((error) => error);
    expect(failure).toMatchObject({ code: 'SECRET_UNREADABLE', message: expect.not.stringContaining('hunter2') });
  });

  test('a SigV4 signature is what the request as received works out to', async () => {
    await (await connect({ type: 'sigv4', region: 'us-east-2', service: 'execute-api' })).send(
      'Patient/_search?_since=10%3A00',
      { body: 'é' },
    );
    const [{ url, method, headers, body }] = requests;
    const [, scope, names, signature] = /Credential=[^/]+\/(.*), SignedHeaders=(.*), Signature=(.*)/.exec(
      headers.authorization,
    );
    const sha = (data) => createHash('sha256').update(data).digest('hex');
    const hmac = (key, data) => createHmac('sha256', key).update(data).digest();
    const lines = names.split(';').map((name) => `${name}:${headers[name]}`);
    const canonical = [method, ...url.split('?'), ...lines, '', names, sha(body)].join('\n');
    const key = scope.split('/').reduce(hmac, `AWS4${process.env.AWS_SECRET_ACCESS_KEY}`);
    const signed = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, sha(canonical)].join('\n');
    expect(scope).toMatch(/\/us-east-2\/execute-api\/aws4_request$/);
    expect(signature).toBe(hmac(key, signed).toString('hex'));
  });
});

describe('failures', () => {
  test.each([
    ...[400, 413, 422].map((status) => [status, 'PermanentError']),
    ...[301, 401, 403, 404, 429, 502, 503].map((status) => [status, 'OutageError']),
    ...[409, 412, 500].map((status) => [status, 'FhirServerFault']),
  ])('HTTP %i is a %s that quotes no patient data', async (status, name) => {
    answer = () => [status, { diagnostics: 'Okafor' }];
    const message = expect.not.stringContaining('Okafor');
    await expect(clientWith().send('Patient/Okafor')).rejects.toMatchObject({ name, message });
  });

  test('a server that is down is an outage', async () => {
    const client = connectFhirServer({ fhirServerUrl: `http://127.0.0.1:${await freePorts(1)}` });
    await expect(client.send('metadata')).rejects.toMatchObject({
      name: 'OutageError',
      message: expect.stringContaining('ECONNREFUSED'),
    });
  });
});

test('further pages come from the configured server, whatever address its links name', async () => {
  const link = [{ relation: 'next', url: `http://127.0.0.1:${await freePorts(1)}/r4?page=2` }];
  const page = (id) => ({ resourceType: 'Bundle', entry: [{ resource: { resourceType: 'Patient', id } }] });
  answer = ({ url }) => [200, url === '/r4?page=2' ? page('2') : { ...page('1'), link }];
  expect(await Array.fromAsync(search(clientWith(), 'Patient', 'active=true'))).toMatchObject([
    { id: '1' },
    { id: '2' },
  ]);
});

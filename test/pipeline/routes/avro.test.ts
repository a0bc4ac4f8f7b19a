// Against Confluent's own serializers, and Apicurio's registry.
import { createServer } from 'node:http';
import { AvroDeserializer, AvroSerializer, SchemaRegistryClient, SerdeType } from '@confluentinc/schemaregistry';
import { jest } from '@jest/globals';
import { startSchemaRegistry } from '../../support/schema-registry.ts';

let secret;
jest.unstable_mockModule('../../../lib/runtime/aws/secrets.ts', () => ({
  readSecret: async () => secret,
  readSecretText: async () => '',
}));
const { avro } = await import('../../../lib/pipeline/routes/formats.ts');
const { openCodec } = await import('../../../lib/pipeline/routes/codecs/open.ts');
const { from } = await import('../../../lib/pipeline/routes/route.ts');
const { runRoute } = await import('./support.ts');

const record = (name, ...fields) => ({ type: 'record', name, namespace: 'org.example', fields });
const RESULT = record(
  'Result',
  { name: 'name', type: 'string' },
  { name: 'count', type: 'long' },
  { name: 'values', type: { type: 'array', items: 'double' } },
  { name: 'status', type: { type: 'enum', name: 'Status', symbols: ['FINAL', 'PRELIMINARY'] } },
  { name: 'tags', type: { type: 'map', values: 'boolean' } },
  { name: 'note', type: ['null', 'string'], default: null },
);
const VALUE = {
  name: 'Zoë 山田',
  count: -(2 ** 40),
  values: [1.5, 0],
  status: 'PRELIMINARY',
  tags: { urgent: true },
  note: 'x',
};

let registry;
let client;
beforeAll(async () => {
  registry = await startSchemaRegistry();
  client = new SchemaRegistryClient({ baseURLs: [registry.url] });
});
afterAll(() => registry.stop());

const codecOf = (format, schemaRegistry = { url: `${registry.url}/` }) => openCodec(format.spec, { schemaRegistry });
const plain = (value) => JSON.parse(JSON.stringify(value));
const theirBytes = async (topic, schema, value, more = {}) => {
  const id = await client.register(`${topic}-value`, { schema: JSON.stringify(schema), ...more });
  return new AvroSerializer(client, SerdeType.VALUE, { useSchemaId: id }).serialize(topic, value);
};

test('the schema is registered at the first send, once, and the bytes are those of Confluent', async () => {
  const codec = await codecOf(avro(RESULT));
  const requests = jest.spyOn(globalThis, 'fetch');
  const [ours] = await Promise.all([1, 2, 3].map(() => codec.encode(VALUE, { topic: 'a' })));
  for (const _ of [1, 2]) expect(plain(await codec.decode({ value: ours }))).toEqual([VALUE]);
  expect(requests.mock.calls.map(([url]) => url.slice(registry.url.length))).toEqual([
    '/subjects/a-value/versions',
    `/schemas/ids/${ours.readInt32BE(1)}`,
  ]);
  expect(plain(await new AvroDeserializer(client, SerdeType.VALUE, {}).deserialize('a', ours))).toEqual(VALUE);
  expect(ours).toEqual(await theirBytes('a', RESULT, VALUE));
});

test('what an older or newer schema wrote is read as ours, and what cannot be is refused', async () => {
  const written = record('Visit', { name: 'gone', type: 'string' }, { name: 'days', type: 'int' });
  const value = await theirBytes('b', written, { gone: 'x', days: 3 });
  const ours = record('Visit', { name: 'days', type: 'long' }, { name: 'ward', type: 'string', default: 'A' });
  expect(plain(await (await codecOf(avro(ours))).decode({ value }))).toEqual([{ days: 3, ward: 'A' }]);
  await expect((await codecOf(avro(RESULT))).decode({ value })).rejects.toMatchObject({ code: 'AVRO_INCOMPATIBLE' });
});

test("a route passes on only the fields of its own schema, under the destination's subject", async () => {
  const days = { name: 'days', type: 'int' };
  const value = await theirBytes('whole', record('Stay', { name: 'name', type: 'string' }, days), {
    name: 'x',
    days: 3,
  });
  const route = from('whole', avro(record('Stay', days))).to('narrow');
  const { sent } = await runRoute(route.with({ schemaRegistry: { url: registry.url } }), [value]);
  const read = await new AvroDeserializer(client, SerdeType.VALUE, {}).deserialize('narrow', sent[0].value);
  expect(plain(read)).toEqual({ days: 3 });
});

test('a schema may refer to another subject', async () => {
  const ward = record('Ward', { name: 'floor', type: 'int' });
  await client.register('ward', { schema: JSON.stringify(ward) });
  const references = [{ name: 'org.example.Ward', subject: 'ward', version: 1 }];
  const schema = JSON.stringify(record('Bed', { name: 'ward', type: 'org.example.Ward' }));
  const value = Buffer.from([0, 0, 0, 0, await client.register('c-value', { schema, references }), 4]);
  const codec = await codecOf(avro(record('Bed', { name: 'ward', type: ward })));
  expect(plain(await codec.decode({ value }))).toEqual([{ ward: { floor: 2 } }]);
});

test('with register off, an unknown schema is an outage until someone registers it', async () => {
  const codec = await codecOf(avro(RESULT, { subject: 'own name', register: false }));
  await expect(codec.encode(VALUE, { topic: 'd' })).rejects.toMatchObject({ name: 'OutageError' });
  const id = await client.register('own name', { schema: JSON.stringify(RESULT) });
  expect((await codec.encode(VALUE, { topic: 'd' })).readInt32BE(1)).toBe(id);
});

test("bad bytes and values are their record's fault, and are not quoted", async () => {
  const codec = await codecOf(avro(RESULT));
  const good = await codec.encode(VALUE, { topic: 'a' });
  const endless = Buffer.concat([good.subarray(0, 5), Buffer.from('0000feffffff0f', 'hex')]);
  for (const value of [
    Buffer.from('{"a":1}'),
    Buffer.alloc(0),
    good.subarray(0, -1),
    Buffer.concat([good, good]),
    endless,
  ])
    await expect(codec.decode({ value })).rejects.toMatchObject({ name: 'PermanentError', code: 'AVRO_INVALID' });
  await expect(codec.decode({ value: Buffer.from([0, 0, 0, 9, 9, 0]) })).rejects.toMatchObject({
    code: 'AVRO_SCHEMA_UNKNOWN',
  });
  await expect(codec.encode({ ...VALUE, count: 'PRIVATE' }, { topic: 'a' })).rejects.toMatchObject({
    code: 'AVRO_INVALID',
    message: expect.not.stringContaining('PRIVATE'),
  });
});

test('a wrong URL, a refusal and silence are outages, and the secret is read afresh', async () => {
  const value = Buffer.from([0, 0, 0, 0, 1, 0]);
  const expectOutage = async (settings, cause) =>
    expect((await codecOf(avro(RESULT), settings)).decode({ value })).rejects.toMatchObject({
      name: 'OutageError',
      message: expect.stringMatching(cause),
    });
  await expectOutage({ url: `${registry.url}/wrong` }, /HTTP 404, check its URL/);

  const logins = [];
  const server = createServer(({ headers }, response) => {
    logins.push(headers.authorization);
    response.writeHead(401, { connection: 'close' }).end();
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const url = `http://127.0.0.1:${server.address().port}`;
  for (secret of [{ username: 'a', password: 'b' }, { token: 't' }])
    await expectOutage({ url, secretArn: 'arn' }, /check its secret/);
  expect(logins).toEqual(['Basic YTpi', 'Bearer t']);
  await new Promise((resolve) => server.close(resolve));
  await expectOutage({ url }, /did not answer/);
});

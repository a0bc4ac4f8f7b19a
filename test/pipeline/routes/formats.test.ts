import { createServer } from 'node:http';
import { bytes, fhir, from, json, resourceMessage, smileMessage, text } from 'wardwire';
import { z } from 'zod';
import { runRoute } from './support.ts';

const hex = (digits) => Buffer.from(digits, 'hex');
const same = (value) => value;

describe('text', () => {
  test.each([
    ['ISO-8859-1', 'é\u0080', 'e980'],
    ['windows-1252', 'é€', 'e980'],
    ['Shift_JIS', '山田', '8e529363'],
    ['UTF-16BE', 'é', '00e9'],
    ['utf8', 'é', 'c3a9'],
  ])('%s is read and written', async (encoding, characters, digits) => {
    expect((await runRoute(from('in', text(encoding)).to('out', text()), [hex(digits)])).values).toEqual([characters]);
    const { sent } = await runRoute(from('in', text()).to('out', text(encoding)), [characters]);
    expect(Buffer.from(sent[0].value)).toEqual(hex(digits));
  });

  test.each([
    ['UTF-8', 'efbbbf61'],
    ['UTF-16BE', 'feff0061'],
    ['UTF-16LE', 'fffe6100'],
  ])('a byte order mark of %s is no text', async (encoding, digits) => {
    expect((await runRoute(from('in', text(encoding)).map(same).to('out'), [hex(digits)])).values).toEqual(['a']);
  });
});

describe('JSON', () => {
  test('numbers are plain to a function, and keep their digits while it leaves them alone', async () => {
    const quantity = z.object({ value: z.number(), low: z.number(), all: z.array(z.number()), id: z.bigint() });
    const route = from('in', json(quantity))
      .map((read) => ({ ...read, low: read.low + 1 }))
      .to('plain')
      .to('checked', json(quantity));
    const { values } = await runRoute(route, ['{"value":4.50,"low":1.0,"all":[1e2,3],"id":12345678901234567891}']);
    expect(values).toEqual(Array(2).fill('{"value":4.50,"low":2,"all":[1e2,3],"id":12345678901234567891}'));
  });

  test('an id past 2^53 is never rounded', async () => {
    const ids = ['9007199254740991', '9007199254740993', '-12345678901234567000', '1'.repeat(30)];
    const records = ids.map((id) => `{"id":${id}}`);
    const route = from('in', json(z.object({ id: z.coerce.bigint() }))).map(({ id }) => ({ id }));
    const { values, keys } = await runRoute(route.to('out', { key: ({ id }) => `${id}` }), records);
    expect([values, keys]).toEqual([records, ids]);
    const { errors } = await runRoute(from('in', json(z.object({ id: z.number() }))).to('out'), records);
    expect(errors.map(({ value }) => value)).toEqual(records.slice(1));
  });

  test("a schema's defaults apply, and its faults are named only in the archive", async () => {
    const route = from('in', json(z.strictObject({ ward: z.string().default('A') })))
      .map(same)
      .to('out');
    const { values, errors } = await runRoute(route, ['\uFEFF{}', '{"PRIVATE":1}']);
    expect(values).toEqual(['{"ward":"A"}']);
    expect(errors).toMatchObject([
      { message: expect.not.stringContaining('PRIVATE'), detail: expect.stringContaining('PRIVATE') },
    ]);
  });
});

describe("Smile CDR's envelopes", () => {
  test('a payload is taken out, and put in', async () => {
    const route = from('in', smileMessage(z.object({ id: z.number() })))
      .map(({ id }) => ({ id: id + 1 }))
      .to('out', smileMessage());
    const { values } = await runRoute(route, ['{"headers":{"retryCount":2},"payload":{"id":1}}']);
    expect(values).toEqual(['{"headers":{"retryCount":0,"customHeaders":{}},"payload":{"id":2}}']);
  });

  test('a resource that the message lacks is read from the server', async () => {
    const resource =
      '{"resourceType":"Observation","id":"o","meta":{"versionId":"3"},"subject":{"reference":"Patient/p"},"valueQuantity":{"value":1.50}}';
    const server = createServer(({ url }, response) =>
      response.end(url === '/Observation/o/_history/3' ? resource : ''),
    );
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
    const payload = { operationType: 'UPDATE', payloadId: 'Observation/o', payloadVersion: '3' };
    const { values, keys } = await runRoute(
      from('in', resourceMessage()).to('out', resourceMessage()),
      [JSON.stringify({ payload })],
      {
        fhirServerUrl: `http://127.0.0.1:${server.address().port}`,
      },
    ).finally(() => server.close().closeAllConnections());
    expect(JSON.parse(values[0]).payload).toMatchObject({ ...payload, payload: resource, messageKey: 'Patient/p' });
    expect(keys).toEqual(['Patient/p']);
  });
});

test.each([
  ['bytes that are not UTF-8', text(), hex('e9')],
  ['bytes that are not ASCII', text('US-ASCII'), hex('e9')],
  ['half a character', text('UTF-16LE'), hex('610061')],
  ['broken JSON', json(), '{'],
  ['an empty record', json(), ''],
  ['another resource', fhir('Patient'), '{"resourceType":"Device"}'],
  ['no envelope', smileMessage(), '{"id":1}'],
])('reading refuses %s', async (_, format, value) => {
  const { outputs, errors } = await runRoute(from('in', format).to('out'), [value]);
  expect([outputs.length, errors.length]).toEqual([0, 1]);
});

test.each([
  ['text that the encoding cannot hold', text('ISO-8859-1'), '€'],
  ['half a character', text(), '\uD800'],
  ['text as bytes', bytes(), 'a'],
  ['what the schema does not allow', json(z.number()), 'a'],
  ['a number that JSON lacks', json(), { value: Number.NaN }],
  ['a promise that nobody waited for', json(), { value: Promise.resolve(1) }],
  ['a Map', json(), new Map([[1, 2]])],
  ['nothing', json(), undefined],
])('writing refuses %s', async (_, format, value) => {
  const { outputs, errors } = await runRoute(
    from('in')
      .map(() => value)
      .to('out', format),
    [''],
  );
  expect([outputs, errors]).toMatchObject([[], [{ code: 'PAYLOAD_INVALID' }]]);
});

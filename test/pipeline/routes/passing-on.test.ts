// What `.to(topic)` writes when it is given no format.
import { fhir, from, hl7v2, json, resourceMessage, smileMessage, text } from 'wardwire';
import { z } from 'zod';
import { encodeEvent } from '../../../lib/fhir/event.ts';
import { labResult } from '../../support/messages.ts';
import { runRoute } from './support.ts';

const visit = z.object({ dose: z.number() });
const patient = '{ "resourceType": "Patient", "id": "p", "gender": "other" }';
const message = labResult({ patient: 'A', number: 1 });
const written = async (route, value, options = {}) => {
  const { sent, errors } = await runRoute(route.to('out'), [value], options);
  expect(errors).toEqual([]);
  return sent.filter(({ topic }) => topic === 'out').map((record) => Buffer.from(record.value).toString('latin1'));
};

test.each([
  ['JSON', json(visit), '{"dose":4.50,"name":"PRIVATE"}', '{"dose":4.50}'],
  ['a transformed value', json(z.string().transform((name) => name.length)), '"PRIVATE"', '7'],
  [
    'an envelope',
    smileMessage(visit),
    '{"headers":{"retryCount":2},"payload":{"dose":4.50,"name":"PRIVATE"}}',
    '{"headers":{"retryCount":2},"payload":{"dose":4.50}}',
  ],
])('what a schema leaves out of %s stays out', async (_, format, value, expected) => {
  expect(await written(from('in', format), value)).toEqual([expected]);
});

test.each([
  ['JSON', json(visit), '{ "dose": 4.50 }'],
  ['a resource', fhir(), patient],
  ['a resource message', resourceMessage(), patient],
  ['an envelope', smileMessage(), '{ "headers": {}, "payload": { "a": 1.0 } }'],
  ['text', text('ISO-8859-1'), 'é'],
  ['HL7', hl7v2(), `\v${message.replaceAll('\r', ' \r\n')}\x1C\r`],
])('%s that functions only look at keeps its bytes', async (_, format, value) => {
  expect(await written(from('in', format).run(Boolean), Buffer.from(value, 'latin1'))).toEqual([value]);
});

test.each([
  ['bytes', from('in'), 'PRIVATE', (bytes) => bytes.fill('x'), 'PRIVATE'],
  ['a resource', from('in', fhir()), patient, (read) => delete read.gender, 'other'],
  ['a resource message', from('in', resourceMessage()), patient, (read) => delete read.resource.gender, 'other'],
  ['HL7', from('in', hl7v2()), message, (read) => read.segments.pop(), 'OBX|'],
  ['a converted bundle', from('in').hl7ToFhir(), message, (read) => read.entry.splice(0), 'Observation'],
])('what a function takes out of %s stays out', async (_, route, value, change, removed) => {
  expect(await written(route, value)).toEqual([expect.stringContaining(removed)]);
  expect(await written(route.run(change), value)).toEqual([expect.not.stringContaining(removed)]);
});

test('a converted bundle that a function has seen keeps its text and its key', async () => {
  const { values, keys } = await runRoute(from('in').hl7ToFhir().to('first').filter(Boolean).to('second'), [message]);
  expect([values[1], keys]).toEqual([values[0], ['WARD|A', 'WARD|A']]);
});

describe('a changed HL7 message', () => {
  const config = { feeds: { '*': { charset: 'ISO-8859-2' } } };
  const rename = (read) => {
    read.find('PID').set(3, 'B^^^WARD^MR');
    read.find('PID').set(5, 'Łuk');
    return read;
  };

  test.each(['run', 'map'])('is written in its character set, and keyed anew, after %s', async (step) => {
    const route = from('in', hl7v2())[step](rename);
    const [value] = await written(route, message, { config });
    expect(value).toMatch(/\rPID\|[^|]*\|\|B\^\^\^WARD\^MR\|\|£uk[|\r]/);
    expect(value.split('\r', 1)).toEqual(message.split('\r', 1));
    const { values, keys } = await runRoute(route.to('hl7').hl7ToFhir().to('out'), [message], { config });
    expect([values[1], keys]).toEqual([expect.stringContaining('"family":"Łuk"'), ['WARD|B', 'WARD|B']]);
  });

  test('is refused where its character set lacks a letter', async () => {
    const route = from('in', hl7v2()).run((read) => read.find('PID').set(5, '山田'));
    const { errors } = await runRoute(route.to('out'), [message], { config });
    expect(errors).toMatchObject([{ code: 'PAYLOAD_INVALID', value: message }]);
  });
});

test('each resource message of a bundle is written as one', async () => {
  const entry = ['p', 'q'].map((id) => ({ resource: { resourceType: 'Patient', id } }));
  const bundle = JSON.stringify({ resourceType: 'Bundle', type: 'transaction', entry });
  const values = await written(from('in', resourceMessage()), bundle);
  expect(values.map((value) => JSON.parse(value).payload.payloadId)).toEqual(['Patient/p', 'Patient/q']);
});

test("a changed event of the pipeline's is still one that the pipeline reads", async () => {
  const record = encodeEvent({ operation: 'update', resourceType: 'Patient', id: 'p', json: patient });
  const redact = from('in', resourceMessage()).run(({ resource }) => delete resource.gender);
  const { outputs } = await runRoute(redact.to('out'), [record]);
  const { values } = await runRoute(
    from('in', resourceMessage())
      .map(({ resource }) => resource)
      .to('out'),
    [{ value: outputs[0].value, headers: outputs[0].headers }],
  );
  expect(values).toEqual(['{"resourceType":"Patient","id":"p"}']);
});

describe('a record with no value', () => {
  const records = [{ key: 'gone' }, { key: 'empty', value: '' }];

  test('stays one until it is replaced, and functions can tell it from an empty one', async () => {
    const route = from('in', text())
      .to('same')
      .map((_, { isTombstone }) => `${isTombstone}`)
      .to('new');
    const { outputs } = await runRoute(route, records);
    expect(outputs.map(({ key, value, isTombstone }) => [key, isTombstone ? null : value])).toEqual([
      ['gone', null],
      ['gone', 'true'],
      ['empty', ''],
      ['empty', 'false'],
    ]);
  });

  test('goes to the error topic as it came, where its format needs a value', async () => {
    const { errors } = await runRoute(from('in', json()).to('out'), records);
    expect(errors.map(({ isTombstone }) => isTombstone)).toEqual([true, undefined]);
  });
});

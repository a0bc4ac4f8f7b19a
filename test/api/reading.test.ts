import { readStatus } from '../../lib/api/client/status.ts';
import { findMessages, traceMessages } from '../../lib/api/client/trace.ts';
import { toAuditRecords } from '../../lib/runtime/kafka/audit.ts';
import { storeBody } from '../../lib/runtime/kafka/bodies.ts';
import { brokenMessage, labResult } from '../support/messages.ts';
import { memoryApi } from './memory.ts';

const tailToEnd = async (api, input) => {
  const pages = [await api.client.call('read/tail', input)];
  while (pages.at(-1).hasMore)
    pages.push(await api.client.call('read/tail', { ...input, cursor: pages.at(-1).cursor }));
  return { pages, values: pages.flatMap(({ records }) => records.map(({ value }) => value)) };
};

describe('tail', () => {
  test('gives the newest records of all partitions in order of time, and then only what is new', async () => {
    const api = memoryApi();
    for (const [value, partition] of Object.entries({ a: 0, b: 1, c: 0, d: 0, e: 1 }))
      api.append({ topic: 'other', partition, value });
    const { pages, values } = await tailToEnd(api, { topic: 'other', last: 3 });
    expect(values).toEqual(['c', 'd', 'e']);
    api.append({ topic: 'other', partition: 1, value: 'f' });
    expect((await tailToEnd(api, { topic: 'other', cursor: pages[0].cursor })).values).toEqual(['f']);
  });

  test("pages large records within Lambda's limit, and misses none", async () => {
    const api = memoryApi();
    for (const letter of 'abcde') api.append({ topic: 'other', value: letter + '\x01'.repeat(1_400_000) });
    const { pages, values } = await tailToEnd(api, { topic: 'other' });
    expect(values.map((value) => value[0] + value.length)).toEqual([...'abcde'].map((letter) => `${letter}1400001`));
    expect(pages).toHaveLength(3);
  });

  test('follows a pointer, cuts what no answer could hold, and keeps bytes that are not UTF-8', async () => {
    const api = memoryApi();
    const pointer = await storeBody(api.bucket, Buffer.alloc(7_000_000, 0xe9));
    api.append({ topic: 'other', headers: { 'wardwire-body': pointer } });
    const [record] = (await api.client.call('read/tail', { topic: 'other' })).records;
    expect(record).toMatchObject({ bytes: 7_000_000, isTruncated: true, encoding: 'latin1' });
    expect(record.value.slice(0, 2)).toBe('éé');
  });
});

describe.each([
  ['in one call', 600_000],
  ['by cursors', -1],
])('trace %s', (_, timeoutMs) => {
  const api = memoryApi({ timeoutMs });
  const audit = (stage, record, origin, entry) => {
    const { topic, partition, offset, timestamp } = record;
    const entries = [{ offset, timestamp, origin, key: record.key?.toString(), result: 'handled', ...entry }];
    for (const written of toAuditRecords('audit', { stage, topic, partition, entries })) api.append(written);
  };
  const send = (patient, number) =>
    api.append({ topic: 'hl7', key: `WARD|${patient}`, value: labResult({ patient, number }) });
  const trace = async (query) => traceMessages(api.client, await findMessages(api.client, query));

  beforeAll(async () => {
    for (const [index, patient] of ['7', '77', '7'].entries()) {
      const origin = `hl7:0:${index}`;
      audit('transform', send(patient, index), origin, { note: { controlId: `M${index}` } });
      const bundle = api.append({ topic: 'bundles', key: `WARD|${patient}`, value: `bundle ${index}` });
      audit('store', bundle, origin);
      audit('store', bundle, origin);
    }
    const broken = api.append({ topic: 'hl7', value: brokenMessage(3) });
    audit('transform', broken, 'hl7:0:3', { result: 'failed', errorId: await api.fail('transform', broken) });
    api.logOf('hl7', 0).committed = 4;
    send('7', 4);
  });

  test("finds a patient's messages, waiting ones too, and not those of a longer id", async () => {
    for (const patient of ['7', 'WARD|7'])
      expect((await trace({ patient })).map(({ record, steps }) => [record.message.controlId, steps.length])).toEqual([
        ['M0', 2],
        ['M2', 2],
        ['M4', 0],
      ]);
  });

  test('gives a control id its message, its bundle and each step once', async () => {
    const [{ record, bundle, steps }, ...others] = await trace({ controlId: 'M1' });
    expect(others).toEqual([]);
    expect([record.value, bundle.value]).toEqual([labResult({ patient: '77', number: 1 }), 'bundle 1']);
    expect(steps.map(({ stage }) => stage)).toEqual(['transform', 'store']);
  });

  test('finds a message that failed before its control id was audited', async () => {
    expect(await trace({ controlId: 'M3' })).toMatchObject([{ steps: [{ result: 'failed' }], bundle: undefined }]);
  });

  test('finds nothing for a part of an id, or outside the period', async () => {
    expect(await trace({ controlId: 'M' })).toEqual([]);
    expect(await trace({ controlId: 'M1', until: 1 })).toEqual([]);
  });
});

test("the audit keeps first steps apart, and files later ones by their origin's partition", () => {
  const entries = ['bundles:4:0', 'hl7:0:9', 'hl7:1:9', 'hl7:3:9', 'unreadable'].map((origin) => ({ origin }));
  const records = [...toAuditRecords('audit', { stage: 'store', topic: 'bundles', partition: 4, entries })];
  const placed = (count) =>
    records.map(({ choosePartition, value }) => [choosePartition(count), JSON.parse(value).entries.length]);
  expect(placed(3)).toEqual([
    [0, 2],
    [1, 1],
    [2, 1],
    [2, 1],
  ]);
  expect(placed(1).map(([partition]) => partition)).toEqual([0, 0, 0, 0]);
});

test.each([600_000, -1])(
  'status gives each stage its lag, oldest waiting record and open errors',
  async (timeoutMs) => {
    const api = memoryApi({ timeoutMs });
    const records = [1, 2, 3].map((number) => api.append({ topic: 'hl7', value: brokenMessage(number) }));
    api.append({ topic: 'hl7', partition: 1, value: 'new', timestamp: Date.now() });
    api.logOf('hl7', 0).committed = 2;
    await api.fail('transform', records[0]);
    await api.client.call('change/mark-replayed', { ids: [await api.fail('transform', records[1])] });
    const { stages } = await readStatus(api.client);
    expect(stages[0]).toEqual({
      stage: 'transform',
      topic: 'hl7',
      perMinute: 1,
      lag: 2,
      oldestWaitingAt: records[2].timestamp,
      openErrors: 1,
    });
    expect(stages[1]).toMatchObject({ lag: 0, openErrors: 0 });
  },
);

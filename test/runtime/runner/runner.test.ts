import { setImmediate as turn } from 'node:timers/promises';
import * as fc from 'fast-check';
import { OutageError, PermanentError } from '../../../lib/core/errors.ts';
import { storeBody } from '../../../lib/runtime/kafka/bodies.ts';
import { stageHarness } from '../../support/stage.ts';

const stageOf = (handle, close?) => ({ open: (batch) => ({ handle: (record) => handle(record, batch), close }) });
const copy = ({ value }) => ({ outputs: [{ topic: 'out', value }] });
const valuesOf = (records) => records.map(({ value }) => value);
const keyed = (...values) => values.map((value) => ({ key: value[0], value }));
const turns = async (count) => {
  for (let i = 0; i < count; i++) await turn();
};

test('keys overlap, each key and the keyless run in sequence, and outputs keep the input order', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.record({ key: fc.constantFrom('a', 'b', 'c', 'd', undefined), delay: fc.nat(4) }), {
        minLength: 1,
        maxLength: 40,
      }),
      async (plan) => {
        const busy = new Set();
        const harness = stageHarness(
          stageOf(async (record) => {
            const { key, delay } = plan[record.offset];
            if (busy.has(key) || busy.size >= 3) throw new PermanentError('OVERLAP', 'overlap');
            busy.add(key);
            await turns(delay);
            busy.delete(key);
            return copy(record);
          }),
          { concurrency: 3 },
        );
        await harness.run(plan.map(({ key }, index) => ({ key, value: `${index}` })));
        expect(harness.outputs().map(({ key, value }) => [key, value])).toEqual(
          plan.map(({ key }, i) => [key, `${i}`]),
        );
      },
    ),
    { seed: 1, numRuns: 60 },
  ));

test('different keys really run at once', async () => {
  const { promise, resolve } = Promise.withResolvers();
  const harness = stageHarness(
    stageOf(async (record) => {
      await (record.offset ? resolve() : promise);
      return copy(record);
    }),
  );
  await harness.run(keyed('a1', 'b1'));
  expect(valuesOf(harness.outputs())).toEqual(['a1', 'b1']);
});

test('through any outages of the stage and of Kafka, every output is sent, in order for its key', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.constantFrom('a', 'b', 'c'), { minLength: 1, maxLength: 30 }),
      fc.array(fc.boolean(), { maxLength: 40 }),
      async (keys, faults) => {
        const maybeFail = async () => {
          await turn();
          if (faults.shift()) throw new OutageError('DOWN', 'down');
        };
        const harness = stageHarness(
          stageOf((record) => maybeFail().then(() => copy(record))),
          { beforeSend: maybeFail },
        );
        const records = keys.map((key, index) => ({ key, value: `${key}${index}` }));
        while (await harness.run(records).catch((error) => expect(error.code).toBe('DOWN') ?? true));
        expect([...new Set(valuesOf(harness.outputs()))]).toEqual(valuesOf(records));
        expect(harness.errors()).toEqual([]);
        expect(new Set(harness.audit().map(({ offset }) => offset)).size).toBe(records.length);
      },
    ),
    { seed: 2, numRuns: 60 },
  ));

test('a permanent failure takes its original bytes to the error topic, and its neighbours go on', async () => {
  const harness = stageHarness(
    stageOf((record) => {
      if (record.offset === 1) throw new PermanentError('BAD', 'It is bad', { position: 'PID-3' });
      return copy(record);
    }),
  );
  const bytes = Buffer.from([0xff, 0x00, 0xe9]);
  await harness.run([
    { key: 'a', value: '1' },
    { key: 'a', value: bytes, headers: { twice: [bytes, 'x'] } },
    { key: 'a', value: '3' },
  ]);
  expect(valuesOf(harness.outputs())).toEqual(['1', '3']);
  expect(harness.sent[1]).toMatchObject({
    topic: 'errors',
    value: bytes,
    headers: { twice: [bytes, Buffer.from('x')] },
  });
  expect(harness.errors()).toMatchObject([
    { key: 'a', stage: 'stage', code: 'BAD', position: 'PID-3', origin: 'in:0:1' },
  ]);
  expect(harness.audit().map(({ result }) => result)).toEqual(['handled', 'failed', 'handled']);
});

test('the event id, the origin and the first arrival are set once', async () => {
  const harness = stageHarness(
    stageOf((record) => ({ ...copy(record), eventId: record.offset < 2 ? 'own' : undefined })),
  );
  const headers = { 'wardwire-event-id': 'first', 'wardwire-origin': 'feed:3:9', 'wardwire-arrived': '500' };
  await harness.run([{ headers, timestamp: 1000 }, { timestamp: 2000 }, { timestamp: 3000 }]);
  expect(harness.outputs().map(({ headers }) => Object.values(headers))).toEqual([
    ['1', 'first', 'feed:3:9', '500'],
    ['1', 'own', 'in:0:1', '2000'],
    ['1', 'in:0:2', 'in:0:2', '3000'],
  ]);
});

test('a replay goes only to its stage, and a later format is kept for a later release', async () => {
  const harness = stageHarness(stageOf(copy));
  await harness.run([
    { value: 'theirs', headers: { 'wardwire-replay-stage': 'other' } },
    { value: 'ours', headers: { 'wardwire-replay-stage': 'stage' } },
    { value: 'later', headers: { 'wardwire-version': '2' } },
  ]);
  expect(valuesOf(harness.outputs())).toEqual(['ours']);
  expect(harness.errors()).toMatchObject([{ value: 'later', code: 'VERSION_UNKNOWN' }]);
});

test('a stage sees bodies and no pointers, and a pointer cannot reach outside the bodies', async () => {
  const harness = stageHarness(
    stageOf((record) => ({ outputs: [{ topic: 'out', value: `${record.value} ${Object.keys(record.headers)}` }] })),
  );
  const pointer = await storeBody(harness.bucket, 'large');
  const changed = (fields) => JSON.stringify({ ...JSON.parse(pointer), ...fields });
  const pointers = [
    pointer,
    changed({ bucket: 'other' }),
    changed({ key: 'errors/x' }),
    changed({ key: `bodies/${'0'.repeat(64)}` }),
  ];
  await harness.run(pointers.map((header) => ({ headers: { 'wardwire-body': header } })));
  expect(valuesOf(harness.outputs())).toEqual(['large ']);
  expect(harness.errors().map(({ code }) => code)).toEqual([
    'BODY_POINTER_INVALID',
    'BODY_POINTER_INVALID',
    'BODY_MISSING',
  ]);
});

test('outputs that cannot be sent fail their own record only', async () => {
  const outputs = [{ key: 'k'.repeat(200_000), value: '' }, { value: undefined }, { value: 'fine' }];
  const harness = stageHarness(stageOf(({ offset }) => ({ outputs: [{ topic: 'out', ...outputs[offset] }] })));
  await harness.run([{}, {}, {}]);
  expect(harness.errors().map(({ code }) => code)).toEqual(['KEY_TOO_LARGE', 'OUTPUT_INVALID']);
  expect(valuesOf(harness.outputs())).toEqual(['fine']);
});

test('work stays within the byte budget while Kafka is slow', async () => {
  let [handled, acknowledged, mostHeld] = [0, 0, 0];
  const harness = stageHarness(
    stageOf(() => {
      mostHeld = Math.max(mostHeld, ++handled - acknowledged);
      return { outputs: [{ topic: 'out', value: Buffer.alloc(1_000_000) }] };
    }),
    {
      concurrency: 2,
      beforeSend: async (records) => {
        await turns(3);
        acknowledged += records.filter(({ topic }) => topic === 'out').length;
      },
    },
  );
  await harness.run(Array.from({ length: 50 }, (_, key) => ({ key: `${key}` })));
  expect(acknowledged).toBe(50);
  expect(mostHeld).toBeLessThanOrEqual(10);
});

test('a batch that outlasts the deadline goes on where it stopped', async () => {
  const harness = stageHarness(
    stageOf(async (record, { softDeadline }) => {
      while (record.offset === 1 && Date.now() <= softDeadline) await turn();
      return copy(record);
    }),
  );
  const records = keyed('a1', 'a2', 'a3');
  await expect(harness.run(records, { timeoutMs: 1000 })).rejects.toMatchObject({ code: 'BATCH_UNFINISHED' });
  await harness.run(records);
  expect(valuesOf(harness.outputs())).toEqual(['a1', 'a2', 'a3']);
});

test('records count as finished only when the stage has closed', async () => {
  const [seen, closes] = [[], [new OutageError('DOWN', 'down')]];
  const harness = stageHarness(
    stageOf(
      ({ offset }) => ({ note: { seen: seen.push(offset) } }),
      () => closes.length && Promise.reject(closes.pop()),
    ),
  );
  await expect(harness.run([{}])).rejects.toThrow('down');
  await harness.run([{}]);
  expect(seen).toEqual([0, 0]);
});

test('flushing after each record sends each in a request of its own', async () => {
  const sizes = [];
  const beforeSend = (records) => records[0].topic === 'out' && sizes.push(records.length);
  await stageHarness(stageOf(copy), { beforeSend }).run(keyed('a', 'b', 'c'));
  await stageHarness(stageOf(copy), { beforeSend, flushAfter: 'record' }).run(keyed('a', 'b', 'c'));
  expect(sizes).toEqual([3, 1, 1, 1]);
});

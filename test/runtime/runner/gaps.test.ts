import { OutageError } from '../../../lib/core/errors.ts';
import { flushMetrics } from '../../../lib/core/telemetry.ts';
import { watchMetrics } from '../../support/metrics.ts';
import { stageHarness, stageRecord } from '../../support/stage.ts';

const totalOf = watchMetrics();
const LARGE = Buffer.alloc(4_000_001);

/** Hands over batches of offsets. `log` has the records that Kafka holds at the offsets between, two to a page. */
const invoke = async (batches, log = {}, handle = () => ({})) => {
  const asked = [];
  const page = async ({ from, to }) => {
    asked.push(from);
    if (log instanceof Error) throw log;
    const records = Object.entries(log)
      .map(([offset, record]) => stageRecord({ ...record, offset: Number(offset) }))
      .filter(({ offset }) => from <= offset && offset < to);
    return { records: records.slice(0, 2), next: records[2]?.offset ?? to };
  };
  const harness = stageHarness({ open: () => ({ handle }) }, { reader: { page, close() {} } });
  const results = [];
  for (const batch of batches) {
    const records = batch.map((each) => (typeof each === 'number' ? { offset: each } : each));
    results.push(await harness.run(records).catch(({ code }) => code));
  }
  flushMetrics();
  return { asked, results, skipped: totalOf('RecordsSkipped') };
};

test.each([
  ['within a batch', [[0, 2]], { 1: { value: LARGE } }],
  ['between batches', [[0], [2]], { 1: { value: LARGE } }],
  ['behind what a filter left out', [[0], [5]], { 1: {}, 2: {}, 3: {}, 4: { value: LARGE } }],
  ['for its headers', [[0, 2]], { 1: { headers: { note: Buffer.alloc(1_100_000) } } }],
])('a record that Lambda passed over %s is counted', async (_, batches, log) => {
  expect(await invoke(batches, log)).toMatchObject({ skipped: 1 });
});

test('it is counted once, although its batch repeats', async () => {
  const outages = [new OutageError('DOWN', 'down')];
  const handle = () => (outages.length ? Promise.reject(outages.pop()) : {});
  expect(await invoke([[0, 2], [0, 2], [0, 2], [3]], { 1: { value: LARGE } }, handle)).toMatchObject({ skipped: 1 });
});

test.each([
  ['transaction markers or compaction', {}],
  ["a trigger's filter", { 1: { value: 'small' } }],
  ['markers around a large record that did come', { 2: { value: LARGE } }],
])('gaps from %s raise no alarm, and take one request', async (_, log) => {
  expect(await invoke([[0, 2, 4, 9]], log)).toMatchObject({ skipped: 0, asked: [1] });
});

test("Kafka is asked nothing about a late start, a rewind, or another stage's replay", async () => {
  const theirs = { offset: 8, headers: { 'wardwire-replay-stage': 'other' } };
  expect((await invoke([[5, 6], [7, theirs], [9], [2, 3], [4]])).asked).toEqual([]);
});

test('a gap that cannot be read holds nothing up', async () => {
  expect(await invoke([[0, 2]], new Error('down'))).toMatchObject({ results: [undefined], skipped: 0 });
});

// A route's step meets an outage that its error does not own up to. Progress is kept in a real table.
import { from, text } from 'wardwire';
import { openTable } from '../../../lib/runtime/aws/table.ts';
import { createProgressStore, giveUpWaiting } from '../../../lib/runtime/runner/progress.ts';
import { startAws } from '../../support/aws.ts';
import { useClock } from '../../support/clock.ts';
import { watchMetrics } from '../../support/metrics.ts';
import { routeHarness } from './support.ts';

const wait = useClock();
const totalOf = watchMetrics();
let aws;
let table;
beforeAll(async () => {
  aws = await startAws();
  table = openTable(await aws.createTable());
});
afterAll(() => aws.stop());

/** Every other record is one that the routes filter out. */
const feed = (count) =>
  Array.from({ length: 2 * count }, (_, index) => ({ key: `${index}`, value: index % 2 ? `${index}` : 'other' }));
const isWanted = (value) => value !== 'other';
const wanted = (records) => records.map(({ value }) => value).filter(isWanted);

/** `build` is given a step that calls a server. Each invocation is a new process, and a minute after the last. */
const setUp = (build) => {
  const group = expect.getState().currentTestName;
  const server = { state: 'up' };
  const [outputs, errors] = [[], []];
  let death;
  const call = async (value) => {
    if (server.state === 'hanging') await new Promise(() => death.resolve(false));
    if (server.state === 'down' || value === 'bad') throw new Error('HTTP 503');
  };
  const route = build(call).to('out').with({ slowRecordMs: 0 });
  let offset = 0;
  const invoke = async (records) => {
    wait(61);
    death = Promise.withResolvers();
    const harness = routeHarness(route, { runner: { progress: createProgressStore(table, group) } });
    const placed = records.map((record, index) => ({ offset: offset + index, ...record }));
    const run = harness.run(placed, { timeoutMs: 60_000 }).then(
      () => true,
      () => false,
    );
    const isDone = await Promise.race([death.promise, run]);
    outputs.push(...harness.outputs().map(({ value }) => value));
    errors.push(...harness.errors().map(({ code, value }) => `${code} ${value}`));
    return isDone;
  };
  /** Resolves to whether the batch was done within so many attempts. */
  const repeat = async (records, attempts) => {
    for (let attempt = 0; attempt < attempts; attempt++)
      if (await invoke(records)) {
        if (!records[0].partition) offset += records.length;
        return true;
      }
    return false;
  };
  return { server, outputs, errors, repeat, giveUp: () => giveUpWaiting(table, group, 'in') };
};
const filtering = (call) => from('in', text()).filter(isWanted).run(call);

test('records that a filter drops do not make an outage look like 50 bad records', async () => {
  const { server, outputs, errors, repeat } = setUp(filtering);
  server.state = 'down';
  expect(await repeat(feed(50), 10)).toBe(false);
  expect(totalOf('PartitionWaits')).toBe(9);
  server.state = 'up';
  expect(await repeat(feed(50), 1)).toBe(true);
  expect([outputs, errors]).toEqual([wanted(feed(50)), []]);
});

test("neither they nor an earlier step's successes start the count again, from batch to batch", async () => {
  const { server, errors, repeat } = setUp((call) => filtering(() => {}).run(call));
  server.state = 'down';
  for (let batch = 0; batch < 3; batch++) expect(await repeat(feed(1), 5)).toBe(true);
  expect(totalOf('PartitionWaits')).toBe(0);
  expect(await repeat([{ value: 'other', partition: 1 }], 1)).toBe(true);
  expect(await repeat(feed(1), 5)).toBe(false);
  expect(await repeat([{ value: 'other', partition: 1 }], 1)).toBe(true);
  expect(await repeat(feed(1), 6)).toBe(false);
  expect(errors).toHaveLength(3);
});

test('a record that a later filter drops is still a success of the step before it', async () => {
  const { errors, repeat } = setUp((call) => from('in', text()).run(call).filter(isWanted));
  for (let batch = 0; batch < 4; batch++) expect(await repeat([{ value: 'other' }, { value: 'bad' }], 5)).toBe(true);
  expect(errors).toEqual(Array(4).fill('KEEPS_FAILING bad'));
});

test('a step that hangs costs three records, raises the alarm from invocations that never end, and recovers', async () => {
  const { server, outputs, errors, repeat } = setUp(filtering);
  server.state = 'hanging';
  expect(await repeat(feed(6), 20)).toBe(false);
  expect(totalOf('PartitionWaits')).toBeGreaterThan(0);
  server.state = 'up';
  expect(await repeat(feed(6), 1)).toBe(true);
  expect(errors).toEqual(['KILLS_FUNCTION 1', 'KILLS_FUNCTION 3', 'KILLS_FUNCTION 5']);
  expect(outputs).toEqual(['7', '9', '11']);
});

describe('four records in a row that are really bad', () => {
  const records = [...'abcd'].map((key) => ({ key, value: 'bad' })).concat({ key: 'a', value: 'good' });

  test('wait until the step succeeds in another partition', async () => {
    const { outputs, errors, repeat } = setUp(filtering);
    await repeat([{ value: 'before', partition: 1 }], 1);
    expect(await repeat(records, 7)).toBe(false);
    await repeat([{ value: 'after', partition: 1 }], 1);
    expect(await repeat(records, 5)).toBe(true);
    expect([outputs, errors.length]).toEqual([['before', 'after', 'good'], 4]);
  });

  test('wait until an operator gives them up, which does not reach to a later outage', async () => {
    const { server, outputs, errors, repeat, giveUp } = setUp(filtering);
    expect(await repeat(records, 7)).toBe(false);
    wait(1);
    await giveUp();
    expect(await repeat(records, 1)).toBe(true);
    server.state = 'down';
    expect(await repeat(feed(5), 7)).toBe(false);
    expect([outputs, errors.length]).toEqual([['good'], 4]);
  });

  test('are given up only until the step succeeds, even if that is in another partition', async () => {
    const { server, errors, repeat, giveUp } = setUp(filtering);
    const bad = records.slice(0, 4);
    expect(await repeat(bad, 7)).toBe(false);
    wait(1);
    await giveUp();
    expect(await repeat(bad, 1)).toBe(true);
    expect(await repeat([{ value: 'good', partition: 1 }], 1)).toBe(true);
    server.state = 'down';
    expect(await repeat(feed(5), 7)).toBe(false);
    expect(errors).toHaveLength(4);
  });
});

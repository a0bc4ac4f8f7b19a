import { PutCommand } from '@aws-sdk/lib-dynamodb';
import { OutageError } from '../../../lib/core/errors.ts';
import { openTable } from '../../../lib/runtime/aws/table.ts';
import { createProgressStore } from '../../../lib/runtime/runner/progress.ts';
import { startAws } from '../../support/aws.ts';
import { useClock } from '../../support/clock.ts';
import { stageHarness } from '../../support/stage.ts';

const wait = useClock();
let aws;
let table;
beforeAll(async () => {
  aws = await startAws();
  table = openTable(await aws.createTable());
});
afterAll(() => aws.stop());

const at = (offset, partition = 0) => ({ topic: 'in', partition, offset });
const later = () => Date.now() + 600_000;
const earlier = () => Date.now() - 1;
/** A new process of the same function. */
const processOf = (group) => createProgressStore(table, group);
const harnessOf = (progress, handle) => stageHarness({ open: () => ({ handle }) }, { progress });

test('a lease keeps others out until it is given back or runs out, and then keeps its old holder out', async () => {
  const first = await processOf('lease').claim(at(0), later());
  await expect(processOf('lease').claim(at(0), later())).rejects.toMatchObject({ code: 'PARTITION_LEASED' });
  await first.release();
  const second = await processOf('lease').claim(at(0), earlier());
  const third = await processOf('lease').claim(at(0), later());
  expect([second.followsCrash, third.followsCrash]).toEqual([false, true]);
  await expect(second.clear(true)).rejects.toMatchObject({ code: 'PARTITION_LEASED' });
  await expect(first.save()).rejects.toMatchObject({ code: 'PARTITION_LEASED' });
});

test('progress applies only to a batch with the same first offset', async () => {
  const lease = await processOf('offset').claim(at(10), later());
  for (const offset of [10, 11, 12, 15, 17, 18]) lease.progress.finished.add(offset);
  await lease.release();
  const store = processOf('offset');
  expect([...(await store.claim(at(10), later())).progress.finished]).toEqual([10, 11, 12, 15, 17, 18]);
  expect([...(await store.claim(at(11), later())).progress.finished]).toEqual([]);
});

test('a repeated event skips a partition that was done, and a rewound group skips nothing', async () => {
  const seen = [];
  const outages = [new OutageError('DOWN', 'down')];
  const run = () =>
    harnessOf(processOf('rewind'), ({ partition }) => {
      if (partition === 1 && outages.length) throw outages.pop();
      return { note: { count: seen.push(partition) } };
    }).run([at(0, 0), at(0, 1)]);
  await expect(run()).rejects.toThrow('down');
  await run();
  expect(seen).toEqual([0, 1]);
  await run();
  expect(seen.sort()).toEqual([0, 0, 1, 1]);
});

test('a record that kills the function three times while alone goes to the error topic', async () => {
  const records = ['a', 'killer', 'c'].map((value) => ({ key: value, value }));
  const invoke = () => {
    const { promise: death, resolve: die } = Promise.withResolvers();
    const store = processOf('killer');
    // The lease has run out by the time of the next invocation.
    const harness = harnessOf({ claim: (first) => store.claim(first, earlier()) }, ({ value }) =>
      `${value}` === 'killer' ? new Promise(() => die()) : { outputs: [{ topic: 'out', value }] },
    );
    return Promise.race([death, harness.run(records, { timeoutMs: 20_000 }).then(() => harness)]);
  };
  for (let deaths = 0; deaths < 4; deaths++) {
    expect(await invoke()).toBeUndefined();
    wait(60);
  }
  const last = await invoke();
  expect(last.errors()).toMatchObject([{ value: 'killer', code: 'KILLS_FUNCTION' }]);
  expect(last.outputs()).toMatchObject([{ value: 'c' }]);
});

test("an item of release 0.1.0 opens with its finished records, and its witness's word is not taken", async () => {
  const suspect = { failures: 4, deaths: 0, firstFailedAt: 1, lastFailedAt: 2, hasWitness: true };
  const progress = {
    attempts: 4,
    finished: [[0, 2]],
    suspects: [[12, suspect]],
    hasDied: false,
    lastHandled: 11,
    firstOffset: 10,
  };
  const Item = {
    pk: 'progress#release#in',
    sk: '0',
    formatVersion: 1,
    succeededAt: 1,
    progress: JSON.stringify(progress),
  };
  await table.client.send(new PutCommand({ TableName: table.name, Item }));
  const seen = [];
  const harness = harnessOf(processOf('release'), ({ offset }) => {
    seen.push(offset);
    if (offset === 12) throw new Error('bug');
    return {};
  });
  const run = () => harness.run([10, 11, 12, 13].map((offset) => at(offset)));
  await expect(run()).rejects.toThrow('The stage failed');
  wait(60);
  await run();
  expect(seen).toEqual([12, 12, 13]);
  expect(harness.errors()).toMatchObject([{ code: 'KEEPS_FAILING', source: { offset: 12 } }]);
  expect(await processOf('release').claim(at(14), later())).toMatchObject({ hasSucceeded: true });
});

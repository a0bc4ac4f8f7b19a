// Errors that do not say whose fault they are.
import { setImmediate as turn } from 'node:timers/promises';
import { OutageError } from '../../../lib/core/errors.ts';
import { useClock } from '../../support/clock.ts';
import { watchMetrics } from '../../support/metrics.ts';
import { stageHarness } from '../../support/stage.ts';

const wait = useClock();
const totalOf = watchMetrics();

/** A value's first letter is its key, and a capital one puts it in a second partition. */
const toRecord = (value) => ({ key: value[0], value, partition: Number(/^[A-Z]/.test(value)) });
const isPoison = (value) => value.includes('!');
const valuesOf = (records) => records.map(({ value }) => `${value}`);
const many = (count, name) => Array.from({ length: count }, (_, index) => name(index));
const ownKey = (index) => String.fromCharCode(0x100 + index);

/** `fails` is given a value and the number of attempts that have failed, and may give the error. */
const setUp = (fails, { hasOutputs = true, seconds = 10, ...options } = {}) => {
  const [thrown, taken] = [[], []];
  const handle = async ({ value }) => {
    await turn();
    const failure = fails(`${value}`, thrown.length);
    if (failure) throw failure === true ? new Error('Vale, Mara') : failure;
    taken.push(`${value}`);
    return { outputs: hasOutputs ? [{ topic: 'out', value }] : [] };
  };
  const harness = stageHarness({ open: () => ({ handle }) }, options);
  /** Repeats one event as Lambda does, at most 60 times. */
  return async (values) => {
    const limit = thrown.length + 60;
    while (thrown.length < limit && (await harness.run(values.map(toRecord)).catch((error) => thrown.push(error))))
      wait(seconds);
    const errors = harness.errors();
    return { thrown, taken, outputs: valuesOf(harness.outputs()), errors, blamed: valuesOf(errors) };
  };
};
const repeat = (values, fails, options?) => setUp(fails, options)(values);

describe.each(['batch', 'record'])('with progress noted after each %s', (progressAfter) => {
  test.each([
    ['alone', ['a!']],
    ['among other keys', ['a1', 'b!', 'c1']],
    ['first of its key', ['a!', 'a2', 'a3']],
    ['last of its batch', ['a1', 'a2', 'a!']],
    ['one of three in a row', ['a!', 'a!!', 'a!!!', 'a4']],
    ['one of three that end the batch', ['a1', 'a!', 'a!!', 'b!']],
    ['first of each key', ['a!', 'b!', 'a2', 'b2']],
    ['every other one of its key', many(12, (index) => `a${index}${index % 2 ? '' : '!'}`)],
    ['every other key', many(12, (index) => `${ownKey(index)}${index % 2 ? '' : '!'}`)],
    ['alone in its partition of the event', ['a!', 'B1']],
    ['so large that nothing starts beside it', ['a!'.padEnd(8_000_001), 'b1']],
  ])('a record that keeps failing goes to the error topic when it is %s', async (_, values) => {
    const { thrown, outputs, errors, blamed } = await repeat(values, isPoison, { progressAfter });
    expect(outputs).toEqual(values.filter((value) => !isPoison(value)));
    expect(blamed).toEqual(values.filter(isPoison));
    expect(new Set(errors.map(({ code }) => code))).toEqual(new Set(['KEEPS_FAILING']));
    expect(thrown.map(({ stack }) => stack).join() + errors[0].message).not.toContain('Vale');
  });

  test.each([[['a1', 'b1', 'c1']], [['a1', 'a2', 'a3']], [['a1', 'B1', 'a2']]])(
    'none of %j is blamed for an outage of under a minute, wherever in the batch it begins',
    async (values) => {
      for (const spared of values) {
        const fails = (value, attempt) => attempt < 20 && (attempt > 0 || value !== spared);
        const { outputs, errors } = await repeat(values, fails, { progressAfter, seconds: 1 });
        expect([outputs.sort(), errors]).toEqual([values.toSorted(), []]);
      }
      expect(totalOf('PartitionWaits')).toBe(0);
    },
  );

  test('a long outage costs one key three records, and the rest go on in order when it ends', async () => {
    const values = many(10, (index) => `a${index}`);
    const { outputs, blamed } = await repeat(values, (_, attempt) => attempt < 50, { progressAfter });
    expect([blamed, outputs]).toEqual([values.slice(0, 3), values.slice(3)]);
    expect(totalOf('PartitionWaits')).toBeGreaterThan(0);
  });
});

test('a record is given a minute and five attempts, and those after it in its batch only the attempts', async () => {
  expect((await repeat(['a!'], isPoison, { seconds: 20 })).thrown).toHaveLength(4);
  expect((await repeat(['a!'], isPoison)).thrown).toHaveLength(6);
  expect((await repeat(['a!', 'a1', 'a!!'], isPoison)).thrown).toHaveLength(10);
});

test('an outage that more than three records meet at once costs none, also when it ends in mid-batch', async () => {
  let calls = 0;
  const values = many(50, ownKey);
  expect(await repeat(values, () => ++calls <= 2222)).toMatchObject({ outputs: values, errors: [] });
});

test('on a quiet feed the count goes on from batch to batch, until a success', async () => {
  const send = setUp((value, attempt) => isPoison(value) || (value === 'd' && attempt < 50));
  for (const value of ['a!', 'b!', 'c!', 'd', 'e!']) await send([value]);
  expect(await send(['f'])).toMatchObject({ blamed: ['a!', 'b!', 'c!', 'e!'], outputs: ['d', 'f'] });
});

test('one success in the midst of an outage speaks for three records, and not for all that wait', async () => {
  const values = many(50, ownKey);
  const { blamed } = await repeat(values, (value, attempt) => attempt !== 5 || value !== values[20]);
  expect(blamed).toEqual(values.slice(0, 3));
});

test.each([true, false])(
  'five bad records in a row are told by a good one beside them (outputs: %s)',
  async (hasOutputs) => {
    const bad = many(5, (index) => `${ownKey(index)}!`);
    expect((await repeat([...bad, 'a1'], isPoison, { hasOutputs })).blamed).toEqual(bad);
  },
);

test('nobody is blamed while failures come and go', async () => {
  const values = many(10, (index) => `a${index}`);
  const fails = (value, attempt) => attempt < 5 * (Number(value[1]) + 1);
  expect(await repeat(values, fails)).toMatchObject({ outputs: values, errors: [] });
});

test('the time of a known outage does not count against a record', async () => {
  const fails = (_, attempt) => attempt < 30 && (attempt < 5 || attempt > 25 || new OutageError('DOWN', 'down'));
  expect(await repeat(['a1'], fails)).toMatchObject({ outputs: ['a1'], errors: [] });
});

test('no record runs before its turn, and none that is finished runs again', async () => {
  expect((await repeat(['a1', 'a!', 'a3'], isPoison)).taken).toEqual(['a1', 'a3']);
  expect((await repeat(['a!', 'a2', 'b1'], isPoison, { progressAfter: 'record' })).taken).toEqual(['a2', 'b1']);
});

test('while a record fails, none behind it is run for outputs that could not be sent', async () => {
  const values = many(50, ownKey);
  const { taken } = await repeat(['a!', ...values], isPoison, { concurrency: 2 });
  // The first two had started before anything showed that they would have to wait.
  expect(taken).toEqual([...values.slice(0, 2), ...values]);
});

test('work with no outputs goes on for other keys at once', async () => {
  const values = many(50, ownKey);
  const { taken, errors } = await repeat(['a!', ...values], isPoison, { hasOutputs: false, seconds: 0 });
  expect([taken, errors]).toEqual([values, []]);
});

test.each([
  ['ECONNRESET', []],
  ['ENOTFOUND', []],
  ['UND_ERR_SOCKET', []],
  ['EMPTY_NAME', ['b!']],
])("a record is blamed for %s only if that is no network's failure", async (code, blamed) => {
  const fails = (value) => isPoison(value) && new TypeError('failed', { cause: { code } });
  expect((await repeat(['a1', 'b!', 'c1'], fails)).blamed).toEqual(blamed);
});

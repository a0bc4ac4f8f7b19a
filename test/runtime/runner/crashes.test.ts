// The runner under a poller that repeats with batches of any length, while requests fail halfway or kill the function.
import { setImmediate as turn } from 'node:timers/promises';
import * as fc from 'fast-check';
import { OutageError, PermanentError } from '../../../lib/core/errors.ts';
import { newProgress, stageHarness } from '../../support/stage.ts';

/** One partition's item. `request` comes before each write. */
const progressStore = (item, request) => ({
  async claim({ offset }) {
    const followsCrash = item.leasedAt === offset;
    const progress = item.offset === offset && item.progress ? structuredClone(item.progress) : newProgress();
    const history = structuredClone(item.history) ?? { streaks: {}, successes: {} };
    item.leasedAt = offset;
    const write = (leasedAt, kept) => async () => {
      await request();
      Object.assign(item, { offset, leasedAt, ...structuredClone({ progress: kept, history }) });
    };
    const [save, release, clear] = [write(offset, progress), write(undefined, progress), write()];
    return { progress, history, followsCrash, save, release, clear };
  },
});

/** Resolves to whether the batch may commit. Kafka takes one record at a time, so a send can end anywhere. */
const invoke = (records, { item, faults, written }) => {
  const death = Promise.withResolvers();
  let isDead = false;
  const request = async () => {
    await turn();
    const fault = !isDead && faults.shift();
    isDead ||= fault === 'death';
    if (isDead) await new Promise(() => death.resolve(false));
    if (fault === 'outage') throw new OutageError('DOWN', 'down');
  };
  const handle = async ({ value }) => {
    await request();
    if (value.includes('bad')) throw new PermanentError('BAD', 'bad');
    return { outputs: value.includes('quiet') ? [] : [{ topic: 'out', value }] };
  };
  const beforeSend = async (sent) => {
    for (const record of sent) written.push(await request().then(() => record));
  };
  const harness = stageHarness({ open: () => ({ handle }) }, { beforeSend, progress: progressStore(item, request) });
  const run = harness.run(records).then(
    () => true,
    () => false,
  );
  return Promise.race([death.promise, run]);
};

/** So that no record earns the verdict that it kills the function. */
const withTwoDeathsAtMost = (faults) => {
  let deaths = 0;
  return faults.filter((fault) => fault !== 'death' || ++deaths <= 2);
};

test('nothing is lost, first outputs keep their order, and the last of each key is its newest', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.tuple(fc.constantFrom('a', 'b', 'c'), fc.constantFrom('good', 'good', 'bad', 'quiet'))),
      fc.array(fc.constantFrom('outage', 'death', ...Array(8).fill('none')), { maxLength: 80, size: 'max' }),
      fc.array(fc.integer({ min: 1, max: 8 }), { minLength: 1 }),
      async (plan, faults, lengths) => {
        const log = plan.map(([key, kind], offset) => ({ key, value: `${key} ${kind} ${offset}`, offset }));
        const world = { item: {}, faults: withTwoDeathsAtMost(faults), written: [] };
        for (let committed = 0, polls = 0; committed < log.length; polls++) {
          const batch = log.slice(committed, committed + lengths[polls % lengths.length]);
          if (await invoke(batch, world)) committed += batch.length;
        }
        const on = (wanted) => world.written.filter(({ topic }) => topic === wanted).map(({ value }) => `${value}`);
        const ofKind = (kind) => log.map(({ value }) => value).filter((value) => value.includes(kind));
        const lastOfEachKey = (values) => new Map(values.map((value) => [value[0], value]));
        expect([...new Set(on('out'))]).toEqual(ofKind('good'));
        expect([...new Set(on('errors'))]).toEqual(ofKind('bad'));
        expect(lastOfEachKey(on('out'))).toEqual(lastOfEachKey(ofKind('good')));
      },
    ),
    { seed: 4, numRuns: 150 },
  ));

import { Groups, KnownGroups } from '../../../lib/pipeline/store/groups.ts';
import { Items } from '../../../lib/pipeline/store/items.ts';
import { Session } from '../../../lib/pipeline/store/session.ts';
import { memoryBucket, memoryChartTable } from '../../../lib/tools/testing/storage.ts';
import { useClock } from '../../support/clock.ts';

const advance = useClock();
const HOUR_MS = 3_600_000;

/** A session as a process of its own has it. `onRead` is called with the count of its reads of the table. */
const openSession = (table, softDeadline, onRead = () => {}) => {
  let reads = 0;
  const get = async (keys) => {
    await onRead(++reads);
    return table.get(keys);
  };
  const items = new Items({ ...table, get }, memoryBucket());
  const groups = new Groups(new KnownGroups(), items, Date.now() + 2 * HOUR_MS);
  return new Session({ items, groups, idOf: (name) => name, publish: async () => {} }, softDeadline);
};

const lock = (session, ...required) => session.lockGroup({ required, optional: [] });

const withHolder = async (id) => {
  const table = memoryChartTable();
  const holder = openSession(table, Infinity);
  await lock(holder, id);
  return { table, holder };
};

test('a writer waits for a chart for as many tries as its holder takes', async () => {
  const { table, holder } = await withHolder('a');
  const waiter = openSession(table, Infinity, (reads) => reads === 14 && holder.commitAndRelease());
  expect((await lock(waiter, 'a')).group.id).toBe('a');
});

test('a writer stops waiting at its soft deadline, and holds no chart afterwards', async () => {
  const { table } = await withHolder('b');
  const waiter = openSession(table, Date.now() + HOUR_MS, (reads) => reads === 5 && advance(3601));
  await lock(waiter, 'a');
  await expect(lock(waiter, 'a', 'b')).rejects.toMatchObject({ code: 'CHART_BUSY' });
  expect((await lock(openSession(table, 0), 'a')).group.id).toBe('a');
});

test('past the deadline, a writer still tries again after finding that what it knew of a chart was stale', async () => {
  const table = memoryChartTable();
  const late = openSession(table, 0);
  for (const session of [late, openSession(table, 0)]) {
    await lock(session, 'a');
    await session.commitAndRelease();
  }
  expect((await lock(late, 'a')).group.id).toBe('a');
});

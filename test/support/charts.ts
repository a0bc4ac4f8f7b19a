// The chart table in memory. It counts what DynamoDB would bill, and can be made to fail.
import { OutageError } from '../../lib/core/errors.ts';

const PAGE = 100;

const sizeOf = (item = {}) =>
  Object.entries(item).reduce((sum, [name, value]) => sum + name.length + (value.length ?? 2), 0);

export const memoryChartTable = () => {
  const partitions = new Map();
  const units = { write: 0, read: 0 };
  const itemAt = ({ pk, sk }) => partitions.get(pk)?.get(sk);
  const billWrite = (...items) => {
    units.write += Math.max(1, ...items.map((item) => Math.ceil(sizeOf(item) / 1024)));
  };
  const billRead = (bytes) => {
    units.read += Math.max(1, Math.ceil(bytes / 4096));
  };
  const table = {
    partitions,
    units,
    /** Called before each write. A test throws here, or waits. */
    beforeWrite: (_item) => {},
    async get(keys) {
      for (const key of keys) billRead(sizeOf(itemAt(key)));
      return keys.flatMap((key) => itemAt(key) ?? []);
    },
    async *list(pk, prefix) {
      for (let after = ''; ; ) {
        const keys = [...(partitions.get(pk)?.keys() ?? [])].filter((sk) => sk.startsWith(prefix) && sk > after);
        const page = keys
          .sort()
          .slice(0, PAGE)
          .map((sk) => itemAt({ pk, sk }));
        billRead(page.reduce((sum, item) => sum + sizeOf(item), 0));
        yield page;
        if (page.length < PAGE) return;
        after = page.at(-1).sk;
      }
    },
    async put(item, before) {
      await table.beforeWrite(item);
      const replaced = itemAt(item);
      billWrite(item, replaced);
      if (replaced && replaced.tag !== before && replaced.tag !== item.tag) return undefined;
      partitions.set(item.pk, (partitions.get(item.pk) ?? new Map()).set(item.sk, item));
      return { replaced };
    },
    async remove(key) {
      await table.beforeWrite(key);
      const removed = itemAt(key);
      billWrite(removed);
      partitions.get(key.pk)?.delete(key.sk);
      return removed;
    },
  };
  return table;
};

export const outage = () => new OutageError('TEST_OUTAGE', 'Something is down');

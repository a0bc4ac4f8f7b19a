// The chart table in memory. It counts what DynamoDB would bill, and can be made to fail.
import { OutageError } from '../../lib/core/errors.ts';
import { memoryChartTable } from '../../lib/tools/testing/storage.ts';

const sizeOf = (item = {}) =>
  Object.entries(item).reduce((sum, [name, value]) => sum + name.length + (value.length ?? 2), 0);

export const meteredChartTable = () => {
  const partitions = new Map();
  const stored = memoryChartTable(partitions);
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
      return stored.get(keys);
    },
    async *list(pk, prefix) {
      for await (const page of stored.list(pk, prefix)) {
        billRead(page.reduce((sum, item) => sum + sizeOf(item), 0));
        yield page;
      }
    },
    async put(item, before) {
      await table.beforeWrite(item);
      billWrite(item, itemAt(item));
      return stored.put(item, before);
    },
    async remove(key) {
      await table.beforeWrite(key);
      billWrite(itemAt(key));
      return stored.remove(key);
    },
  };
  return table;
};

export const outage = () => new OutageError('TEST_OUTAGE', 'Something is down');

// The chart table and the bucket, in memory.
import type { ChartTable, Item, ItemKey } from '../../pipeline/store/chart-table.ts';
import type { Bucket } from '../../runtime/aws/bucket.ts';

const ITEMS_A_PAGE = 100;

export const memoryChartTable = (partitions = new Map<string, Map<string, Item>>()): ChartTable => {
  const itemAt = ({ pk, sk }: ItemKey) => partitions.get(pk)?.get(sk);
  return {
    get: async (keys) => keys.flatMap((key) => itemAt(key) ?? []),
    // As in DynamoDB, each page is read when it is asked for, and so shows what was written since the one before.
    async *list(pk, prefix) {
      for (let after = ''; ; ) {
        const keys = [...(partitions.get(pk)?.keys() ?? [])].filter((sk) => sk.startsWith(prefix) && sk > after);
        const page = keys.sort().slice(0, ITEMS_A_PAGE);
        yield page.flatMap((sk) => itemAt({ pk, sk }) ?? []);
        if (page.length < ITEMS_A_PAGE) return;
        after = page.at(-1) as string;
      }
    },
    async put(item, before) {
      const replaced = itemAt(item);
      if (replaced && replaced.tag !== before && replaced.tag !== item.tag) return undefined;
      partitions.set(item.pk, (partitions.get(item.pk) ?? new Map()).set(item.sk, item));
      return { replaced };
    },
    async remove(key) {
      const removed = itemAt(key);
      partitions.get(key.pk)?.delete(key.sk);
      return removed;
    },
  };
};

export const memoryBucket = (): Bucket & { readonly objects: Map<string, Buffer> } => {
  const objects = new Map<string, Buffer>();
  return {
    name: 'bucket',
    objects,
    put: async (key, body) => void objects.set(key, Buffer.from(body)),
    get: async (key) => objects.get(key),
    remove: async (key) => void objects.delete(key),
    async *list(prefix, startAfter = '') {
      yield* [...objects.keys()].filter((key) => key.startsWith(prefix) && key > startAfter).sort();
    },
  };
};

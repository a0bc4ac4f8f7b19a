import pLimit, { type LimitFunction } from 'p-limit';

/** Like `Promise.all`, but throws only once nothing is running any more. */
export const finishAll = async <Work extends readonly unknown[] | []>(work: Work) => {
  await Promise.allSettled(work);
  return Promise.all(work);
};

/**
 * Maps with at most `width` calls running at once. After a failure no further call starts, and the first failure is
 * thrown once the running calls have ended. p-limit's own `map` would throw at once, and carry on with the rest.
 */
export const mapPooled = async <Item, Result>(
  items: readonly Item[],
  width: number,
  transform: (item: Item, index: number) => Promise<Result>,
): Promise<Result[]> => {
  const results: Result[] = [];
  const failures: unknown[] = [];
  await pLimit(width).map(items, async (item, index) => {
    try {
      if (!failures.length) results[index] = await transform(item, index);
    } catch (error) {
      failures.push(error);
    }
  });
  if (failures.length) throw failures[0];
  return results;
};

export type LimitByKey = <Result>(key: string, task: () => Promise<Result>) => Promise<Result>;

/** Runs at most `width` tasks of one key at once. A key is forgotten when its last task ends. */
export const limitByKey = (width: number): LimitByKey => {
  const busy = new Map<string, { limit: LimitFunction; tasks: number }>();
  return (key, task) => {
    const entry = busy.get(key) ?? { limit: pLimit(width), tasks: 0 };
    busy.set(key, entry);
    entry.tasks++;
    return entry.limit(task).finally(() => --entry.tasks || busy.delete(key));
  };
};

export const inChunks = <Item>(items: readonly Item[], size: number): Item[][] =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, index) => items.slice(index * size, (index + 1) * size));

type Write<Item> = (items: readonly Item[]) => Promise<void>;

/** Joins the items that arrive during one write into the next, so that many callers cost few requests. */
export const groupCommit = <Item>(write: Write<Item>): Write<Item> => {
  let gathering: { groups: (readonly Item[])[]; done: Promise<void> } | undefined;
  let previous: Promise<unknown> = Promise.resolve();
  return (items) => {
    if (!gathering) {
      const groups: (readonly Item[])[] = [];
      const done = previous
        // Other callers in this turn of the event loop can still join.
        .then(() => new Promise(setImmediate))
        .then(() => {
          gathering = undefined;
          return write(groups.flat());
        });
      gathering = { groups, done };
      previous = done.catch(() => {});
    }
    gathering.groups.push(items);
    return gathering.done;
  };
};

/** `map`, with at most `width` calls open. After a failure no further call starts, and none is left open. */
export const mapPooled = async <Item, Result>(
  items: readonly Item[],
  width: number,
  transform: (item: Item, index: number) => Promise<Result>,
): Promise<Result[]> => {
  const results: Result[] = [];
  const waiting = items.entries();
  const failures: unknown[] = [];
  const work = async () => {
    for (const [index, item] of waiting) if (!failures.length) results[index] = await transform(item, index);
  };
  await Promise.all(Array.from({ length: width }, () => work().catch((error) => failures.push(error))));
  if (failures.length) throw failures[0];
  return results;
};

export const inChunks = <Item>(items: readonly Item[], size: number): Item[][] =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, index) => items.slice(index * size, (index + 1) * size));

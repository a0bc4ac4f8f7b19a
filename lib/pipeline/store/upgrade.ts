// Charts start empty. Where a release without them has run, subscribers hold more than the charts know.
import type { Batch } from '../../runtime/kafka/stage.ts';
import { type Items, newTag } from './items.ts';

const KEY = { pk: 'deployment', sk: 'start' };

interface Start {
  readonly followsRelease: boolean;
}

/** The first batch to meet the chart table settles this for good, before any batch with charts has succeeded. */
export const readStart = async (items: Items, batch: Pick<Batch, 'hasRunBefore'>): Promise<Start> => {
  const [stored] = await items.get<Start>([KEY]);
  if (stored) return stored.value;
  const value = { followsRelease: await batch.hasRunBefore() };
  return (await items.put({ ...KEY, tag: newTag(), value }, undefined)) ? value : readStart(items, batch);
};

// Charts start empty. If release 0.1.0, which had none, ran here before, subscribers hold resources that the charts
// lack.
import type { Batch } from '../../runtime/kafka/stage.ts';
import { type Items, newTag } from './items.ts';

const KEY = { pk: 'deployment', sk: 'start' };

interface Start {
  readonly followsRelease: boolean;
}

/**
 * Finds out whether release 0.1.0 ran here. The very first batch stores the answer, because after it the stage always
 * looks as if it had run before.
 */
export const readStart = async (items: Items, batch: Pick<Batch, 'hasRunBefore'>): Promise<Start> => {
  const [stored] = await items.get<Start>([KEY]);
  if (stored) return stored.value;
  const value = { followsRelease: await batch.hasRunBefore() };
  return (await items.put({ ...KEY, tag: newTag(), value }, undefined)) ? value : readStart(items, batch);
};

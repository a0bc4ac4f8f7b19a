import { z } from 'zod';
import { operation } from '../operation.ts';
import { firstPage } from './errors.ts';

/** The pairs of record numbers that a message lists together, and that were not joined. */
export const conflicts = operation({
  input: z.object({}),
  async run(_, context) {
    const { page, next } = await firstPage(context.listConflicts(), context);
    return { conflicts: page, isPartial: next !== undefined };
  },
  subject: (_, output) => ({ found: output?.conflicts.length }),
});

import { z } from 'zod';
import { UsageError } from '../../core/errors.ts';
import { operation } from '../operation.ts';

export const giveUp = operation({
  input: z.object({ stage: z.string() }),
  async run({ stage }, { settings: { consumers }, giveUpWaiting }) {
    const own = consumers.filter((consumer) => consumer.stage === stage);
    if (!own[0]) {
      const known = [...new Set(consumers.map((consumer) => consumer.stage))];
      throw new UsageError(`There is no such stage or route: use ${known.join(', ')}`);
    }
    // A stage keeps the progress of all its topics under the group of the first.
    for (const { topic } of own) await giveUpWaiting(own[0].groupId, topic);
    return { stage };
  },
  subject: (_, output) => output,
});

import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { ApiClient } from '../../../api/client/client.ts';
import { describeErrors, errorWithId, filterErrors, groupErrors, listErrors } from '../../../api/client/errors.ts';
import { type Plan, planReplay } from '../../../api/client/resend.ts';
import { UsageError } from '../../../core/errors.ts';
import { showRecord } from '../documents/record.ts';
import { showText } from '../documents/text.ts';
import { action } from './action.ts';
import { showIdentity } from './messages.ts';

const MAX_LISTED = 50;

const causeSchema = z.object({ stage: z.string(), cause: z.string() });
const idSchema = z.object({ id: z.string() });

export const errorActions = (client: ApiClient) => {
  const listOpen = async () => (await listErrors(client)).filter(({ isReplayed }) => !isReplayed);
  /** A replay sends only what was last counted, and only once. */
  let counted: { readonly id: string; readonly plan: Plan } | undefined;

  return {
    causes: action(z.object({}), async () =>
      (await groupErrors(client, await listOpen())).map(({ newest, ...group }) => ({
        ...group,
        message: newest.message,
      })),
    ),

    errors: action(causeSchema, async (filter) => {
      const all = filterErrors(await listOpen(), filter);
      const described = await describeErrors(client, all.slice(-MAX_LISTED).reverse());
      const errors = described.map(({ id, failedAt, message, about }) => ({
        id,
        failedAt,
        message,
        ...showIdentity(about),
      }));
      return { errors, omitted: all.length - errors.length };
    }),

    error: action(idSchema, async ({ id }) => {
      const summary = errorWithId(await listErrors(client), id);
      const { record, message, position, origin, detail } = await client.call('read/error', summary);
      return {
        ...summary,
        ...showIdentity(record.message ?? { key: record.key }),
        message,
        position,
        origin,
        record: showRecord(record, position),
        detail: detail && showText(detail).text,
      };
    }),

    countReplay: action(z.union([causeSchema, idSchema]), async (choice) => {
      const plan = await planReplay(client, 'id' in choice ? { ids: [choice.id] } : choice);
      counted = { id: randomUUID(), plan };
      return { id: counted.id, chosen: plan.chosen, later: plan.later, expired: plan.expired };
    }),

    replay: action(idSchema, async ({ id }) => {
      if (counted?.id !== id) throw new UsageError('Nothing was sent, since this count is out of date. Count again');
      const { plan } = counted;
      counted = undefined;
      return plan.run();
    }),
  };
};

import { z } from 'zod';
import { sendTestNotification } from '../../pipeline/deliver/test-notification.ts';
import type { SubscriptionView } from '../../pipeline/subscriptions/registry.ts';
import { HttpError } from '../http.ts';
import { operation } from '../operation.ts';

const PAGE_BYTES = 3_000_000;

const input = z.object({ id: z.string().max(255) });
const subject = ({ id }: z.infer<typeof input>) => id;

export const orNotFound = <Found>(found: Found | undefined, id: string): Found => {
  if (found === undefined) throw new HttpError(404, `There is no subscription ${id}`);
  return found;
};

/** Returns as many of the first items as fit in one response. */
export const firstThatFit = <Item>(items: readonly Item[]): Item[] => {
  let room = PAGE_BYTES;
  return items.filter((item) => {
    if (room > 0) room -= Buffer.byteLength(JSON.stringify(item));
    return room > 0;
  });
};

/** Lists the subscriptions with their health, ordered by id. */
export const subscriptions = operation({
  input: z.object({ after: z.string().default('') }),
  async run({ after }, { registry }) {
    const left = (await registry.list()).filter(({ resource }) => `${resource.id}` > after);
    const page = firstThatFit(left);
    return { subscriptions: page, next: page.length < left.length ? page.at(-1)?.resource.id : undefined };
  },
});

export const test = operation({
  input,
  run: async ({ id }, { registry, channelSender }) =>
    sendTestNotification(channelSender, orNotFound(await registry.open(id), id)),
  subject,
});

/**
 * Leaves out the Subscription itself. Its criteria can name a patient, and a caller who may change it may lack the
 * right to read.
 */
const healthOf = (view: SubscriptionView | undefined, id: string) => {
  const { resource: _, ...health } = orNotFound(view, id);
  return { id, ...health };
};

export const pause = operation({
  input,
  run: async ({ id }, { registry }) => healthOf(await registry.pause(id), id),
  subject,
});

/** Unlike FHIR's delete, this refuses an unknown id, which is usually a typing mistake. */
export const remove = operation({
  input,
  run: async ({ id }, { registry }) => orNotFound((await registry.remove(id)) ? { id } : undefined, id),
  subject,
});

export const resume = operation({
  input,
  run: async ({ id }, { registry }) => healthOf(await registry.resume(id), id),
  subject,
});

import type { SubscriptionView } from '../../pipeline/subscriptions/registry.ts';
import type { ApiClient } from './client.ts';

/** Every subscription with its health, in the order of their ids. */
export const listSubscriptions = async (client: ApiClient): Promise<SubscriptionView[]> => {
  const all: SubscriptionView[] = [];
  let after: string | undefined;
  do {
    const { subscriptions, next } = await client.call('read/subscriptions', { after });
    all.push(...subscriptions);
    after = next;
  } while (after);
  return all;
};

import { z } from 'zod';
import type { ApiClient } from '../../../api/client/client.ts';
import { listSubscriptions } from '../../../api/client/status.ts';
import type { SubscriptionView } from '../../../pipeline/subscriptions/registry.ts';
import { action } from './action.ts';

const MAX_LISTED = 100;

const idSchema = z.object({ id: z.string() });

const show = ({ resource: { id, status, reason, criteria, channel }, ...health }: SubscriptionView) => ({
  ...health,
  id: `${id}`,
  status,
  reason,
  criteria,
  endpoint: channel.endpoint,
});

const needsCare = ({ error, parked, isPaused }: ReturnType<typeof show>) =>
  Number(Boolean(error || parked || isPaused));

export const subscriptionActions = (client: ApiClient) => ({
  subscriptions: action(z.object({ filter: z.string().trim().toLowerCase() }), async ({ filter }) => {
    const all = (await listSubscriptions(client))
      .map(show)
      .filter(({ id, criteria, endpoint }) => `${id} ${criteria} ${endpoint}`.toLowerCase().includes(filter));
    // Subscriptions that need attention are always listed. Rows stay in order of id, so that none moves under the
    // pointer.
    const kept = new Set(all.toSorted((a, b) => needsCare(b) - needsCare(a)).slice(0, MAX_LISTED));
    return { subscriptions: all.filter((each) => kept.has(each)), omitted: all.length - kept.size };
  }),
  pause: action(idSchema, (input) => client.call('change/pause', input)),
  resume: action(idSchema, (input) => client.call('change/resume', input)),
  test: action(idSchema, (input) => client.call('change/test', input)),
});

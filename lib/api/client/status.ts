import type { SubscriptionView } from '../../pipeline/subscriptions/registry.ts';
import type { ApiClient, Output } from './client.ts';
import { listErrors } from './errors.ts';

/** Reads the status. If the API could count only part of the error archive, this pages through the rest. */
export const readStatus = async (client: ApiClient): Promise<Output<'read/status'>> => {
  const status = await client.call('read/status', {});
  if (!status.areErrorsPartial) return status;
  const open = (await listErrors(client)).filter(({ isReplayed }) => !isReplayed);
  const byStage = Map.groupBy(open, ({ stage }) => stage);
  const stages = status.stages.map((each) => ({ ...each, openErrors: byStage.get(each.stage)?.length ?? 0 }));
  return { ...status, stages, openErrors: open.length, areErrorsPartial: false };
};

/** Lists every subscription with its health, ordered by id. */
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

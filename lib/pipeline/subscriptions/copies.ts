// A function's copies of the stored subscriptions. Each batch makes one small read, and loads only what has changed.

import { finishAll } from '../../core/concurrency.ts';
import { PermanentError } from '../../core/errors.ts';
import { count, logger } from '../../core/telemetry.ts';
import type { Table } from '../../runtime/aws/table.ts';
import { queryAll } from '../../runtime/aws/table.ts';
import { type CriteriaOptions, parseCriteria, SubscriptionIndex } from '../../search/index.ts';
import {
  MAX_COPY_AGE_MS,
  openItem,
  partitionKeyOf,
  readRevisions,
  SHARDS,
  type StoredSubscription,
  type SubscriptionItem,
  shardOf,
} from './items.ts';
import { type Rule, whyStopped } from './subscription.ts';

/**
 * Caches what `build` makes of each shard. Call the returned function once a batch. It gives a reader of shards, whose
 * copies are at least as new as that call.
 */
const shardCopies = <Copy>(
  table: Table,
  attributes: readonly (keyof SubscriptionItem)[],
  build: (items: SubscriptionItem[], shard: string) => Copy,
) => {
  const copies = new Map<string, { revision: number; loadedAt: number; copy: Promise<Copy> }>();
  return async (signal?: AbortSignal) => {
    const revisions = await readRevisions(table, signal);
    return (shard: string): Promise<Copy> => {
      const [known, revision = 0] = [copies.get(shard), revisions[shard]];
      if (known && known.revision >= revision && Date.now() - known.loadedAt < MAX_COPY_AGE_MS) return known.copy;
      // Wait for any load that is still running, so that an older answer never replaces a newer one.
      const copy = Promise.allSettled([known?.copy])
        .then(() => queryAll<SubscriptionItem>(table, { pk: partitionKeyOf(shard), attributes, signal }))
        .then((items) => build(items, shard));
      copies.set(shard, { revision, loadedAt: Date.now(), copy });
      copy.catch(() => copies.get(shard)?.copy === copy && copies.delete(shard));
      return copy;
    };
  };
};

/** Gives the index of all subscriptions, brought up to date. */
export const indexOfSubscriptions = (table: Table, options: CriteriaOptions) => {
  const index = new SubscriptionIndex<Rule>();
  const indexed = new Map<string, Map<string, string>>();
  const unreadable = new Set<string>();
  const open = shardCopies(table, ['sk', 'matching'], (items, shard) => {
    const [before, now] = [indexed.get(shard), new Map(items.map(({ sk, matching }) => [sk, matching]))];
    for (const [id, matching] of before ?? []) {
      if (now.get(id) === matching) continue;
      index.remove(id);
      unreadable.delete(id);
    }
    for (const [id, matching] of now)
      try {
        if (before?.get(id) === matching) continue;
        const rule: Rule = JSON.parse(matching);
        if (!rule.isOff) index.add(id, parseCriteria(rule.criteria, options), rule);
      } catch (error) {
        unreadable.add(id);
        // The error's message is not logged, because it quotes the criteria, which may name a patient.
        logger.error('A stored subscription cannot be read, and matches nothing', { id, cause: (error as Error).name });
      }
    indexed.set(shard, now);
  });
  return async (signal?: AbortSignal): Promise<SubscriptionIndex<Rule>> => {
    await finishAll(SHARDS.map(await open(signal)));
    if (unreadable.size) count('UnreadableSubscriptions', unreadable.size);
    return index;
  };
};

/** Gives the subscription, or the reason why its notifications go to the error topic. */
export type LookUp = (id: string) => Promise<StoredSubscription | PermanentError>;

const stopped = (id: string, reason: string) =>
  new PermanentError('SUBSCRIPTION_STOPPED', `Not delivered to ${id}: ${reason}`);

/** Gives an error if the subscription is younger than `time`, as a match from then was for its id's last owner. */
export const asOf = (time: number, found: StoredSubscription | PermanentError): StoredSubscription | PermanentError =>
  found instanceof PermanentError || time >= found.createdAt
    ? found
    : stopped(found.id, 'it was matched for a deleted subscription of that id');

/** Gives a way to find subscriptions with their secrets, brought up to date. An unchanged one stays the same object. */
export const subscriptionFinder = (table: Table) => {
  const opened = new WeakMap<SubscriptionItem, StoredSubscription>();
  const known = new Map<string, Map<string, SubscriptionItem>>();
  const open = shardCopies(
    table,
    ['sk', 'version', 'createdAt', 'updatedAt', 'isPaused', 'shown', 'secrets'],
    (items, shard) => {
      const kept = items.map((item) => {
        const before = known.get(shard)?.get(item.sk);
        return [
          item.sk,
          before?.updatedAt === item.updatedAt && before.version === item.version ? before : item,
        ] as const;
      });
      return known.set(shard, new Map(kept)).get(shard);
    },
  );
  return async (signal?: AbortSignal): Promise<LookUp> => {
    const shard = await open(signal);
    return async (id) => {
      const item = (await shard(shardOf(id)))?.get(id);
      if (!item) return stopped(id, 'the subscription was deleted');
      try {
        const subscription = opened.get(item) ?? openItem(item);
        opened.set(item, subscription);
        const reason = whyStopped(subscription);
        return reason ? stopped(id, reason) : subscription;
      } catch {
        return stopped(id, 'the stored subscription cannot be read');
      }
    };
  };
};

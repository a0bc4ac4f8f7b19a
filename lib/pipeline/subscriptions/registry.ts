import { DeleteCommand, PutCommand } from '@aws-sdk/lib-dynamodb';
import type { Subscription as SubscriptionResource } from 'fhir/r4.d.ts';
import { PermanentError } from '../../core/errors.ts';
import { isObject, type JsonObject } from '../../fhir/json.ts';
import { isId } from '../../fhir/resource.ts';
import { isConditionFailure, queryAll, type Table, writeAll } from '../../runtime/aws/table.ts';
import type { Policy } from './channel.ts';
import { type Health, readHealth } from './health.ts';
import {
  countChange,
  openItem,
  partitionKeyOf,
  readItem,
  SHARDS,
  type StoredSubscription,
  type SubscriptionItem,
  shardOf,
  subscriptionKeyOf,
} from './items.ts';
import { readRule } from './read.ts';
import { hideSecrets, recipientsOf, restoreSecrets } from './secrets.ts';
import { SubscriptionError, whyStopped } from './subscription.ts';
import { criteriaProblems, validateSubscription } from './validate.ts';

export interface SubscriptionView extends Health {
  /** With its secrets hidden, and its true `status`, `error` and `meta`. */
  readonly resource: SubscriptionResource;
  readonly isPaused: boolean;
}

const viewOf = (item: SubscriptionItem, policy: Policy, health: Health = { parked: 0 }): SubscriptionView => {
  const shown = JSON.parse(item.shown) as SubscriptionResource;
  const meta = { ...shown.meta, versionId: `${item.version}`, lastUpdated: new Date(item.updatedAt).toISOString() };
  const isStopped = whyStopped(JSON.parse(item.matching));
  // Criteria that were accepted can be refused now, if the configuration has lost a search parameter.
  const [refusal] = isStopped ? [] : criteriaProblems(shown.criteria, policy);
  const error = refusal ? `It matches nothing under this configuration. ${refusal}` : health.error;
  const running = error ? 'error' : 'active';
  const status = isStopped ? 'off' : running;
  return { ...health, error, resource: { ...shown, meta, status, error }, isPaused: item.isPaused };
};

const changedMeanwhile = (id: string) =>
  new PermanentError('SUBSCRIPTION_CONFLICT', `Subscription ${id} has changed meanwhile: read it again`);

export type Registry = ReturnType<typeof createRegistry>;

/** The stored subscriptions. Methods that take an id give `undefined` where there is no such subscription. */
export const createRegistry = (table: Table, policy: Policy) => {
  const find = async (id: unknown) => (isId(id) ? readItem(table, id) : undefined);
  const view = async (item: SubscriptionItem) => viewOf(item, policy, (await readHealth(table)).get(item.sk));

  const itemOf = async (given: unknown, previous?: SubscriptionItem): Promise<SubscriptionItem> => {
    if (!isObject(given)) throw new SubscriptionError(undefined, ['it must be a JSON object']);
    const keepsSecrets = previous && recipientsOf(JSON.parse(previous.shown)) === recipientsOf(given);
    const resource = keepsSecrets ? restoreSecrets(given, previous.secrets) : given;
    const { id } = await validateSubscription(resource, policy);
    const { shown, secrets } = hideSecrets(resource);
    return {
      ...subscriptionKeyOf(id),
      format: 1,
      version: (previous?.version ?? 0) + 1,
      createdAt: previous?.createdAt ?? Date.now(),
      updatedAt: Date.now(),
      isPaused: previous?.isPaused ?? false,
      matching: JSON.stringify(readRule(resource)),
      shown: JSON.stringify(shown),
      secrets,
    };
  };

  const write = async (item: SubscriptionItem): Promise<SubscriptionView> => {
    const condition =
      item.version === 1
        ? { ConditionExpression: 'attribute_not_exists(pk)' }
        : { ConditionExpression: 'version = :before', ExpressionAttributeValues: { ':before': item.version - 1 } };
    await table.client.send(new PutCommand({ TableName: table.name, Item: item, ...condition })).catch((error) => {
      throw isConditionFailure(error) ? changedMeanwhile(item.sk) : error;
    });
    await countChange(table, shardOf(item.sk));
    return view(item);
  };

  const setPaused = (isPaused: boolean) => async (id: string) => {
    const item = await find(id);
    return item && write({ ...item, isPaused, version: item.version + 1, updatedAt: Date.now() });
  };

  return {
    async get(id: string): Promise<SubscriptionView | undefined> {
      const item = await find(id);
      return item && view(item);
    },

    /** In the order of their ids. */
    async list(): Promise<SubscriptionView[]> {
      const attributes = ['sk', 'version', 'updatedAt', 'isPaused', 'matching', 'shown'];
      const [health, ...shards] = await Promise.all([
        readHealth(table),
        ...SHARDS.map((shard) => queryAll<SubscriptionItem>(table, { pk: partitionKeyOf(shard), attributes })),
      ]);
      const items = shards.flat().sort((one, other) => (one.sk < other.sk ? -1 : 1));
      return items.map((item) => viewOf(item, policy, health.get(item.sk)));
    },

    /** Creates or replaces. Throws a `SubscriptionError`, or SUBSCRIPTION_CONFLICT where `ifVersion` is not current. */
    async put(resource: unknown, ifVersion?: string): Promise<SubscriptionView> {
      const previous = await find((resource as JsonObject | undefined)?.id);
      const item = await itemOf(resource, previous);
      if (ifVersion !== undefined && ifVersion !== `${previous?.version}`) throw changedMeanwhile(item.sk);
      return write(item);
    },

    /** Fills an empty table in few calls. If one subscription is refused, none is stored. */
    async seed(resources: readonly unknown[]): Promise<void> {
      const items = await Promise.all(resources.map((resource) => itemOf(resource)));
      await writeAll(table, { put: items });
      for (const shard of new Set(items.map(({ sk }) => shardOf(sk)))) await countChange(table, shard);
    },

    /** Says whether it existed. */
    async remove(id: string): Promise<boolean> {
      if (!isId(id)) return false;
      const command = new DeleteCommand({ TableName: table.name, Key: subscriptionKeyOf(id), ReturnValues: 'ALL_OLD' });
      const { Attributes } = await table.client.send(command);
      await countChange(table, shardOf(id));
      return Attributes?.sk !== undefined;
    },

    /** A paused subscription still matches, and its notifications are parked. */
    pause: setPaused(true),
    /** Also ends any back-off, so it serves as "retry now". */
    resume: setPaused(false),

    /** Gives the subscription with its secrets. Use it for sending, and never show it. */
    async open(id: string): Promise<StoredSubscription | undefined> {
      const item = await find(id);
      return item && openItem(item);
    },
  };
};

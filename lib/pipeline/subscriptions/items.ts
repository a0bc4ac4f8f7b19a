// Subscriptions are spread over shards, which load side by side. One more item counts each shard's changes, so that
// a single small read tells a function which of its copies are out of date.
import { crc32 } from 'node:zlib';
import { GetCommand, UpdateCommand } from '@aws-sdk/lib-dynamodb';
import type { Table } from '../../runtime/aws/table.ts';
import { readSubscription } from './read.ts';
import { restoreSecrets, type Secrets } from './secrets.ts';
import type { Subscription } from './subscription.ts';

export const SHARDS = [...'0123456789abcdef'];

/**
 * A writer may crash after changing a subscription and before counting the change. So no copy is kept longer than this.
 */
export const MAX_COPY_AGE_MS = 5 * 60_000;

const REVISIONS_KEY = { pk: 'subscription', sk: 'revisions' };

export interface SubscriptionItem {
  readonly pk: string;
  /** The subscription's id. */
  readonly sk: string;
  readonly format: 1;
  readonly version: number;
  /** This tells the subscription from a deleted one that had the same id. */
  readonly createdAt: number;
  readonly updatedAt: number;
  readonly isPaused: boolean;
  /** A `Rule` as JSON, which is all that the matcher loads. */
  readonly matching: string;
  /** The resource as JSON, with its secrets hidden. */
  readonly shown: string;
  readonly secrets: Secrets;
}

/** A subscription as delivery needs it, secrets included. */
export type StoredSubscription = Subscription &
  Pick<SubscriptionItem, 'version' | 'createdAt' | 'updatedAt' | 'isPaused'>;

export type Revisions = Readonly<Record<string, number | undefined>>;

export const shardOf = (id: string): string => (crc32(id) % SHARDS.length).toString(16);
export const partitionKeyOf = (shard: string): string => `subscription#${shard}`;
export const subscriptionKeyOf = (id: string) => ({ pk: partitionKeyOf(shardOf(id)), sk: id });

const get = async ({ client, name }: Table, Key: Record<string, string>, abortSignal?: AbortSignal) =>
  (await client.send(new GetCommand({ TableName: name, Key, ConsistentRead: true }), { abortSignal })).Item;

export const readItem = (table: Table, id: string, signal?: AbortSignal) =>
  get(table, subscriptionKeyOf(id), signal) as Promise<SubscriptionItem | undefined>;

export const openItem = ({
  shown,
  secrets,
  version,
  createdAt,
  updatedAt,
  isPaused,
}: SubscriptionItem): StoredSubscription => ({
  ...readSubscription(restoreSecrets(JSON.parse(shown), secrets)),
  version,
  createdAt,
  updatedAt,
  isPaused,
});

export const readRevisions = async (table: Table, signal?: AbortSignal): Promise<Revisions> =>
  (await get(table, REVISIONS_KEY, signal)) ?? {};

export const countChange = async ({ client, name }: Table, shard: string): Promise<void> => {
  await client.send(
    new UpdateCommand({
      TableName: name,
      Key: REVISIONS_KEY,
      UpdateExpression: 'ADD #shard :one',
      ExpressionAttributeNames: { '#shard': shard },
      ExpressionAttributeValues: { ':one': 1 },
    }),
  );
};

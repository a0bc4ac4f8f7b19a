// The chart table, as the four operations that the store needs. Reads are strongly consistent.

import { BatchGetCommand, DeleteCommand, PutCommand } from '@aws-sdk/lib-dynamodb';
import { inChunks, mapPooled } from '../../core/concurrency.ts';
import { describeSafely, OutageError } from '../../core/errors.ts';
import { pausing, retryUntil } from '../../core/retry.ts';
import { readSettings, type Settings } from '../../core/settings.ts';
import type { Bucket } from '../../runtime/aws/bucket.ts';
import { isConditionFailure, openTable, queryPages, type Table } from '../../runtime/aws/table.ts';
import { sharedBucket } from '../../runtime/kafka/resources.ts';

export interface ItemKey {
  readonly pk: string;
  readonly sk: string;
}

export interface Item extends ItemKey {
  readonly format: number;
  /** A random value that changes with each write. Conditional writes compare it. */
  readonly tag: string;
  readonly body?: Uint8Array | undefined;
  /** The object in the bucket that holds a body which is too large for the table. */
  readonly object?: string | undefined;
}

export interface ChartTable {
  /** Returns the items that exist, in any order. */
  get(keys: readonly ItemKey[], signal?: AbortSignal): Promise<Item[]>;
  /** The items of a partition whose `sk` begins with `prefix`, a page at a time. */
  list(pk: string, prefix: string, signal?: AbortSignal): AsyncIterable<Item[]>;
  /** Writes if there is no stored item, or if its tag is `before` or `item.tag`. Otherwise it returns undefined. */
  put(
    item: Item,
    before: string | undefined,
    signal?: AbortSignal,
  ): Promise<{ replaced: Item | undefined } | undefined>;
  remove(key: ItemKey, signal?: AbortSignal): Promise<Item | undefined>;
}

const KEYS_A_CALL = 100;
const CALLS_AT_ONCE = 8;
const ITEMS_A_PAGE = 100;

const asOutage = (error: unknown): never => {
  throw new OutageError(
    'CHART_TABLE_UNAVAILABLE',
    `The chart table cannot be read or written (${describeSafely(error)})`,
  );
};

export const openChartTable = (table: Table): ChartTable => {
  const { client, name: TableName } = table;

  const getAll = async (keys: readonly object[], abortSignal: AbortSignal | undefined): Promise<Item[]> => {
    const items: Item[] = [];
    let Keys = [...keys];
    const getSome = async () => {
      const command = new BatchGetCommand({ RequestItems: { [TableName]: { Keys, ConsistentRead: true } } });
      const { Responses, UnprocessedKeys } = await client.send(command, { abortSignal });
      items.push(...((Responses?.[TableName] ?? []) as Item[]));
      Keys = UnprocessedKeys?.[TableName]?.Keys ?? [];
      return !Keys.length;
    };
    // DynamoDB reads at least one key or throws, so every call makes progress.
    await retryUntil(getSome, { ...pausing(25), randomize: true });
    return items;
  };

  return {
    get: (keys, signal) =>
      mapPooled(inChunks(keys, KEYS_A_CALL), CALLS_AT_ONCE, (some) => getAll(some, signal)).then(
        (all) => all.flat(),
        asOutage,
      ),

    async *list(pk, prefix, signal) {
      try {
        yield* queryPages<Item>(table, { pk, prefix, pageSize: ITEMS_A_PAGE, signal });
      } catch (error) {
        asOutage(error);
      }
    },

    put(item, before, abortSignal) {
      const command = new PutCommand({
        TableName,
        Item: item,
        // The item's own tag is accepted too, because the SDK repeats a write whose response was lost.
        ConditionExpression: 'attribute_not_exists(pk) OR tag IN (:before, :tag)',
        ExpressionAttributeValues: { ':before': before ?? item.tag, ':tag': item.tag },
        ReturnValues: 'ALL_OLD',
      });
      return client.send(command, { abortSignal }).then(
        ({ Attributes }) => ({ replaced: Attributes as Item | undefined }),
        (error) => (isConditionFailure(error) ? undefined : asOutage(error)),
      );
    },

    remove: ({ pk, sk }, abortSignal) =>
      client
        .send(new DeleteCommand({ TableName, Key: { pk, sk }, ReturnValues: 'ALL_OLD' }), { abortSignal })
        .then(({ Attributes }) => Attributes as Item | undefined, asOutage),
  };
};

export interface ChartStorage {
  readonly table: ChartTable;
  readonly bucket: Bucket;
  readonly mentions?: Settings['mentions'];
}

/** Opens the table and the bucket that this function's settings name. */
export const openChartStorage = (): ChartStorage => {
  const { chartTable, mentions } = readSettings(['chartTable', 'mentions']);
  return { table: openChartTable(openTable(chartTable)), bucket: sharedBucket(), mentions };
};

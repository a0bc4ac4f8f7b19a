import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import {
  BatchWriteCommand,
  type BatchWriteCommandInput,
  DynamoDBDocumentClient,
  paginateQuery,
} from '@aws-sdk/lib-dynamodb';
import { inChunks, mapPooled } from '../../core/concurrency.ts';
import { OutageError } from '../../core/errors.ts';
import { retryUntil } from '../../core/retry.ts';
import { clientOptions } from './client-options.ts';

/** A table's keys are the strings `pk` and `sk`. In all but the chart table, an item expires at `expiresAt` (epoch seconds). */
export interface Table {
  readonly name: string;
  readonly client: DynamoDBDocumentClient;
}

export const openTable = (name: string, options: { readonly endpoint?: string } = {}): Table => ({
  name,
  client: DynamoDBDocumentClient.from(new DynamoDBClient({ ...clientOptions, ...options }), {
    marshallOptions: { removeUndefinedValues: true },
  }),
});

export const isConditionFailure = (error: unknown): boolean =>
  (error as Error).name === 'ConditionalCheckFailedException';

const WRITES_A_CALL = 25;
const CALLS_AT_ONCE = 8;
const RETRIES = 7;

export interface Query {
  readonly pk: string;
  /** What `sk` begins with. */
  readonly prefix?: string;
  readonly attributes?: readonly string[];
  readonly pageSize?: number;
  readonly signal?: AbortSignal | undefined;
}

/** Reads strongly, in the order of `sk`. */
export async function* queryPages<Item>({ client, name }: Table, query: Query): AsyncGenerator<Item[]> {
  const { pk, prefix, attributes, pageSize, signal } = query;
  const input = {
    TableName: name,
    ConsistentRead: true,
    KeyConditionExpression: prefix ? 'pk = :pk AND begins_with(sk, :prefix)' : 'pk = :pk',
    ExpressionAttributeValues: { ':pk': pk, ...(prefix && { ':prefix': prefix }) },
    ProjectionExpression: attributes?.map((attribute) => `#${attribute}`).join(),
    ExpressionAttributeNames: attributes && Object.fromEntries(attributes.map((each) => [`#${each}`, each])),
  };
  for await (const { Items = [] } of paginateQuery({ client, pageSize }, input, { abortSignal: signal }))
    yield Items as Item[];
}

export const queryAll = async <Item>(table: Table, query: Query): Promise<Item[]> =>
  (await Array.fromAsync(queryPages<Item>(table, query))).flat();

interface Key {
  readonly pk: string;
  readonly sk: string;
}

/** Writes in no order, and not atomically. No call is left open when it throws. */
export const writeAll = async (
  { client, name }: Table,
  { put = [], remove = [], signal }: { put?: readonly Key[]; remove?: readonly Key[]; signal?: AbortSignal },
): Promise<void> => {
  const waiting: NonNullable<BatchWriteCommandInput['RequestItems']>[string] = [
    ...put.map((Item) => ({ PutRequest: { Item } })),
    ...remove.map(({ pk, sk }) => ({ DeleteRequest: { Key: { pk, sk } } })),
  ];
  const write = async (requests: typeof waiting): Promise<void> => {
    let left = requests;
    const writeSome = async () => {
      const command = new BatchWriteCommand({ RequestItems: { [name]: left } });
      left = (await client.send(command, { abortSignal: signal })).UnprocessedItems?.[name] ?? [];
      return !left.length;
    };
    if (!(await retryUntil(writeSome, { retries: RETRIES, minTimeout: 25, randomize: true, signal })))
      throw new OutageError('TABLE_THROTTLED', `The table ${name} is throttling writes`);
  };
  await mapPooled(inChunks(waiting, WRITES_A_CALL), CALLS_AT_ONCE, write);
};

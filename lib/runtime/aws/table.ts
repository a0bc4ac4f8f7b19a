import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { DynamoDBDocumentClient } from '@aws-sdk/lib-dynamodb';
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

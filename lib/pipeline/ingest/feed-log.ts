import { paginateQuery, UpdateCommand } from '@aws-sdk/lib-dynamodb';
import { finishAll } from '../../core/concurrency.ts';
import { isConditionFailure, type Table } from '../../runtime/aws/table.ts';

const PARTITION_KEY = 'feed';
const PRECISION_MS = 10_000;
const KEPT_SECONDS = 90 * 86_400;
const MAX_NAME_LENGTH = 200;

export interface Feed {
  readonly feed: string;
  /** When its last message arrived, to within ten seconds. */
  readonly lastMessageAt: number;
  /** How many of its messages were set aside, wholly or in part, because newer ones had come first. */
  readonly late: number;
}

const itemKeyOf = (feed: string) => ({ pk: PARTITION_KEY, sk: `#${feed.slice(0, MAX_NAME_LENGTH)}` });

/** Stores the time of each feed's last message, since recent records say nothing of a feed that has gone silent. */
export const createFeedLog = ({ client, name }: Table) => {
  const written = new Map<string, number>();

  const write = async (feed: string, time: number): Promise<void> => {
    const update = new UpdateCommand({
      TableName: name,
      Key: itemKeyOf(feed),
      UpdateExpression: 'SET formatVersion = :version, lastMessageAt = :time, expiresAt = :expiry',
      ConditionExpression: 'attribute_not_exists(lastMessageAt) OR lastMessageAt < :time',
      ExpressionAttributeValues: { ':version': 1, ':time': time, ':expiry': Math.floor(time / 1000) + KEPT_SECONDS },
    });
    await client.send(update).catch((error) => {
      if (!isConditionFailure(error)) throw error;
    });
    written.set(feed, time);
  };

  return {
    /** Takes a batch's newest record time for each feed. Most calls write nothing. */
    async note(times: ReadonlyMap<string, number>): Promise<void> {
      const due = [...times].filter(([feed, time]) => time - (written.get(feed) ?? 0) >= PRECISION_MS);
      await Promise.all(due.map(([feed, time]) => write(feed, time)));
    },

    async countLate(counts: ReadonlyMap<string, number>): Promise<void> {
      const add = ([feed, count]: [string, number]) =>
        new UpdateCommand({
          TableName: name,
          Key: itemKeyOf(feed),
          UpdateExpression: 'ADD late :count',
          ExpressionAttributeValues: { ':count': count },
        });
      await finishAll([...counts].map((each) => client.send(add(each))));
    },

    async list(): Promise<Feed[]> {
      const query = {
        TableName: name,
        KeyConditionExpression: 'pk = :pk',
        ExpressionAttributeValues: { ':pk': PARTITION_KEY },
      };
      const pages = await Array.fromAsync(paginateQuery({ client }, query));
      return pages
        .flatMap(({ Items = [] }) => Items)
        .filter(({ lastMessageAt }) => lastMessageAt)
        .map(({ sk, lastMessageAt, late = 0 }) => ({ feed: sk.slice(1), lastMessageAt, late }));
    },
  };
};

import { QueryCommand } from '@aws-sdk/lib-dynamodb';
import { finishAll } from '../../core/concurrency.ts';
import { formatReference } from '../../fhir/resource.ts';
import type { Bucket } from '../../runtime/aws/bucket.ts';
import type { Table } from '../../runtime/aws/table.ts';
import { writeAll } from '../../runtime/aws/table.ts';
import { indexHeaders } from '../../runtime/kafka/event.ts';
import { type Envelope, fromEnvelope, toEnvelope } from '../../runtime/kafka/record.ts';
import type { StageRecord } from '../../runtime/kafka/stage.ts';
import { NEVER, type QueueItem, type TopicPartition } from '../subscriptions/queue-items.ts';
import type { AttemptHistory } from './attempt-history.ts';
import type { Notification } from './notification.ts';

/** A larger record goes to S3. */
const MAX_INLINE_BYTES = 50_000;
export const PAGE_SIZE = 200;
const NEWLINE = 10;

export interface ParkedItem extends AttemptHistory {
  readonly pk: string;
  /** Its number in the queue, padded. */
  readonly sk: string;
  readonly format: 1 | 2;
  /** Its offset on the delivery topic. */
  readonly offset: number;
  readonly lane: string;
  /** `Type/id`. */
  readonly resource: string;
  readonly parkedAt: number;
  /** A line of JSON with the record's timestamp, key and headers, then its value. Unset where that is in S3. */
  readonly bytes?: Uint8Array | undefined;
}

const pack = ({ timestamp, key, headers, value }: StageRecord): Buffer => {
  const line = JSON.stringify({ timestamp, ...toEnvelope(key, Object.entries(headers)) });
  return Buffer.concat([Buffer.from(`${line}\n`), value]);
};

const unpack = (bytes: Buffer): Omit<StageRecord, 'topic' | 'partition' | 'offset'> => {
  const end = bytes.indexOf(NEWLINE);
  const line: Envelope & { timestamp: number } = JSON.parse(bytes.toString('utf8', 0, end));
  const { key, headers } = fromEnvelope(line);
  return { timestamp: line.timestamp, key, value: bytes.subarray(end + 1), ...indexHeaders(headers) };
};

const objectKeyOf = ({ pk, sk }: Pick<ParkedItem, 'pk' | 'sk'>): string => `${pk.replace(/[#:]/g, '/')}/${sk}`;

const pad = (number: number): string => String(number).padStart(16, '0');

/** Format 1 counted rejections without noting whether the subscriber took others, so their count starts again. */
const open = (item: ParkedItem): ParkedItem =>
  item.format === 1 ? { ...item, format: 2, offset: Number(item.sk), rejections: 0 } : item;

export type Parking = ReturnType<typeof openParking>;

/** The parked notifications of one partition. Only `deliver` adds to them, and only `deliver-slow` takes from them. */
export const openParking = (
  table: Table,
  bucket: Bucket,
  { topic, partition }: TopicPartition,
  signal: AbortSignal,
) => {
  const partitionKeyOf = (subscriptionId: string) => `parked#${topic}:${partition}#${subscriptionId}`;
  return {
    /** Builds the item, and puts a large record in S3. The item must still be `put`, and taken into its queue. */
    async itemOf(
      { record, event, subscriptionId, lane }: Notification,
      number: number,
      history: AttemptHistory,
    ): Promise<ParkedItem> {
      const key = { pk: partitionKeyOf(subscriptionId), sk: pad(number) };
      const item = {
        ...key,
        format: 2,
        offset: record.offset,
        lane,
        resource: formatReference(event),
        parkedAt: Date.now(),
        ...history,
      } as const;
      const bytes = pack(record);
      if (bytes.length <= MAX_INLINE_BYTES) return { ...item, bytes };
      await bucket.put(objectKeyOf(key), bytes, signal);
      return item;
    },

    /** The item's record, or nothing if its object in S3 is gone. */
    async recordOf(item: ParkedItem): Promise<StageRecord | undefined> {
      const bytes = item.bytes ? Buffer.from(item.bytes) : await bucket.get(objectKeyOf(item), signal);
      return bytes && { topic, partition, offset: item.offset, ...unpack(bytes) };
    },

    /** Reads one page of the items numbered above `after` and up to `through`. The next page starts after `end`. */
    async page(subscriptionId: string, after: number, through: number): Promise<{ items: ParkedItem[]; end: number }> {
      const query = new QueryCommand({
        TableName: table.name,
        ConsistentRead: true,
        KeyConditionExpression: 'pk = :pk AND sk BETWEEN :from AND :to',
        ExpressionAttributeValues: {
          ':pk': partitionKeyOf(subscriptionId),
          ':from': pad(after + 1),
          ':to': pad(through),
        },
        Limit: PAGE_SIZE,
      });
      const { Items = [], LastEvaluatedKey: last } = await table.client.send(query, { abortSignal: signal });
      return { items: (Items as ParkedItem[]).map(open), end: last ? Number(last.sk) : through };
    },

    put: (items: readonly ParkedItem[]) => writeAll(table, { put: items, signal }),

    /**
     * Give it each lane's items in order. Items that a crash leaves behind are sent again, so each resource's newest
     * item is removed last. Otherwise an older state could be the last that the subscriber gets.
     */
    async remove(items: readonly ParkedItem[]): Promise<void> {
      const newest = new Set(new Map(items.map((item) => [item.lane + item.resource, item])).values());
      await writeAll(table, { remove: items.filter((item) => !newest.has(item)), signal });
      await writeAll(table, { remove: [...newest], signal });
      await finishAll(items.filter(({ bytes }) => !bytes).map((item) => bucket.remove(objectKeyOf(item), signal)));
    },

    /** Removes the items that never joined their queue. */
    async removeBeyond({ subscriptionId, through }: QueueItem): Promise<void> {
      for (let after = through; after < NEVER; ) {
        const { items, end } = await this.page(subscriptionId, after, NEVER);
        await this.remove(items);
        after = end;
      }
    },
  };
};

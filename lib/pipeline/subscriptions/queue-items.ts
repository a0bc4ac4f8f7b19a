import { DeleteCommand, GetCommand, PutCommand } from '@aws-sdk/lib-dynamodb';
import { isConditionFailure, queryAll, type Table } from '../../runtime/aws/table.ts';

const QUEUES = 'parked#';
/**
 * Format 1 numbered notifications by offset, and format 2 by the clock. This lies above the one and below the other.
 */
const FORMAT_1_END = 1e15;

export const NEVER = Number.MAX_SAFE_INTEGER;

/** A partition of the delivery topic. */
export interface TopicPartition {
  readonly topic: string;
  readonly partition: number;
}

/** The state of one subscription on one partition. It exists only while something is parked, failing or slow there. */
export interface QueueItem extends TopicPartition {
  readonly pk: string;
  readonly sk: string;
  readonly format: 1 | 2;
  readonly subscriptionId: string;
  /** New at each write. Both functions write a queue, each on condition of the revision that it read. */
  readonly revision?: string | undefined;
  /** The subscription's `updatedAt` when this state arose. Any change to the subscription ends the back-off. */
  readonly changedAt: number;
  /** The lanes (hashes of patients' keys) that have something parked, or `all` where they are too many to list. */
  readonly lanes: readonly string[] | 'all';
  /** The number of the last notification in the queue. Items above it are not in the queue yet. */
  readonly through: number;
  /** Items above `through` are being written, or were left by a batch that failed. */
  readonly isGrowing?: true | undefined;
  /** How many notifications are parked. It can be too high after a crash, until the queue is next read to its end. */
  readonly size: number;
  readonly oldestAt?: number | undefined;
  /** When `deliver-slow` next has something to do. */
  readonly dueAt: number;
  /** The breaker: failures since the last success, and when it lets a request through again. */
  readonly failures: number;
  readonly blockedUntil: number;
  /** The last probe was a notification that had failed before, so the next should be one that was never tried. */
  readonly probesUntried?: true | undefined;
  /** When the endpoint was last slow. While it is set, everything is parked. */
  readonly slowAt?: number | undefined;
  readonly error?: string | undefined;
  /** Set where nothing is parked. */
  readonly expiresAt?: number | undefined;
}

const prefixOf = ({ topic, partition }: TopicPartition): string => `${topic}:${partition}#`;

export const emptyQueueItem = ({ topic, partition }: TopicPartition, subscriptionId: string): QueueItem => ({
  pk: QUEUES,
  sk: prefixOf({ topic, partition }) + subscriptionId,
  format: 2,
  topic,
  partition,
  subscriptionId,
  changedAt: 0,
  lanes: [],
  through: FORMAT_1_END,
  size: 0,
  dueAt: NEVER,
  failures: 0,
  blockedUntil: 0,
});

export const hasParked = ({ lanes }: Pick<QueueItem, 'lanes'>): boolean => lanes.length > 0;

const open = (item: QueueItem): QueueItem => (item.format === 1 ? { ...item, format: 2, through: FORMAT_1_END } : item);

/** DynamoDB may take days to remove what has expired. */
const isCurrent = ({ expiresAt }: QueueItem): boolean => expiresAt === undefined || expiresAt * 1000 > Date.now();

/** The queues of one partition, or of all. */
export const readQueues = async (table: Table, source?: TopicPartition, signal?: AbortSignal): Promise<QueueItem[]> =>
  (await queryAll<QueueItem>(table, { pk: QUEUES, prefix: source && prefixOf(source), signal }))
    .filter(isCurrent)
    .map(open);

/**
 * Replaces `known` with `next`, or removes it if `next` is unset. If `known` is out of date, it writes nothing and
 * gives the stored item.
 */
export const replaceQueue = async (
  { client, name: TableName }: Table,
  known: QueueItem,
  next: QueueItem | undefined,
  abortSignal: AbortSignal,
): Promise<QueueItem | undefined> => {
  const { pk, sk, revision, subscriptionId } = known;
  const input = revision
    ? { TableName, ConditionExpression: 'revision = :revision', ExpressionAttributeValues: { ':revision': revision } }
    : { TableName, ConditionExpression: 'attribute_not_exists(revision)' };
  try {
    if (next) await client.send(new PutCommand({ ...input, Item: next }), { abortSignal });
    else await client.send(new DeleteCommand({ ...input, Key: { pk, sk } }), { abortSignal });
    return undefined;
  } catch (error) {
    if (!isConditionFailure(error)) throw error;
  }
  const get = new GetCommand({ TableName, Key: { pk, sk }, ConsistentRead: true });
  const stored = (await client.send(get, { abortSignal })).Item as QueueItem | undefined;
  if (stored && isCurrent(stored)) return open(stored);
  return { ...emptyQueueItem(known, subscriptionId), revision: stored?.revision };
};

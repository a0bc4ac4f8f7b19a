import { randomUUID } from 'node:crypto';
import { PutCommand, QueryCommand, UpdateCommand } from '@aws-sdk/lib-dynamodb';
import { describeSafely, OutageError } from '../../core/errors.ts';
import { isConditionFailure, type Table } from '../aws/table.ts';
import type { Position } from '../kafka/span.ts';
import type { Streaks, Successes } from './streaks.ts';
import type { Suspect } from './suspects.ts';

/** How far earlier invocations came with one partition's batch. */
export interface Progress {
  attempts: number;
  readonly finished: Set<number>;
  readonly suspects: Map<number, Suspect>;
  /** An invocation crashed or timed out on this batch, so its records run one at a time. */
  hasDied: boolean;
  /** The offset of the record that is running alone, which is blamed if the function crashes. */
  running?: number | undefined;
  /** When the batch's records began to fail. It is cleared when one of them recovers. */
  failingSince?: number | undefined;
}

/** What a partition remembers from batch to batch. */
export interface History {
  readonly streaks: Streaks;
  readonly successes: Successes;
  /** The offset after the last batch that was done. */
  nextOffset?: number;
}

/** What the progress items of the topic's other partitions say. */
export interface OtherPartitions {
  readonly hasSucceeded: boolean;
  /** One entry for each of the other partitions. */
  readonly successes: readonly Successes[];
  /** When an operator last gave up the records that partitions waited for, else 0. */
  readonly givenUpAt: number;
}

/** The right to work on a partition until the invocation's deadline. */
export interface Lease {
  readonly progress: Progress;
  readonly history: History;
  /** The last invocation never gave the lease back, so it crashed or timed out. */
  readonly followsCrash: boolean;
  /** The stage has handled records of this partition before. */
  readonly hasSucceeded: boolean;
  save(): Promise<void>;
  /** Saves the progress and gives the lease back, so that Lambda's repeat of the batch can begin at once. */
  release(): Promise<void>;
  /** Forgets a finished batch and gives the lease back. A group that is rewound to the batch then skips nothing. */
  clear(didHandle: boolean): Promise<void>;
  readOtherPartitions(): Promise<OtherPartitions>;
}

export interface ProgressStore {
  /** `first` is the batch's first record. */
  claim(first: Position, deadline: number): Promise<Lease>;
}

interface StoredProgress extends Omit<Progress, 'finished' | 'suspects'> {
  readonly firstOffset: number;
  /** Runs of finished records: each a distance from the first offset, and a length. */
  readonly finished: [start: number, length: number][];
  readonly suspects: [offset: number, suspect: Suspect][];
}

const encode = (progress: Progress, firstOffset: number): string => {
  const finished: StoredProgress['finished'] = [];
  for (const offset of [...progress.finished].sort((a, b) => a - b)) {
    const run = finished.at(-1);
    if (run && firstOffset + run[0] + run[1] === offset) run[1]++;
    else finished.push([offset - firstOffset, 1]);
  }
  const suspects = [...progress.suspects].filter(([offset]) => !progress.finished.has(offset));
  return JSON.stringify({ ...progress, firstOffset, finished, suspects } satisfies StoredProgress);
};

const decode = (text: string | undefined, offset: number): Progress => {
  const stored: StoredProgress | undefined = text && JSON.parse(text);
  if (stored?.firstOffset !== offset) return { attempts: 0, finished: new Set(), suspects: new Map(), hasDied: false };
  const finished = stored.finished.flatMap(([start, length]) => Array.from({ length }, (_, i) => offset + start + i));
  const { attempts, hasDied, running, failingSince } = stored;
  return { attempts, hasDied, running, failingSince, finished: new Set(finished), suspects: new Map(stored.suspects) };
};

const decodeHistory = (text: string | undefined): History => (text ? JSON.parse(text) : { streaks: {}, successes: {} });

const progressKeyOf = (groupId: string, topic: string, sk: string) => ({ pk: `progress#${groupId}#${topic}`, sk });

/** This item lies beside the partitions' items. So writing it needs no lease, and one query reads it with them. */
const GIVEN_UP = 'given-up';

/**
 * `wardwire give-up`: the topic's partitions that are waiting now may send their failing records to the error topic.
 */
export const giveUpWaiting = async ({ name: TableName, client }: Table, groupId: string, topic: string) => {
  const Item = { ...progressKeyOf(groupId, topic, GIVEN_UP), formatVersion: 1, givenUpAt: Date.now() };
  await client.send(new PutCommand({ TableName, Item })).catch(asOutage);
};

const asOutage = (error: unknown): never => {
  if (isConditionFailure(error))
    throw new OutageError('PARTITION_LEASED', 'Another invocation holds this partition until its deadline');
  throw new OutageError('TABLE_UNAVAILABLE', `The progress item cannot be read or written (${describeSafely(error)})`);
};

export const createProgressStore = ({ name: TableName, client }: Table, groupId: string): ProgressStore => {
  // A process runs one invocation at a time. So if it finds a lease in its own name, it only failed to give that lease
  // back, and may take it again.
  const holder = randomUUID();
  return {
    async claim({ topic, partition, offset }, deadline) {
      const Key = progressKeyOf(groupId, topic, String(partition));
      const claim = new UpdateCommand({
        TableName,
        Key,
        UpdateExpression: 'SET formatVersion = :version, holder = :holder, leaseUntil = :deadline, leasedAt = :offset',
        ConditionExpression: 'attribute_not_exists(holder) OR holder = :holder OR leaseUntil < :now',
        ExpressionAttributeValues: {
          ':version': 1,
          ':holder': holder,
          ':deadline': deadline,
          ':offset': offset,
          ':now': Date.now(),
        },
        ReturnValues: 'ALL_OLD',
      });
      const { Attributes: old = {} } = await client.send(claim).catch(asOutage);
      const progress = decode(old.progress, offset);
      const history = decodeHistory(old.history);
      const write = async (fields: object) => {
        const put = new PutCommand({
          TableName,
          Item: { ...Key, formatVersion: 1, succeededAt: old.succeededAt, history: JSON.stringify(history), ...fields },
          // The second case lets the SDK repeat a release that succeeded, but whose answer was lost.
          ConditionExpression: 'holder = :holder OR (attribute_not_exists(holder) AND releasedBy = :holder)',
          ExpressionAttributeValues: { ':holder': holder },
        });
        await client.send(put).catch(asOutage);
      };
      return {
        progress,
        history,
        followsCrash: old.holder !== undefined && old.holder !== holder && old.leasedAt === offset,
        hasSucceeded: old.succeededAt !== undefined,
        save: () => write({ holder, leaseUntil: deadline, leasedAt: offset, progress: encode(progress, offset) }),
        release: () => write({ releasedBy: holder, progress: encode(progress, offset) }),
        clear: (didHandle) => write({ releasedBy: holder, ...(didHandle && { succeededAt: Date.now() }) }),
        async readOtherPartitions() {
          const query = new QueryCommand({
            TableName,
            KeyConditionExpression: 'pk = :pk',
            ExpressionAttributeValues: { ':pk': Key.pk },
            ProjectionExpression: 'sk, succeededAt, history, givenUpAt',
            ConsistentRead: true,
          });
          const { Items = [] } = await client.send(query).catch(asOutage);
          const others = Items.filter(({ sk }) => sk !== Key.sk);
          return {
            hasSucceeded: others.some(({ succeededAt }) => succeededAt !== undefined),
            successes: others.map((item) => decodeHistory(item.history).successes),
            givenUpAt: others.find(({ sk }) => sk === GIVEN_UP)?.givenUpAt ?? 0,
          };
        },
      };
    },
  };
};

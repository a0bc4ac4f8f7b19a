import pLimit from 'p-limit';
import { finishAll, limitByKey } from '../../core/concurrency.ts';
import type { Settings } from '../../core/settings.ts';
import type { Bucket } from '../../runtime/aws/bucket.ts';
import type { Table } from '../../runtime/aws/table.ts';
import type { Producer } from '../../runtime/kafka/producer.ts';
import type { Batch } from '../../runtime/kafka/stage.ts';
import { subscriptionFinder } from '../subscriptions/copies.ts';
import { readQueues, type TopicPartition } from '../subscriptions/queue-items.ts';
import type { Topics } from '../topology/stages.ts';
import { type ChannelSenderOptions, createChannelSender } from './channel-sender.ts';
import { MAX_OPEN_REQUESTS, openDispatch } from './dispatch.ts';
import { openParking } from './parking.ts';
import type { Queue } from './queue.ts';
import { Rejections } from './rejections.ts';
import { ResponseTimes } from './response-times.ts';
import { slowTickFor } from './tick.ts';

const LARGE_BODIES_AT_ONCE = 8;

export const DELIVERY_SETTINGS = [
  'deliveryRetryHours',
  'deliveryTimeoutSeconds',
  'deliveryPatienceSeconds',
  'endpointConcurrency',
  'partitions',
] as const;

export interface DeliveryOptions extends ChannelSenderOptions, Pick<Settings, (typeof DELIVERY_SETTINGS)[number]> {
  readonly topics: Pick<Topics, 'slow' | 'errors' | 'audit'>;
  readonly table: Table;
  readonly bucket: Bucket;
  readonly producer: Pick<Producer, 'send'>;
  /**
   * `deliver-slow` waits for a retry that is due within this time, and leaves a later one to a tick.
   * @default the timeout
   */
  readonly soonMs?: number | undefined;
}

/**
 * Sets up what a process of `deliver` or `deliver-slow` keeps between batches. It returns a function that adds what one
 * batch needs for one partition of the delivery topic.
 */
export const createDeliveryContexts = (options: DeliveryOptions) => {
  const { table, bucket, producer, topics, partitions } = options;
  const openFinder = subscriptionFinder(table);
  const timeoutMs = options.deliveryTimeoutSeconds * 1000;
  const patienceMs = Math.min(options.deliveryPatienceSeconds * 1000, timeoutMs);
  const shared = {
    table,
    channelSender: createChannelSender(options),
    endpointSlots: limitByKey(options.endpointConcurrency),
    allSlots: pLimit(MAX_OPEN_REQUESTS),
    /** Bounds how many bodies from S3 are in memory. */
    largeSlots: pLimit(LARGE_BODIES_AT_ONCE),
    responseTimes: new ResponseTimes(patienceMs),
    timeoutMs,
    patienceMs,
    soonMs: options.soonMs ?? timeoutMs,
    retryMs: options.deliveryRetryHours * 3_600_000,
  };

  return (batch: Batch, source: TopicPartition) => {
    const { signal } = batch;
    const rejections = new Rejections(table, signal);
    return {
      ...shared,
      batch,
      source,
      rejections,
      parking: openParking(table, bucket, source, signal),
      dispatch: openDispatch(shared, batch, rejections),
      /** Reads the subscriptions, the partition's queues and the list of rejecting subscribers afresh. */
      async read() {
        const reads = [openFinder(signal), readQueues(table, source, signal), rejections.read()] as const;
        const [lookUp, items] = await finishAll(reads);
        return { lookUp, items };
      },
      /** Sends a tick that starts `deliver-slow` for this partition. */
      wake: () => producer.send([slowTickFor(source, topics.slow, partitions)], signal),
    };
  };
};

export type DeliveryContext = ReturnType<ReturnType<typeof createDeliveryContexts>>;

export const isDueSoon = (queue: Queue, { soonMs }: DeliveryContext): boolean =>
  !queue.isEmpty && queue.state.dueAt <= Date.now() + soonMs;

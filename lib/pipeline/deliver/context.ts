import pLimit from 'p-limit';
import { finishAll, limitByKey } from '../../core/concurrency.ts';
import type { Settings } from '../../core/settings.ts';
import type { Bucket } from '../../runtime/aws/bucket.ts';
import type { Table } from '../../runtime/aws/table.ts';
import type { Producer } from '../../runtime/kafka/producer.ts';
import type { Batch } from '../../runtime/kafka/stage.ts';
import { subscriptionFinder } from '../subscriptions/copies.ts';
import { type Place, readQueues } from '../subscriptions/queue-items.ts';
import type { Topics } from '../topology/stages.ts';
import { type CourierOptions, createCourier } from './courier.ts';
import { MAX_OPEN_REQUESTS, openDispatch } from './dispatch.ts';
import { Paces } from './pace.ts';
import { openParking } from './parking.ts';
import type { Queue } from './queue.ts';
import { Rejections } from './rejections.ts';
import { slowTickFor } from './tick.ts';

const LARGE_BODIES_AT_ONCE = 8;

export const DELIVERY_SETTINGS = [
  'deliveryRetryHours',
  'deliveryTimeoutSeconds',
  'deliveryPatienceSeconds',
  'endpointConcurrency',
  'partitions',
] as const;

export interface DeliveryOptions extends CourierOptions, Pick<Settings, (typeof DELIVERY_SETTINGS)[number]> {
  readonly topics: Pick<Topics, 'slow' | 'errors' | 'audit'>;
  readonly table: Table;
  readonly bucket: Bucket;
  readonly producer: Pick<Producer, 'send'>;
  /** A retry that is due within this time is waited for, and a later one is left to a tick. @default the timeout */
  readonly soonMs?: number | undefined;
}

/** What a process keeps between batches. The result opens what one batch needs, on either path, for one partition. */
export const createDeliveryContexts = (options: DeliveryOptions) => {
  const { table, bucket, producer, topics, partitions } = options;
  const openFinder = subscriptionFinder(table);
  const timeoutMs = options.deliveryTimeoutSeconds * 1000;
  const patienceMs = Math.min(options.deliveryPatienceSeconds * 1000, timeoutMs);
  const lasting = {
    table,
    courier: createCourier(options),
    endpointSlots: limitByKey(options.endpointConcurrency),
    allSlots: pLimit(MAX_OPEN_REQUESTS),
    /** Bounds how many bodies from S3 are in memory. */
    largeSlots: pLimit(LARGE_BODIES_AT_ONCE),
    paces: new Paces(patienceMs),
    timeoutMs,
    patienceMs,
    soonMs: options.soonMs ?? timeoutMs,
    retryMs: options.deliveryRetryHours * 3_600_000,
  };

  return (batch: Batch, place: Place) => {
    const { signal } = batch;
    const rejections = new Rejections(table, signal);
    return {
      ...lasting,
      batch,
      place,
      rejections,
      parking: openParking(table, bucket, place, signal),
      dispatch: openDispatch(lasting, batch, rejections),
      /** The subscriptions, the partition's queues and who is rejecting, as they are now. */
      async read() {
        const reads = [openFinder(signal), readQueues(table, place, signal), rejections.read()] as const;
        const [lookUp, items] = await finishAll(reads);
        return { lookUp, items };
      },
      /** Has `deliver-slow` look at the partition. */
      wake: () => producer.send([slowTickFor(place, topics.slow, partitions)], signal),
    };
  };
};

export type DeliveryContext = ReturnType<ReturnType<typeof createDeliveryContexts>>;

export const isDueSoon = (queue: Queue, { soonMs }: DeliveryContext): boolean =>
  !queue.isEmpty && queue.state.dueAt <= Date.now() + soonMs;

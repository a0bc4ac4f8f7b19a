import { HEADER } from '../../core/headers.ts';
import { type Bucket, openBucket } from '../aws/bucket.ts';
import { fetchBody } from './bodies.ts';

/**
 * A record as Kafka clients such as kafkajs give it.
 *
 * @example
 * const read = (message: ConsumedMessage) => readValue(message, { bucket });
 */
export interface ConsumedMessage {
  readonly value: Buffer | null;
  readonly headers?: Readonly<Record<string, Buffer | string | readonly (Buffer | string)[] | undefined>> | undefined;
}

const buckets = new Map<string, Bucket>();

/**
 * For an outside consumer: a record's value, fetched from the deployment's `bucket` where it was too large for Kafka.
 *
 * @example
 * await consumer.run({ eachMessage: async ({ message }) => handle(await readValue(message, { bucket })) });
 */
export const readValue = async (
  { value, headers }: ConsumedMessage,
  { bucket }: { readonly bucket: string },
): Promise<Buffer> => {
  const pointer = [headers?.[HEADER.body]].flat().at(-1);
  if (!pointer) return value ?? Buffer.alloc(0);
  const opened = buckets.get(bucket) ?? openBucket(bucket);
  buckets.set(bucket, opened);
  return fetchBody(opened, pointer);
};

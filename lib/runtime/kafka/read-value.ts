import { type Bucket, openBucket } from '../aws/bucket.ts';
import { fetchBody } from './bodies.ts';
import { HEADER } from './headers.ts';

/** As Kafka clients give it. */
export interface ConsumedMessage {
  readonly value: Buffer | null;
  readonly headers?: Readonly<Record<string, Buffer | string | readonly (Buffer | string)[] | undefined>> | undefined;
}

const buckets = new Map<string, Bucket>();

/** For an outside consumer: a record's value, fetched from the deployment's `bucket` where it was too large for Kafka. */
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

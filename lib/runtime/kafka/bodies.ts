import { hash } from 'node:crypto';
import { z } from 'zod';
import { describeSafely, OutageError, PermanentError } from '../../core/errors.ts';
import type { Bucket } from '../aws/bucket.ts';
import { parseJsonHeader } from './record.ts';

const Pointer = z.object({
  version: z.literal(1),
  bucket: z.string(),
  key: z.string().regex(/^bodies\/[0-9a-f]{64}$/),
  bytes: z.number().nonnegative(),
  sha256: z.string(),
});
export type BodyPointer = z.infer<typeof Pointer>;

export const parsePointer = (header: Buffer | string | undefined): BodyPointer | undefined =>
  parseJsonHeader(header, Pointer);

const unavailable = (cause: unknown): never => {
  throw new OutageError('BUCKET_UNAVAILABLE', `S3 failed on a large body (${describeSafely(cause)})`);
};

/**
 * Stores `body` in S3, and returns the header that points to it. It writes even if the object exists, since that
 * restarts the object's expiry, and the object must last as long as the newest record that points to it.
 */
export const storeBody = async (bucket: Bucket, body: Buffer | string, signal?: AbortSignal): Promise<string> => {
  const sha256 = hash('sha256', body);
  const key = `bodies/${sha256}`;
  await bucket.put(key, body, signal).catch(unavailable);
  const pointer: BodyPointer = { version: 1, bucket: bucket.name, key, bytes: Buffer.byteLength(body), sha256 };
  return JSON.stringify(pointer);
};

/** Reads the body that a header points to. Only `bucket` is read, since any producer could write another name there. */
export const fetchBody = async (bucket: Bucket, header: Buffer | string, signal?: AbortSignal): Promise<Buffer> => {
  const pointer = parsePointer(header);
  if (pointer?.bucket !== bucket.name)
    throw new PermanentError('BODY_POINTER_INVALID', `The body header does not point to a body in ${bucket.name}`);
  const body = await bucket.get(pointer.key, signal).catch(unavailable);
  if (!body || hash('sha256', body) !== pointer.sha256)
    throw new PermanentError('BODY_MISSING', 'The large body that the record points to is gone, or has changed');
  return body;
};

// A large attachment is kept in the bucket, once, and a chart holds only its hash.
import { hash } from 'node:crypto';
import { type JsonObject, visitObjects } from '../../fhir/json.ts';
import type { Bucket } from '../../runtime/aws/bucket.ts';
import { bucketFailure, readObject } from './items.ts';

export const MAX_INLINE_LENGTH = 16_000;
const POINTER = 'wardwire-attachment:';
/** In JSON a quote within a string is escaped, so no text can imitate this. */
const POINTER_IN_JSON = new RegExp(`"data":"${POINTER}([0-9a-f]{64})"`);

const keyOf = (sha256: string): string => `charts/attachments/${sha256}`;

export const openAttachments = (bucket: Bucket, signal: AbortSignal | undefined) => {
  const stored = new Set<string>();
  return {
    /** Replaces, in place, the data of the attachments in `value` with pointers. */
    async putAway(value: unknown): Promise<void> {
      const large: JsonObject[] = [];
      visitObjects(value, (object) => {
        const { data } = object;
        if (typeof data === 'string' && (data.length > MAX_INLINE_LENGTH || data.startsWith(POINTER)))
          large.push(object);
      });
      for (const attachment of large) {
        const json = JSON.stringify(attachment.data);
        const sha256 = hash('sha256', json);
        if (!stored.has(sha256)) await bucket.put(keyOf(sha256), json, signal).catch(bucketFailure);
        stored.add(sha256);
        attachment.data = POINTER + sha256;
      }
    },

    /** `value` as JSON, with its attachments whole. */
    async toJson(value: unknown): Promise<string> {
      const json = JSON.stringify(value);
      if (!json.includes(POINTER)) return json;
      let whole = '';
      for (const [index, piece] of json.split(POINTER_IN_JSON).entries())
        whole += index % 2 ? `"data":${await readObject(bucket, keyOf(piece), signal)}` : piece;
      return whole;
    },
  };
};

export type Attachments = ReturnType<typeof openAttachments>;
export const mayHoldPointer = (json: Buffer | string): boolean => json.includes(POINTER);

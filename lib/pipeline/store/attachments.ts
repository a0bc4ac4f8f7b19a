// A large attachment is kept in the bucket, once, and a chart holds only its hash.
import { hash } from 'node:crypto';
import { type JsonObject, visitObjects } from '../../fhir/json.ts';
import type { Bucket } from '../../runtime/aws/bucket.ts';
import { bucketFailure, readObject } from './items.ts';

export const MAX_INLINE_LENGTH = 16_000;
const POINTER = 'wardwire-attachment:';
/** JSON escapes a quote inside a string, so this can match only a real `data` property and never a value's text. */
const POINTER_IN_JSON = new RegExp(`"data":"${POINTER}([0-9a-f]{64})"`);

const objectKeyOf = (sha256: string): string => `charts/attachments/${sha256}`;

export const openAttachments = (bucket: Bucket, signal: AbortSignal | undefined) => {
  const stored = new Set<string>();
  return {
    /** Replaces, in place, the data of the attachments in `value` with pointers. */
    async offload(value: unknown): Promise<void> {
      const large: JsonObject[] = [];
      visitObjects(value, (object) => {
        const { data } = object;
        if (typeof data === 'string' && (data.length > MAX_INLINE_LENGTH || data.startsWith(POINTER)))
          large.push(object);
      });
      for (const attachment of large) {
        const json = JSON.stringify(attachment.data);
        const sha256 = hash('sha256', json);
        if (!stored.has(sha256)) await bucket.put(objectKeyOf(sha256), json, signal).catch(bucketFailure);
        stored.add(sha256);
        attachment.data = POINTER + sha256;
      }
    },

    /** Serializes `value`, with each pointer replaced by its attachment's data. */
    async toJson(value: unknown): Promise<string> {
      const json = JSON.stringify(value);
      if (!json.includes(POINTER)) return json;
      let whole = '';
      for (const [index, piece] of json.split(POINTER_IN_JSON).entries())
        whole += index % 2 ? `"data":${await readObject(bucket, objectKeyOf(piece), signal)}` : piece;
      return whole;
    },
  };
};

export type Attachments = ReturnType<typeof openAttachments>;
export const mayHoldPointer = (json: Buffer | string): boolean => json.includes(POINTER);

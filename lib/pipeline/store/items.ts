// Values in the chart table: JSON, compressed, and in the bucket where they are too large for an item.
import { hash, randomBytes } from 'node:crypto';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { mapPooled } from '../../core/concurrency.ts';
import { describeSafely, OutageError } from '../../core/errors.ts';
import { parseExactJson } from '../../fhir/json.ts';
import type { Bucket } from '../../runtime/aws/bucket.ts';
import type { ChartTable, Item, ItemKey } from './chart-table.ts';
import { DICTIONARY } from './dictionary.ts';

const FORMAT = 1;
/** A larger body goes to S3. DynamoDB allows 400 kB, but bills every kilobyte at each write. */
const MAX_BODY_BYTES = 100_000;
const OBJECTS_AT_ONCE = 8;

export interface Tagged<Value> extends ItemKey {
  readonly tag: string;
  readonly value: Value;
}

export const newTag = (): string => randomBytes(9).toString('base64url');

/** Table keys can appear in AWS's logs, so they are hashed and show no record number. */
export const hashed = (name: string): string => hash('sha256', name, 'base64url').slice(0, 22);

export const bucketFailure = (cause: unknown): never => {
  throw new OutageError('BUCKET_UNAVAILABLE', `S3 failed on a part of a chart (${describeSafely(cause)})`);
};

export const readObject = async (bucket: Bucket, key: string, signal: AbortSignal | undefined): Promise<Buffer> => {
  const body = await bucket.get(key, signal).catch(bucketFailure);
  if (!body) throw new OutageError('CHART_OBJECT_MISSING', `The object ${key} of a chart is gone: restore it`);
  return body;
};

export class Items {
  readonly #table: ChartTable;
  readonly #bucket: Bucket;
  readonly #signal: AbortSignal | undefined;

  constructor(table: ChartTable, bucket: Bucket, signal?: AbortSignal) {
    this.#table = table;
    this.#bucket = bucket;
    this.#signal = signal;
  }

  async get<Value>(keys: readonly ItemKey[]): Promise<Tagged<Value>[]> {
    return keys.length ? this.#decode(await this.#table.get(keys, this.#signal)) : [];
  }

  async *list<Value>(pk: string, prefix: string): AsyncGenerator<Tagged<Value>[]> {
    for await (const page of this.#table.list(pk, prefix, this.#signal)) yield await this.#decode<Value>(page);
  }

  /** Writes the value, and returns true. Returns false if someone else has written since the tag `before` was read. */
  async put({ pk, sk, tag, value }: Tagged<unknown>, before: string | undefined): Promise<boolean> {
    const body = deflateRawSync(JSON.stringify(value), { dictionary: DICTIONARY });
    const object = body.length > MAX_BODY_BYTES ? `charts/items/${hashed(`${pk} ${sk} ${tag}`)}` : undefined;
    if (object) await this.#bucket.put(object, body, this.#signal).catch(bucketFailure);
    const item = { pk, sk, format: FORMAT, tag, ...(object ? { object } : { body }) };
    const written = await this.#table.put(item, before, this.#signal);
    const needless = written ? written.replaced?.object : undefined;
    if (needless !== object) await this.#removeObject(needless);
    return written !== undefined;
  }

  async remove(key: ItemKey): Promise<void> {
    await this.#removeObject((await this.#table.remove(key, this.#signal))?.object);
  }

  async #removeObject(key: string | undefined): Promise<void> {
    if (key) await this.#bucket.remove(key, this.#signal).catch(bucketFailure);
  }

  #decode<Value>(items: readonly Item[]): Promise<Tagged<Value>[]> {
    return mapPooled(items, OBJECTS_AT_ONCE, async ({ pk, sk, format, tag, body, object }) => {
      if (format > FORMAT)
        throw new OutageError(
          'CHART_TOO_NEW',
          'A later release of Wardwire wrote to the chart table: upgrade this one',
        );
      const bytes = body ?? (await readObject(this.#bucket, `${object}`, this.#signal));
      return { pk, sk, tag, value: parseExactJson(inflateRawSync(bytes, { dictionary: DICTIONARY })) as Value };
    });
  }
}

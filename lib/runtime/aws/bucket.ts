import { clientOptions } from './client-options.ts';

/** The one bucket. Its prefixes are `errors/`, `bodies/`, `charts/`, `parked/` and `uploads/`. */
export interface Bucket {
  readonly name: string;
  put(key: string, body: Buffer | string, signal?: AbortSignal): Promise<void>;
  /** Unset where there is no such object. */
  get(key: string, signal?: AbortSignal): Promise<Buffer | undefined>;
  remove(key: string, signal?: AbortSignal): Promise<void>;
  /** The keys under `prefix`, in order. */
  list(prefix: string, startAfter?: string): AsyncIterable<string>;
}

export const openBucket = (name: string, options: { readonly endpoint?: string } = {}): Bucket => {
  // Most invocations never touch S3, so they do not pay for loading its client.
  const load = async () => {
    const sdk = await import('./s3-sdk.ts');
    return { sdk, client: new sdk.S3Client({ ...clientOptions, ...options }) };
  };
  let loading: ReturnType<typeof load> | undefined;
  const s3 = () => (loading ??= load());
  return {
    name,
    async put(Key, Body, abortSignal) {
      const { sdk, client } = await s3();
      await client.send(new sdk.PutObjectCommand({ Bucket: name, Key, Body }), { abortSignal });
    },
    async get(Key, abortSignal) {
      const { sdk, client } = await s3();
      try {
        const { Body } = await client.send(new sdk.GetObjectCommand({ Bucket: name, Key }), { abortSignal });
        const bytes = await Body?.transformToByteArray();
        return bytes && Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
      } catch (error) {
        if ((error as Error).name === 'NoSuchKey') return undefined;
        throw error;
      }
    },
    async remove(Key, abortSignal) {
      const { sdk, client } = await s3();
      await client.send(new sdk.DeleteObjectCommand({ Bucket: name, Key }), { abortSignal });
    },
    async *list(Prefix, StartAfter) {
      const { sdk, client } = await s3();
      for await (const page of sdk.paginateListObjectsV2({ client }, { Bucket: name, Prefix, StartAfter }))
        for (const { Key } of page.Contents ?? []) if (Key) yield Key;
    },
  };
};

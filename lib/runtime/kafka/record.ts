import type { z } from 'zod';

export type HeaderValue = Buffer | string;

/** What the producer writes. */
export interface OutgoingRecord {
  readonly topic: string;
  readonly key?: Buffer | string | null | undefined;
  /** Any size: a large one goes to S3, and a pointer takes its place. */
  readonly value: Buffer | string;
  /** Sends no value in the place of an empty one. */
  readonly isTombstone?: boolean | undefined;
  readonly headers?: Readonly<Record<string, HeaderValue | readonly HeaderValue[] | undefined>> | undefined;
  /** @default chosen from the key, as the Java client does */
  readonly partition?: number | undefined;
  /** In place of `partition`, where that depends on how many the topic has. */
  readonly choosePartition?: ((partitionCount: number) => number) | undefined;
}

export type HeaderList = readonly (readonly [string, Buffer])[];

/** A record's key and headers as they are stored outside Kafka, with their bytes in base64. */
export interface Envelope {
  readonly key?: string | undefined;
  readonly headers: readonly (readonly [string, string])[];
}

export const toEnvelope = (key: Buffer | undefined, headers: HeaderList): Envelope => ({
  key: key?.toString('base64'),
  headers: headers.map(([name, value]) => [name, value.toString('base64')]),
});

export const fromEnvelope = ({ key, headers }: Envelope): { key: Buffer | undefined; headers: HeaderList } => ({
  key: key ? Buffer.from(key, 'base64') : undefined,
  headers: headers.map(([name, value]) => [name, Buffer.from(value, 'base64')]),
});

/**
 * The limit on a record's key and headers together. They cannot move to S3 as a value can, and each header byte takes up
 * to five bytes of a Lambda event.
 */
export const MAX_ENVELOPE_BYTES = 128 * 1024;

// Covers the lengths, the offset and the time that Kafka writes around each part.
const FRAMING_BYTES = 16;

const sizeOfHeader = (value: HeaderValue | readonly HeaderValue[] | undefined): number =>
  Array.isArray(value)
    ? value.reduce((sum, item) => sum + sizeOfHeader(item), 0)
    : Buffer.byteLength((value as HeaderValue | undefined) ?? '');

/** The size of a record without its value, in bytes. */
export const envelopeSize = ({ key, headers }: Pick<OutgoingRecord, 'key' | 'headers'>): number => {
  let size = FRAMING_BYTES + (key ? Buffer.byteLength(key) : 0);
  for (const name in headers) {
    const value = headers[name];
    size += (FRAMING_BYTES + name.length) * (Array.isArray(value) ? value.length : 1) + sizeOfHeader(value);
  }
  return size;
};

/** Headers for the producer, where a name may repeat. */
export const groupHeaders = (listed: Iterable<readonly [string, Buffer]>): Record<string, Buffer[]> => {
  const grouped = Map.groupBy(listed, ([name]) => name);
  return Object.fromEntries([...grouped].map(([name, entries]) => [name, entries.map(([, value]) => value)]));
};

/** Unset where the header is missing or malformed. */
export const parseJsonHeader = <Shape>(header: Buffer | string | undefined, schema: z.ZodType<Shape>) => {
  if (header === undefined) return undefined;
  try {
    return schema.parse(JSON.parse(header.toString()));
  } catch {
    return undefined;
  }
};

import { HEADER } from '../../core/headers.ts';
import type { HeaderList } from './record.ts';
import { formatPosition } from './span.ts';
import type { StageRecord } from './stage.ts';

/** A record as Lambda really sends it, which `@types/aws-lambda` gets wrong: a key or value can be missing. */
export interface LambdaRecord {
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
  readonly timestamp: number;
  readonly timestampType?: string;
  /** Base64. */
  readonly key?: string | null;
  readonly value?: string | null;
  /** Each object holds one header. Its bytes are signed: https://github.com/aws/aws-lambda-dotnet/issues/1476. */
  readonly headers?: readonly Readonly<Record<string, readonly number[] | null>>[] | null;
}

export interface KafkaEvent {
  readonly eventSource?: string;
  readonly eventSourceArn?: string;
  readonly bootstrapServers?: string;
  readonly records: Readonly<Record<string, readonly LambdaRecord[]>>;
}

/** The parts of a record that come from its headers. */
export const indexHeaders = (listed: HeaderList) => {
  // No prototype, since a producer may name a header `__proto__`.
  const headers: Record<string, Buffer> = Object.create(null);
  let repeats = false;
  for (const [name, bytes] of listed) {
    repeats ||= name in headers;
    headers[name] = bytes;
  }
  return {
    headers,
    repeatedHeaders: repeats ? listed : undefined,
    eventId: headers[HEADER.eventId]?.toString() || undefined,
  };
};

export const decodeRecord = ({
  topic,
  partition,
  offset,
  timestamp,
  key,
  value,
  ...sent
}: LambdaRecord): StageRecord => {
  const listed: [string, Buffer][] = [];
  for (const header of sent.headers ?? [])
    for (const name in header) listed.push([name, Buffer.from(header[name] ?? [])]);
  return {
    topic,
    partition,
    offset,
    timestamp,
    key: key ? Buffer.from(key, 'base64') : undefined,
    value: Buffer.from(value ?? '', 'base64'),
    isTombstone: typeof value !== 'string' || undefined,
    ...indexHeaders(listed),
  };
};

export const listHeaders = (record: StageRecord): HeaderList =>
  record.repeatedHeaders ?? Object.entries(record.headers);

/** The position at which the event entered the pipeline. */
export const originOf = (record: StageRecord): string =>
  record.headers[HEADER.origin]?.toString() ?? formatPosition(record);

/** When the event entered the pipeline, in milliseconds since 1970. */
export const arrivalTimeOf = (record: StageRecord): number =>
  Number(record.headers[HEADER.arrived]?.toString()) || record.timestamp;

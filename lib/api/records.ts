import { isUtf8 } from 'node:buffer';
import { ignorePermanent } from '../core/errors.ts';
import { HEADER } from '../core/headers.ts';
import { identifyMessage, type MessageIdentity } from '../pipeline/ingest/ingest.ts';
import { fetchBody } from '../runtime/kafka/bodies.ts';
import { originOf } from '../runtime/kafka/event.ts';
import { type Position, parsePosition } from '../runtime/kafka/span.ts';
import type { StageRecord } from '../runtime/kafka/stage.ts';
import type { Services } from './operation.ts';

/** How many bytes of record values one response may hold, so that it stays within Lambda's 6 MB. */
export const ANSWER_BYTES = 3_000_000;

export interface RecordView extends Position {
  readonly timestamp: number;
  readonly origin: string;
  readonly key: string | undefined;
  readonly headers: Readonly<Record<string, string>>;
  /** `Buffer.from(value, encoding)` gives the bytes back. */
  readonly value: string;
  readonly encoding: 'utf8' | 'latin1';
  /** The whole value's size. */
  readonly bytes: number;
  readonly isTruncated: boolean;
  /** Set for a record of the HL7 v2 topic. */
  readonly message: MessageIdentity | undefined;
}

/** The record's value, fetched from S3 if the record holds only a pointer to it. */
export const wholeValue = async ({ bucket }: Pick<Services, 'bucket'>, record: StageRecord): Promise<Buffer> => {
  const pointer = record.headers[HEADER.body];
  return pointer ? fetchBody(bucket, pointer) : record.value;
};

/** Like `wholeValue`, but empty if the object in S3 is gone. */
export const valueOrEmpty = async (services: Pick<Services, 'bucket'>, record: StageRecord): Promise<Buffer> =>
  (await wholeValue(services, record).catch(ignorePermanent)) ?? Buffer.alloc(0);

/** Identifies a message under the current configuration, so the key may differ from the one on its record. */
export const identify = async (services: Services, record: StageRecord): Promise<MessageIdentity> => {
  const { key, controlId, type, feed, charset } = identifyMessage(
    services.converter,
    await valueOrEmpty(services, record),
  );
  return { key, controlId, type, feed, charset };
};

/** A patient is named by the whole key, `authority|id`, or by the id alone. */
export const isPatient = (key: string | undefined, patient: string): boolean =>
  key !== undefined && (key === patient || key.endsWith(`|${patient}`));

/** For a copy that a replay made, the position of its original. Undefined for any other record. */
export const originalOf = ({ headers }: Pick<StageRecord, 'headers'>): Position | undefined =>
  parsePosition(headers[HEADER.replayOf]?.toString() ?? '');

export const viewOf = async (services: Services, record: StageRecord, maxBytes: number): Promise<RecordView> => {
  const { topic, partition, offset, timestamp } = record;
  const value = await valueOrEmpty(services, record);
  const encoding = isUtf8(value) ? 'utf8' : 'latin1';
  const isMessage = topic === services.settings.topics.hl7v2;
  return {
    topic,
    partition,
    offset,
    timestamp,
    origin: originOf(record),
    key: record.key?.toString(),
    headers: Object.fromEntries(Object.entries(record.headers).map(([name, bytes]) => [name, bytes.toString()])),
    value: value.toString(encoding, 0, maxBytes),
    encoding,
    bytes: value.length,
    isTruncated: value.length > maxBytes,
    message: isMessage ? await identify(services, { ...record, value, headers: {} }) : undefined,
  };
};

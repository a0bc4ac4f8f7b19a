import { isUtf8 } from 'node:buffer';
import { ignorePermanent } from '../core/errors.ts';
import { HEADER } from '../core/headers.ts';
import { identifyMessage, type MessageIdentity } from '../pipeline/ingest/ingest.ts';
import { fetchBody } from '../runtime/kafka/bodies.ts';
import { originOf } from '../runtime/kafka/event.ts';
import { type Position, parsePosition } from '../runtime/kafka/span.ts';
import type { StageRecord } from '../runtime/kafka/stage.ts';
import type { Services } from './operation.ts';

/** What one answer may hold of records' values, so that it stays within Lambda's 6 MB. */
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

/** The record's value, fetched where it is a large body. */
export const wholeValue = async ({ bucket }: Pick<Services, 'bucket'>, record: StageRecord): Promise<Buffer> => {
  const pointer = record.headers[HEADER.body];
  return pointer ? fetchBody(bucket, pointer) : record.value;
};

/** As `wholeValue`, but empty where the body is gone. */
export const valueOrEmpty = async (services: Pick<Services, 'bucket'>, record: StageRecord): Promise<Buffer> =>
  (await wholeValue(services, record).catch(ignorePermanent)) ?? Buffer.alloc(0);

/** Reads a message under the present configuration, so its key may differ from the one that its record has. */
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

/** Where a replay made this record, the position of the one that it stands for. */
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

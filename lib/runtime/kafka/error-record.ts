import { hash } from 'node:crypto';
import { z } from 'zod';
import { ignorePermanent, type PermanentError } from '../../core/errors.ts';
import { HEADER } from '../../core/headers.ts';
import type { Bucket } from '../aws/bucket.ts';
import { fetchBody, storeBody } from './bodies.ts';
import { listHeaders, originOf } from './event.ts';
import {
  type Envelope,
  envelopeSize,
  groupHeaders,
  MAX_ENVELOPE_BYTES,
  type OutgoingRecord,
  parseJsonHeader,
  toEnvelope,
} from './record.ts';
import { formatPosition } from './span.ts';
import type { StageRecord } from './stage.ts';

// The stage and the code reach alerts and object names, so they are held to plain words.
const CODE = /^[A-Z][A-Z0-9_]{0,63}$/;
const FailureHeader = z.object({
  version: z.literal(1),
  stage: z.string().regex(/^[\w.-]{1,64}$/),
  code: z.string().regex(CODE),
  message: z.string(),
  position: z.string().optional(),
  /** What a destination answered. It may hold patient data. */
  detail: z.string().optional(),
  failedAt: z.iso.datetime(),
  /** The record that failed, and where a replay goes. */
  source: z.object({ topic: z.string(), partition: z.number(), offset: z.number(), timestamp: z.number() }),
  origin: z.string(),
  eventId: z.string().optional(),
  /** Set where the record had no value at all, since the archive stores that like an empty value. */
  isTombstone: z.boolean().optional(),
  /** Points to the key and headers, where they were too large to travel with the record. */
  envelope: z.string().optional(),
});
export type Failure = Omit<z.infer<typeof FailureHeader>, 'envelope'>;

const StoredEnvelope = z.object({ key: z.string().optional(), headers: z.array(z.tuple([z.string(), z.string()])) });

/** The id includes the record's time, since a topic that is deleted and created again reuses its offsets. */
export const errorIdOf = (stage: string, source: Failure['source']): string =>
  hash('sha256', `${stage} ${formatPosition(source)} ${source.timestamp}`).slice(0, 16);

const MAX_TEXT = 1000;
const MAX_DETAIL = 16_000;

/** The record as it came, with one more header that says why it failed. */
export const toErrorRecord = async (
  record: StageRecord,
  error: PermanentError,
  { stage, errorTopic, bucket, signal }: { stage: string; errorTopic: string; bucket: Bucket; signal?: AbortSignal },
): Promise<OutgoingRecord> => {
  const { topic, partition, offset, timestamp, key, value, isTombstone } = record;
  const failure: Failure = {
    version: 1,
    stage,
    code: CODE.test(error.code) ? error.code : 'REFUSED',
    message: error.message.slice(0, MAX_TEXT),
    position: error.position?.slice(0, MAX_TEXT),
    detail: error.detail?.slice(0, MAX_DETAIL),
    failedAt: new Date().toISOString(),
    source: { topic, partition, offset, timestamp },
    origin: originOf(record).slice(0, MAX_TEXT),
    eventId: record.eventId?.slice(0, MAX_TEXT),
    isTombstone,
  };
  const listed = listHeaders(record);
  const headers = groupHeaders(listed);
  if (envelopeSize({ key, headers }) <= MAX_ENVELOPE_BYTES)
    return {
      topic: errorTopic,
      key,
      value,
      isTombstone,
      headers: { ...headers, [HEADER.error]: JSON.stringify(failure) },
    };
  const envelope = await storeBody(bucket, JSON.stringify(toEnvelope(key, listed)), signal);
  return { topic: errorTopic, value, headers: { [HEADER.error]: JSON.stringify({ ...failure, envelope }) } };
};

/** Unset where no stage wrote the record. */
export const failureOf = ({ headers }: StageRecord) => parseJsonHeader(headers[HEADER.error], FailureHeader);

/** Reads the failure, key and headers of a record on the error topic, even if no stage wrote it. */
export const readErrorRecord = async (
  record: StageRecord,
  bucket: Bucket,
  signal?: AbortSignal,
): Promise<Failure & Envelope> => {
  const { topic, partition, offset, timestamp, key } = record;
  const parsed = failureOf(record);
  if (!parsed)
    return {
      version: 1,
      stage: 'unknown',
      code: 'CAUSE_UNKNOWN',
      message: 'The record reached the error topic with no readable cause',
      failedAt: new Date().toISOString(),
      source: { topic, partition, offset, timestamp },
      origin: originOf(record),
      ...toEnvelope(key, listHeaders(record)),
    };
  const { envelope, ...failure } = parsed;
  const ownHeaders = listHeaders(record).filter(([name]) => name !== HEADER.error);
  const stored = envelope && (await fetchBody(bucket, envelope, signal).catch(ignorePermanent));
  return { ...failure, ...((stored && parseJsonHeader(stored, StoredEnvelope)) || toEnvelope(key, ownHeaders)) };
};

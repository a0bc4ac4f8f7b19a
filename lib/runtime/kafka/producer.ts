import { setTimeout as sleep } from 'node:timers/promises';
import type { IHeaders } from 'kafkajs';
import { OutageError } from '../../core/errors.ts';
import { HEADER } from '../../core/headers.ts';
import type { Settings } from '../../core/settings.ts';
import type { Bucket } from '../aws/bucket.ts';
import { storeBody } from './bodies.ts';
import { type KafkaAccess, toOutage } from './client.ts';
import { type Connection, openConnection, type TopicMessage } from './connection.ts';
import { envelopeSize, type OutgoingRecord } from './record.ts';

/** Every failure is an `OutageError` that is safe to log. */
export interface Producer {
  /**
   * Resolves when all in-sync replicas have every record, in the order given. Await one send before the next whose
   * order matters. After a rejection some records may be written.
   */
  send(records: readonly OutgoingRecord[], signal?: AbortSignal): Promise<void>;
  /** Rejects, with the fix, where the topic does not exist or is not allowed. */
  countPartitions(topic: string, signal?: AbortSignal): Promise<number>;
  /** Cuts the sockets. A later send opens new ones. */
  close(): void;
}

export interface ProducerOptions extends Pick<Settings, 'compression' | 'producer'> {
  /** Called for each new connection, so that a changed password is picked up. */
  readonly access: () => Promise<KafkaAccess>;
  readonly bucket: Bucket;
}

// This stays under Kafka's default limit of 1 MiB a batch, before compression. kafkajs never splits a batch itself:
// https://github.com/tulios/kafkajs/issues/949.
export const MAX_REQUEST_BYTES = 900_000;
// A socket can die unnoticed while a function is frozen, and finding out costs a whole request timeout.
const MAX_IDLE_MS = 120_000;
const ATTEMPTS = 6;
const NEEDS_AN_OPERATOR = /^KAFKA_(TOPIC_AUTHORIZATION_FAILED|MESSAGE_TOO_LARGE)$/;
// These get only one more try, since only a changed secret or fresh metadata can mend them.
const RARELY_PASSES = /^KAFKA_(AUTHENTICATION_FAILED|UNKNOWN_TOPIC_OR_PARTITION)$/;

const withoutUnset = (headers: OutgoingRecord['headers']): IHeaders => {
  const kept: IHeaders = {};
  for (const name in headers) if (headers[name] !== undefined) kept[name] = headers[name] as IHeaders[string];
  return kept;
};

export const createProducer = ({ access, bucket, ...settings }: ProducerOptions): Producer => {
  const { maxRequestBytes = MAX_REQUEST_BYTES, attempts = ATTEMPTS } = settings.producer ?? {};
  let current: Promise<Connection> | undefined;
  let lastUsed = 0;

  const discard = (connection: Promise<Connection> | undefined) => {
    if (connection === current) current = undefined;
    connection?.then(
      ({ destroy }) => destroy(),
      () => {},
    );
  };

  const tryOnce = async <Result>(use: (connection: Connection) => Promise<Result>, signal?: AbortSignal) => {
    if (Date.now() - lastUsed > MAX_IDLE_MS) discard(current);
    lastUsed = Date.now();
    current ??= access().then((found) => openConnection(found, settings));
    const connection = current;
    const cut = () => discard(connection);
    signal?.addEventListener('abort', cut);
    try {
      return await use(await connection);
    } catch (error) {
      // This also ends the connection's other requests, so that none of them is written after the retry.
      cut();
      throw error;
    } finally {
      signal?.removeEventListener('abort', cut);
    }
  };

  const retrying = async <Result>(
    doing: string,
    use: (connection: Connection) => Promise<Result>,
    signal?: AbortSignal,
  ) => {
    let outage = new OutageError('KAFKA_UNAVAILABLE', `Time ran out before ${doing}`);
    for (let attempt = 1; !signal?.aborted; attempt++) {
      try {
        return await tryOnce(use, signal);
      } catch (error) {
        outage = toOutage(error, doing);
      }
      if (attempt >= attempts || NEEDS_AN_OPERATOR.test(outage.code)) break;
      if (attempt > 1 && RARELY_PASSES.test(outage.code)) break;
      await sleep(Math.min(50 * 2 ** attempt, 2000), undefined, { signal }).catch(() => {});
    }
    throw outage;
  };

  const write = (messages: readonly TopicMessage[], signal?: AbortSignal) => {
    const topics = [...new Set(messages.map(({ topic }) => topic))].join(', ');
    return retrying(`writing to ${topics}`, (connection) => connection.write(messages), signal);
  };

  return {
    async send(records, signal) {
      let request: TopicMessage[] = [];
      let requestBytes = 0;
      // A large value that goes to several subscribers is written to S3 only once.
      const pointers = new Map<Buffer | string, string>();
      for (const record of records) {
        const { topic, partition, choosePartition, key = null, value } = record;
        const message: TopicMessage = {
          topic,
          partition,
          choosePartition,
          key,
          value: record.isTombstone && !value.length ? null : value,
          headers: withoutUnset(record.headers),
        };
        let bytes = envelopeSize(record) + Buffer.byteLength(value);
        if (bytes > maxRequestBytes) {
          const pointer = pointers.get(value) ?? (await storeBody(bucket, value, signal));
          pointers.set(value, pointer);
          message.headers = { ...message.headers, [HEADER.body]: pointer };
          message.value = '';
          bytes = envelopeSize(message);
        }
        if (request.length && requestBytes + bytes > maxRequestBytes) {
          await write(request, signal);
          [request, requestBytes] = [[], 0];
        }
        request.push(message);
        requestBytes += bytes;
      }
      if (request.length) await write(request, signal);
    },
    countPartitions: (topic, signal) =>
      retrying(`looking for the topic ${topic}`, (connection) => connection.countPartitions(topic), signal),
    close: () => discard(current),
  };
};

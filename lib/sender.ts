// The entry point `wardwire/sender`. It is apart from `wardwire`, so that a configuration loads no Kafka client.

import { createConverter } from './convert/converter.ts';
import { groupCommit } from './core/concurrency.ts';
import { PermanentError, UsageError } from './core/errors.ts';
import { HEADER, HEADERS_VERSION } from './core/headers.ts';
import { readSettings } from './core/settings.ts';
import type { WardwireConfig } from './pipeline/config/define.ts';
import { memoize, once } from './pipeline/routes/memoize.ts';
import { settingsIn } from './pipeline/routes/plan/resolve.ts';
import type { SenderRoute } from './pipeline/routes/route.ts';
import { openWriter, partitionCounter } from './pipeline/routes/run/writer.ts';
import type { RunSettings } from './pipeline/routes/settings.ts';
import { resolveDeployment } from './pipeline/topology/deployment.ts';
import { type Bucket, openBucket } from './runtime/aws/bucket.ts';
import { findKafka, KAFKA_SETTINGS, type KafkaAccess } from './runtime/kafka/client.ts';
import { createProducer, MAX_REQUEST_BYTES, type ProducerOptions } from './runtime/kafka/producer.ts';
import { envelopeSize, MAX_ENVELOPE_BYTES, type OutgoingRecord } from './runtime/kafka/record.ts';

/**
 * How a sender reaches Kafka: with a deployed stack's `settings`, or with `kafka` as kafkajs takes it.
 *
 * @example
 * createSender(orders, { settings: process.env.ORDERS_SENDER });
 * createSender(orders, { config, kafka: { brokers, ssl: {}, sasl } });
 */
export type SenderOptions = {
  /** Its `feeds` say which identifier keys an HL7 v2 message. With `kafka`, its `deployment` names the environment. */
  readonly config?: WardwireConfig;
} & (
  | {
      /** The stack's output `<Route>SenderSettings`, which holds no secret. */
      readonly settings: string | undefined;
    }
  | {
      /** For a program with no AWS credentials. With no bucket to put it in, a value past 900 kB is refused. */
      readonly kafka: KafkaAccess;
    }
);

/**
 * What `createSender` gives.
 *
 * @example
 * await sender.sendAll([first, second]);
 * await sender.close();
 */
export interface Sender<Value> {
  /**
   * Resolves when Kafka has the value. Values leave in the order of the calls, and those that are sent without waiting
   * share requests. After a rejection by Kafka the value may be written or not.
   */
  send(value: Value): Promise<void>;
  /** Sends nothing if any value is refused. */
  sendAll(values: Iterable<Value>): Promise<void>;
  /** Waits for what is being sent, and cuts the connections. */
  close(): Promise<void>;
}

interface Connection extends Omit<ProducerOptions, 'bucket'> {
  readonly bucket?: Bucket;
  readonly run: RunSettings;
}

const parseOutput = (text: string | undefined): NodeJS.ProcessEnv => {
  try {
    return { ...JSON.parse(`${text}`) };
  } catch {
    throw new UsageError("A sender's settings must be the text of the stack's output <Route>SenderSettings");
  }
};

const connectionOf = ({ definition }: SenderRoute<never>, options: SenderOptions): Connection => {
  if ('kafka' in options) {
    const deployment = resolveDeployment(options.config?.deployment);
    const run = settingsIn(deployment, definition);
    return {
      access: async () => options.kafka,
      compression: 'gzip',
      producer: { ...deployment.producer, ...run.producer },
      run,
    };
  }
  const { route, bucket, ...kafka } = readSettings(
    [...KAFKA_SETTINGS, 'route', 'bucket'],
    parseOutput(options.settings),
  );
  return { ...kafka, access: () => findKafka(kafka), bucket: openBucket(bucket), run: JSON.parse(route) };
};

/**
 * Sends typed values to the topic of a `sendTo` route. Keep one for the life of the program.
 *
 * @example
 * const sender = createSender(orders, { settings: process.env.ORDERS_SENDER });
 * await sender.send({ patient: 'GENERAL|1234', test: 'glucose' });
 */
export const createSender = <Value>(route: SenderRoute<Value>, options: SenderOptions): Sender<Value> => {
  const { run, bucket, ...connection } = connectionOf(route, options);
  const producer = createProducer({ ...connection, bucket: bucket ?? openBucket('') });
  const maxBytes = bucket ? Number.POSITIVE_INFINITY : (connection.producer?.maxRequestBytes ?? MAX_REQUEST_BYTES);
  const converter = once(() => createConverter({ config: options.config }));
  const services = { ...run, converter, countPartitions: partitionCounter(producer) };
  const writer = memoize(() => openWriter(route.definition.destination, services));
  const commit = groupCommit((records: readonly OutgoingRecord[]) => producer.send(records));

  const toRecord = async (value: Value): Promise<OutgoingRecord> => {
    const written = await (await writer(undefined))({ value: () => value }, undefined);
    const record = { ...written, headers: { ...written.headers, [HEADER.version]: HEADERS_VERSION } };
    const envelope = envelopeSize(record);
    if (envelope > MAX_ENVELOPE_BYTES || envelope + Buffer.byteLength(record.value) > maxBytes)
      throw new PermanentError('RECORD_TOO_LARGE', 'The value, or its key and headers, are too large for Kafka');
    return record;
  };

  /** Settles when the newest call has its place in the order. */
  let queued: Promise<unknown> = Promise.resolve();
  const open = new Set<Promise<void>>();

  const sendAll = async (values: Iterable<Value>): Promise<void> => {
    const listed = [...values];
    const placed = queued.then(async () => ({ sent: commit(await Array.fromAsync(listed, toRecord)) }));
    queued = placed.catch(() => {});
    const sending = placed.then(({ sent }) => sent);
    open.add(sending);
    await sending.finally(() => open.delete(sending));
  };

  return {
    send: (value) => sendAll([value]),
    sendAll,
    async close() {
      await Promise.allSettled(open);
      producer.close();
    },
  };
};

import { isIP } from 'node:net';
import { type ConnectionOptions, connect, type TLSSocket } from 'node:tls';
import { GetBootstrapBrokersCommand, KafkaClient } from '@aws-sdk/client-kafka';
import kafkajs, { type Kafka, type SASLOptions } from 'kafkajs';
import { z } from 'zod';
import { describeSafely, OutageError } from '../../core/errors.ts';
import type { Settings } from '../../core/settings.ts';
import { clientOptions } from '../aws/client-options.ts';
import { readSecret } from '../aws/secrets.ts';
import './kafkajs-patches.ts';

export const KAFKA_SETTINGS = [
  'clusterArn',
  'brokers',
  'kafkaAuth',
  'kafkaSecretArn',
  'kafkaCaSecretArn',
  'compression',
  'producer',
] as const;
export type KafkaSettings = Pick<Settings, (typeof KAFKA_SETTINGS)[number]>;

export interface KafkaAccess {
  readonly brokers: readonly string[];
  readonly ssl: ConnectionOptions;
  readonly sasl?: SASLOptions | undefined;
}

export interface KafkaSession {
  readonly kafka: Kafka;
  /** Cuts every socket at once, and for good. kafkajs's own `disconnect` waits for requests that may never end. */
  destroy(): void;
}

const Password = z.object({ username: z.string(), password: z.string() });
const Certificate = z.object({ certificate: z.string() });
export const KeyPair = Certificate.extend({ privateKey: z.string(), privateKeyPassword: z.string().optional() });

let msk: KafkaClient | undefined;

const findBrokers = async ({ brokers, clusterArn, kafkaAuth }: KafkaSettings): Promise<string[]> => {
  if (brokers) return brokers;
  msk ??= new KafkaClient(clientOptions);
  const answer = await msk.send(new GetBootstrapBrokersCommand({ ClusterArn: clusterArn })).catch((cause) => {
    throw new OutageError(
      'BROKERS_UNKNOWN',
      `MSK did not name the brokers of ${clusterArn} (${describeSafely(cause)})`,
    );
  });
  const found = kafkaAuth === 'mutual-tls' ? answer.BootstrapBrokerStringTls : answer.BootstrapBrokerStringSaslScram;
  if (!found) throw new OutageError('BROKERS_UNKNOWN', `${clusterArn} has no ${kafkaAuth} listener: turn it on`);
  return found.split(',');
};

const readCredentials = async ({ kafkaAuth, kafkaSecretArn }: KafkaSettings): Promise<Omit<KafkaAccess, 'brokers'>> => {
  if (kafkaAuth !== 'mutual-tls')
    return { ssl: {}, sasl: { mechanism: kafkaAuth, ...(await readSecret(kafkaSecretArn, Password)) } as SASLOptions };
  const { certificate, privateKey, privateKeyPassword } = await readSecret(kafkaSecretArn, KeyPair);
  return { ssl: { cert: certificate, key: privateKey, passphrase: privateKeyPassword } };
};

/** Looks up the brokers and the secrets afresh, so that a new session has a changed password. */
export const findKafka = async (settings: KafkaSettings): Promise<KafkaAccess> => {
  const [brokers, { ssl, sasl }, root] = await Promise.all([
    findBrokers(settings),
    readCredentials(settings),
    settings.kafkaCaSecretArn ? readSecret(settings.kafkaCaSecretArn, Certificate) : undefined,
  ]);
  return { brokers, sasl, ssl: { ...ssl, ca: root?.certificate } };
};

export const openSession = ({ brokers, ssl, sasl }: KafkaAccess, timeouts: Settings['producer'] = {}): KafkaSession => {
  const sockets = new Set<TLSSocket>();
  let isDestroyed = false;
  const cut = (socket: TLSSocket) => socket.destroy(new Error('the session was ended'));
  const kafka = new kafkajs.Kafka({
    clientId: 'wardwire',
    brokers: [...brokers],
    ssl: true,
    ...(sasl && { sasl }),
    connectionTimeout: timeouts.connectionTimeoutMs ?? 5000,
    requestTimeout: timeouts.requestTimeoutMs ?? 10_000,
    // There are enough retries to try each seed broker once.
    retry: { retries: brokers.length, initialRetryTime: 50, maxRetryTime: 500 },
    logLevel: kafkajs.logLevel.NOTHING,
    socketFactory: ({ host, port, onConnect }) => {
      const socket = connect({ host, port, ...(!isIP(host) && { servername: host }), ...ssl }, onConnect);
      sockets.add(socket.setNoDelay().setKeepAlive(true, 60_000));
      if (isDestroyed) cut(socket);
      return socket.on('close', () => sockets.delete(socket));
    },
  });
  return {
    kafka,
    destroy() {
      isDestroyed = true;
      sockets.forEach(cut);
    },
  };
};

interface KafkaError extends Error {
  readonly type?: string;
  readonly cause?: KafkaError;
}

const FIXES: Readonly<Record<string, string>> = {
  UNKNOWN_TOPIC_OR_PARTITION: 'Create the topic',
  TOPIC_AUTHORIZATION_FAILED: "Create the topic, and allow it in this function's Kafka ACLs",
  MESSAGE_TOO_LARGE: "Raise the topic's max.message.bytes, or lower the producer's maxRequestBytes",
};

/** A failure of kafkajs as an outage that names its cause. `doing` reads as in "Kafka failed while writing to X". */
export const toOutage = (error: unknown, doing: string): OutageError => {
  if (error instanceof OutageError) return error;
  let root = error as KafkaError;
  while (root.cause) root = root.cause;
  if (root.name === 'KafkaJSSASLAuthenticationError')
    return new OutageError(
      'KAFKA_AUTHENTICATION_FAILED',
      "Kafka authentication failed: the brokers refuse the user name or password in this function's secret. " +
        'Check the secret, and that it is associated with the cluster; MSK takes up to ten minutes to learn of a change',
    );
  // Other kinds of kafkajs error can quote a record, and so patient data, in their message.
  const isSafe = /^KafkaJS(Protocol|Connection|RequestTimeout|BrokerNotFound)/.test(root.name);
  const fix = FIXES[root.type ?? ''];
  return new OutageError(
    fix ? `KAFKA_${root.type}` : 'KAFKA_UNAVAILABLE',
    `Kafka failed while ${doing}: ${isSafe ? root.message : describeSafely(root)}${fix ? `. ${fix}` : ''}`,
  );
};

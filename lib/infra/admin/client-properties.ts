export interface ClientConnection {
  readonly brokers: readonly string[];
  readonly username: string;
  readonly password: string;
  /** Set for a consumer. */
  readonly groupId: string | undefined;
  readonly isProducer: boolean;
}

const quotedForJaas = (text: string) => `"${text.replace(/["\\]/g, '\\$&')}"`;

// Java reads a properties file as Latin-1, and takes backslashes as escapes.
const escapedForJava = (text: string) =>
  text.replace(/\\/g, '\\\\').replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

const DIALECTS = {
  java: ({ username, password }: ClientConnection) => ({
    'sasl.jaas.config': escapedForJava(
      `org.apache.kafka.common.security.scram.ScramLoginModule required username=${quotedForJaas(username)} password=${quotedForJaas(password)};`,
    ),
  }),
  librdkafka: ({ username, password, isProducer }: ClientConnection) => ({
    'sasl.username': username,
    'sasl.password': password,
    // librdkafka's default partitioner would put a patient on another partition than our senders and Java clients do.
    ...(isProducer && { partitioner: 'murmur2_random' }),
  }),
};

export type Dialect = keyof typeof DIALECTS;
export const isDialect = (name: string): name is Dialect => Object.hasOwn(DIALECTS, name);

/** The text of a properties file for an outside Kafka client. */
export const clientProperties = (connection: ClientConnection, dialect: Dialect): string => {
  const { brokers, groupId, isProducer } = connection;
  const properties = {
    'bootstrap.servers': brokers.join(),
    'security.protocol': 'SASL_SSL',
    'sasl.mechanism': 'SCRAM-SHA-512',
    ...DIALECTS[dialect](connection),
    ...(isProducer && { acks: 'all', 'enable.idempotence': 'true' }),
    ...(groupId && { 'group.id': groupId, 'auto.offset.reset': 'earliest' }),
  };
  return Object.entries(properties)
    .map(([name, value]) => `${name}=${value}`)
    .join('\n');
};

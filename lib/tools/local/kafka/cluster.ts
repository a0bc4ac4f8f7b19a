import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { Admin } from 'kafkajs';
import { type KafkaAccess, type KafkaSession, openSession } from '../../../runtime/kafka/client.ts';
import { freePorts, LOOPBACK } from '../processes.ts';
import { waitFor } from '../wait.ts';
import { Broker, type BrokerOptions, randomKafkaId } from './broker.ts';
import { kafkaClassPath, makeCertificate } from './java.ts';
import { type Login, setScramPassword } from './scram.ts';

export interface ClusterOptions extends BrokerOptions {
  /** @default 1 */
  readonly brokers?: number | undefined;
}

export interface Cluster {
  readonly brokers: readonly Broker[];
  /** `host:port` of each broker's SASL_SSL listener. */
  readonly bootstrap: string[];
  /** The PEM certificate that clients must trust. */
  readonly caFile: string;
  readonly classPath: string;
  /** A SCRAM user to whom no ACL applies. */
  readonly superUser: Login;
  /** As the super user. */
  readonly admin: Admin;
  /** @param login the super user by default */
  accessFor(login?: Login): KafkaAccess;
  connect(login?: Login): KafkaSession;
  /** Makes a user or changes its password. Open connections stay, as on MSK. */
  setPassword(login: Login): Promise<void>;
  stop(): Promise<void>;
}

// Generous, since the broker shares its machine with everything else.
const TIMEOUTS = { connectionTimeoutMs: 15_000, requestTimeoutMs: 30_000 };

export const randomPassword = (): string => randomBytes(16).toString('hex');

/** Starts Apache Kafka on free loopback ports, with its files in `directory`. */
export const startCluster = async (directory: string, options: ClusterOptions = {}): Promise<Cluster> => {
  const superUser = { username: 'runner', password: randomPassword() };
  const classPath = await kafkaClassPath();
  const { keystoreFile, caFile } = await makeCertificate(directory, superUser.password);
  const count = options.brokers ?? 1;
  const ports = await freePorts(3 * count);
  const nodes = Array.from({ length: count }, (_, index) => {
    const [clientPort = 0, adminPort = 0, controllerPort = 0] = ports.slice(3 * index);
    return { id: index + 1, clientPort, adminPort, controllerPort };
  });
  const plan = { ...options, nodes, admin: superUser, keystoreFile, classPath, directory, clusterId: randomKafkaId() };
  const brokers = nodes.map((node) => new Broker(plan, node));
  const bootstrap = nodes.map(({ clientPort }) => `${LOOPBACK}:${clientPort}`);
  const ssl = { ca: await readFile(caFile, 'utf8') };
  const accessFor = (login: Login = superUser): KafkaAccess => ({
    brokers: bootstrap,
    ssl,
    sasl: { mechanism: 'scram-sha-512', ...login },
  });
  const connect = (login?: Login) => openSession(accessFor(login), TIMEOUTS);
  const session = connect();
  const admin = session.kafka.admin();
  try {
    await Promise.all(brokers.map((broker) => broker.start()));
    await waitFor('Kafka to accept a login', () => admin.connect().then(() => true));
    // The first question about a group makes the offsets topic, and fails until that is ready.
    await waitFor('Kafka to coordinate groups', () => admin.describeGroups(['first']));
  } catch (error) {
    await Promise.all(brokers.map((broker) => broker.dispose({ served: false })));
    throw error;
  }

  return {
    brokers,
    bootstrap,
    caFile,
    classPath,
    superUser,
    admin,
    accessFor,
    connect,
    setPassword: async (login) => {
      const attempt = async () => {
        for (const { adminPort } of nodes) {
          const failure = await setScramPassword(adminPort, superUser, login).catch((error: Error) => error);
          if (!failure) return true;
        }
        return false;
      };
      await waitFor(`a broker to take the user ${login.username}`, attempt);
    },
    stop: async () => {
      session.destroy();
      await Promise.all(brokers.map((broker) => broker.dispose({ served: true })));
    },
  };
};

import { LOOPBACK } from '../processes.ts';
import type { Login } from './scram.ts';

export interface NodeAddress {
  readonly id: number;
  /** SASL_SSL with SCRAM-SHA-512, as on MSK. */
  readonly clientPort: number;
  /** For the brokers and the runner alone. */
  readonly adminPort: number;
  readonly controllerPort: number;
}

export interface ClusterPlan {
  readonly nodes: readonly NodeAddress[];
  readonly admin: Login;
  readonly keystoreFile: string;
}

export type Properties = Readonly<Record<string, string | number | boolean>>;

const security = ({ admin: { username, password }, keystoreFile }: ClusterPlan): Properties => {
  const plain = `org.apache.kafka.common.security.plain.PlainLoginModule required username="${username}" password="${password}" user_${username}="${password}";`;
  return {
    'listener.security.protocol.map': 'CLIENT:SASL_SSL,ADMIN:SASL_PLAINTEXT,CONTROLLER:SASL_PLAINTEXT',
    'sasl.enabled.mechanisms': 'PLAIN',
    'sasl.mechanism.inter.broker.protocol': 'PLAIN',
    'sasl.mechanism.controller.protocol': 'PLAIN',
    'listener.name.admin.plain.sasl.jaas.config': plain,
    'listener.name.controller.plain.sasl.jaas.config': plain,
    'listener.name.client.sasl.enabled.mechanisms': 'SCRAM-SHA-512',
    'listener.name.client.scram-sha-512.sasl.jaas.config':
      'org.apache.kafka.common.security.scram.ScramLoginModule required;',
    'ssl.keystore.type': 'PKCS12',
    'ssl.keystore.location': keystoreFile,
    'ssl.keystore.password': password,
    'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
    'super.users': `User:${username}`,
    // MSK's default: a resource is open until it has its first ACL.
    'allow.everyone.if.no.acl.found': true,
  };
};

const QUICK_AND_SMALL: Properties = {
  'group.initial.rebalance.delay.ms': 0,
  'offsets.topic.num.partitions': 1,
  'num.network.threads': 1,
  'num.io.threads': 2,
  'background.threads': 2,
  'log.cleaner.dedupe.buffer.size': 2 ** 21,
  'log.index.size.max.bytes': 2 ** 20,
  'broker.heartbeat.interval.ms': 500,
};

export const brokerProperties = (plan: ClusterPlan, node: NodeAddress, logDirectory: string): Properties => {
  const advertised = `CLIENT://${LOOPBACK}:${node.clientPort},ADMIN://${LOOPBACK}:${node.adminPort}`;
  const replicas = Math.min(plan.nodes.length, 3);
  return {
    'process.roles': 'broker,controller',
    'node.id': node.id,
    'log.dirs': logDirectory,
    'controller.quorum.voters': plan.nodes
      .map(({ id, controllerPort }) => `${id}@${LOOPBACK}:${controllerPort}`)
      .join(),
    'controller.listener.names': 'CONTROLLER',
    'inter.broker.listener.name': 'ADMIN',
    listeners: `${advertised},CONTROLLER://${LOOPBACK}:${node.controllerPort}`,
    'advertised.listeners': advertised,
    'auto.create.topics.enable': false,
    'unclean.leader.election.enable': false,
    'default.replication.factor': replicas,
    'offsets.topic.replication.factor': replicas,
    'transaction.state.log.replication.factor': replicas,
    'transaction.state.log.min.isr': Math.min(replicas, 2),
    'min.insync.replicas': Math.min(replicas, 2),
    ...security(plan),
    ...QUICK_AND_SMALL,
  };
};

export const formatProperties = (properties: Properties): string =>
  Object.entries(properties)
    .map(([name, value]) => `${name}=${value}\n`)
    .join('');

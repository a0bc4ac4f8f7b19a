import { CfnResource } from 'aws-cdk-lib';
import { Construct } from 'constructs';
import { groupIdOf, topicNamed, usernameOf } from '../../pipeline/topology/deployment.ts';
import { CLUSTER } from '../admin/acl.ts';
import type { Trigger } from '../admin/triggers.ts';
import { createScramSecret } from '../data/scram-user.ts';
import { KafkaUser } from './kafka-user.ts';
import type { Platform } from './platform.ts';

/** Every Kafka user of a deployment, and the resource that puts their ACLs in force. */
export class KafkaAccess extends Construct {
  /** Whatever connects to Kafka at deployment must depend on this. */
  readonly resource: CfnResource;
  readonly users = new Map<string, KafkaUser>();
  /** The triggers so far, which the resource compares with those that are deployed. */
  readonly triggers: Trigger[] = [];
  readonly #platform: Platform;

  constructor(platform: Platform) {
    super(platform.stack, 'Access');
    this.#platform = platform;
    this.resource = new CfnResource(this, 'Resource', { type: 'Custom::KafkaAccess' });
    if (platform.deployment.cluster.kind !== 'new') return;
    // MSK leaves a resource with no ACL open to every user. These give each resource one, and so close them all.
    const admin = this.user('admin');
    // ALL would include ClusterAction, which only the brokers should have. ALTER includes DESCRIBE.
    for (const operation of ['ALTER', 'ALTER_CONFIGS', 'CREATE'] as const) admin.allow(operation, 'CLUSTER', CLUSTER);
    for (const type of ['TOPIC', 'GROUP', 'TRANSACTIONAL_ID'] as const) admin.allow('ALL', type, '*');
  }

  /** The user of this name, made at the first call. */
  user(name: string): KafkaUser {
    const user =
      this.users.get(name) ?? new KafkaUser(usernameOf(this.#platform.deployment, name), this.#secretOf(name));
    this.users.set(name, user);
    return user;
  }

  #secretOf(name: string): string {
    const { deployment, data } = this.#platform;
    const { cluster } = deployment;
    if (cluster.kind === 'self-managed')
      return new Map(Object.entries(cluster.secretArns)).get(name) ?? cluster.secretArn;
    if (cluster.kind === 'msk' && name === 'admin' && cluster.adminSecretArn) return cluster.adminSecretArn;
    return data.kafka.secretArns.get(name) ?? createScramSecret(this, name, { deployment, key: data.key }).ref;
  }
}

/** Gives each declared outside producer and consumer its user and ACLs. */
export const addClients = ({ deployment, access }: Platform): void => {
  for (const [name, { produces, consumes, groupId }] of Object.entries(deployment.clients)) {
    const user = access.user(name);
    user.allowWrite(...produces.map((topic) => topicNamed(deployment, topic)));
    user.allowRead(...consumes.map((topic) => topicNamed(deployment, topic)));
    if (consumes.length) user.allow('READ', 'GROUP', groupId ?? groupIdOf(deployment, name));
  }
};

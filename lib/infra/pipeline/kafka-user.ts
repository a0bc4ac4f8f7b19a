import { type Acl, CLUSTER } from '../admin/acl.ts';

/** Credentials, and what they may do. In Kafka, reading or writing a resource includes describing it. */
export class KafkaUser {
  readonly secretArn: string;
  readonly #principal: string;
  readonly #acls = new Map<string, Acl>();

  constructor(username: string, secretArn: string) {
    this.#principal = `User:${username}`;
    this.secretArn = secretArn;
  }

  get acls(): Acl[] {
    return [...this.#acls.values()];
  }

  allow(
    operation: Acl['operation'],
    resourceType: Acl['resourceType'],
    resourceName: string,
    patternType: Acl['patternType'] = 'LITERAL',
  ): void {
    const acl = { principal: this.#principal, resourceType, resourceName, patternType, operation };
    this.#acls.set(JSON.stringify(acl), acl);
  }

  allowWrite(...topics: readonly string[]): void {
    for (const topic of topics) this.allow('WRITE', 'TOPIC', topic);
  }

  allowRead(...topics: readonly string[]): void {
    for (const topic of topics) this.allow('READ', 'TOPIC', topic);
  }

  /** What Lambda's poller needs. */
  allowPolling(topic: string, groupId: string): void {
    this.allowRead(topic);
    this.allow('READ', 'GROUP', groupId);
    this.allow('DESCRIBE_CONFIGS', 'CLUSTER', CLUSTER);
  }
}

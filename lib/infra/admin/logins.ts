import type { Admin } from 'kafkajs';
import type { AuditRecord } from '../../runtime/kafka/audit.ts';
import { findKafka, type KafkaSettings, openSession } from '../../runtime/kafka/client.ts';
import { openConnection } from '../../runtime/kafka/connection.ts';

/** Principals, as ACLs name them. */
export interface Identity {
  readonly principal: string;
  readonly brokers: string;
}

/** MSK's brokers share a certificate for any name in their cluster's domain. */
export const brokersPrincipal = (address: string): string =>
  `User:CN=${address.replace(/:\d+$/, '').replace(/^[^.]*/, '*')}`;

export const asUser = async (settings: KafkaSettings, work?: (admin: Admin, identity: Identity) => Promise<void>) => {
  const access = await findKafka(settings);
  const { kafka, destroy } = openSession(access);
  try {
    const admin = kafka.admin();
    await admin.connect();
    await work?.(admin, {
      principal: `User:${(access.sasl as { username?: string } | undefined)?.username}`,
      brokers: brokersPrincipal(`${access.brokers[0]}`),
    });
  } finally {
    destroy();
  }
};

/** Writes an audit record with no entries. It is acknowledged only if the ACLs still let the brokers copy it. */
export const proveWrite = async (settings: KafkaSettings, topic: string): Promise<void> => {
  const record: AuditRecord = { version: 1, stage: 'admin', topic, partition: 0, at: Date.now(), entries: [] };
  const { write, destroy } = openConnection(await findKafka(settings), settings);
  await write([{ topic, value: JSON.stringify(record) }]).finally(destroy);
};

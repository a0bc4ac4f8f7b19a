import { join } from 'node:path';
import { runTool } from '../install.ts';
import { mavenClassPath } from '../maven.ts';

const KAFKA_VERSION = '4.1.2';

/** The broker and Kafka's console tools. */
export const kafkaClassPath = (): Promise<string> =>
  mavenClassPath('kafka', [
    `org.apache.kafka:kafka_2.13:${KAFKA_VERSION}`,
    `org.apache.kafka:kafka-tools:${KAFKA_VERSION}`,
    'org.slf4j:slf4j-simple:1.7.36',
  ]);

/** A short-lived JVM spends more on its optimizing compiler and parallel collector than they give back. */
export const QUICK_START = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-XX:-UsePerfData'];

export interface Certificate {
  /** PKCS12, with the private key. */
  readonly keystoreFile: string;
  /** PEM, for clients to trust. */
  readonly caFile: string;
}

export const makeCertificate = async (directory: string, password: string): Promise<Certificate> => {
  const keystoreFile = join(directory, 'broker.p12');
  const caFile = join(directory, 'ca.pem');
  const keytool = (...args: string[]) =>
    runTool('keytool', [
      ...QUICK_START.map((flag) => `-J${flag}`),
      ...args,
      ...['-alias', 'broker', '-keystore', keystoreFile, '-storetype', 'PKCS12', '-storepass', password],
    ]);
  await keytool('-genkeypair', '-keyalg', 'EC', '-dname', 'CN=localhost', '-ext', 'san=dns:localhost,ip:127.0.0.1');
  await keytool('-exportcert', '-rfc', '-file', caFile);
  return { keystoreFile, caFile };
};

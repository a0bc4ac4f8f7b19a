import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { copyFile, mkdir, rename, writeFile } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { OutageError } from '../../../core/errors.ts';
import { type Child, startChild } from '../processes.ts';
import { waitFor } from '../wait.ts';
import { QUICK_START } from './java.ts';
import {
  brokerProperties,
  type ClusterPlan,
  formatProperties,
  type NodeAddress,
  type Properties,
} from './properties.ts';
import { setScramPassword } from './scram.ts';

export interface BrokerOptions {
  /** Laid over the broker's own. */
  readonly properties?: Properties | undefined;
  /** Compiles for throughput rather than for a quick start. */
  readonly optimize?: boolean | undefined;
}

interface BrokerPlan extends ClusterPlan, BrokerOptions {
  readonly clusterId: string;
  readonly classPath: string;
  readonly directory: string;
}

const LOG_LINES_KEPT = 200;

export const randomKafkaId = (): string => randomBytes(16).toString('base64url');

/** One Kafka process. Its data outlasts `kill` and `stop`, so it can start again. */
export class Broker {
  readonly address: NodeAddress;
  /** Its latest warnings and errors. */
  readonly log: string[] = [];
  readonly #plan: BrokerPlan;
  readonly #home: string;
  /** An archive of the JVM's parsed classes, which shortens a start. The first single broker writes it as it exits. */
  readonly #sharedClasses: string;
  #recordedClasses: string | undefined;
  #child: Child | undefined;

  constructor(plan: BrokerPlan, address: NodeAddress) {
    this.address = address;
    this.#plan = plan;
    this.#home = join(plan.directory, `broker-${address.id}`);
    this.#sharedClasses = join(dirname(`${plan.classPath.split(delimiter)[0]}`), 'broker.jsa');
  }

  /** Resolves when the broker serves requests. */
  async start(): Promise<void> {
    const { admin, classPath, optimize } = this.#plan;
    const file = await this.#writeFiles();
    const flags = [...(optimize ? [] : QUICK_START), ...this.#classSharing(), '-Xms256m', '-Xmx1g'];
    const command = ['java', ...flags, '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn', '-cp', classPath];
    const child = startChild([...command, 'kafka.Kafka', file], {
      cwd: this.#home,
      onLine: (line) => this.log.push(line) > LOG_LINES_KEPT && this.log.shift(),
    });
    this.#child = child;
    const exit = new AbortController();
    child.exited.then(() => exit.abort(new OutageError('BROKER_FAILED', `Kafka stopped:\n${this.log.join('\n')}`)));
    const accepts = () => setScramPassword(this.address.adminPort, admin, admin).then(() => true);
    await waitFor('Kafka to start', accepts, { signal: exit.signal });
  }

  /** Shuts down in order, handing its partitions to other brokers first. */
  async stop(): Promise<void> {
    await this.#child?.kill('SIGTERM');
  }

  async kill(): Promise<void> {
    await this.#child?.kill();
  }

  /** Ends the broker for good, by the quickest way. */
  async dispose({ served }: { readonly served: boolean }): Promise<void> {
    if (!served || !this.#recordedClasses) return this.kill();
    await this.stop();
    if (!existsSync(this.#recordedClasses)) return;
    const partial = `${this.#sharedClasses}.${process.pid}`;
    await copyFile(this.#recordedClasses, partial);
    await rename(partial, this.#sharedClasses);
  }

  #classSharing(): string[] {
    if (existsSync(this.#sharedClasses)) return [`-XX:SharedArchiveFile=${this.#sharedClasses}`];
    if (this.#plan.nodes.length > 1) return [];
    this.#recordedClasses = join(this.#home, 'broker.jsa');
    return [`-XX:ArchiveClassesAtExit=${this.#recordedClasses}`, '-Xlog:disable'];
  }

  async #writeFiles(): Promise<string> {
    const data = join(this.#home, 'data');
    if (await mkdir(data, { recursive: true })) {
      // This writes what `kafka-storage format` would, and saves starting a JVM for it.
      const identity = { 'cluster.id': this.#plan.clusterId, 'node.id': this.address.id };
      const meta = { version: 1, ...identity, 'directory.id': randomKafkaId() };
      await writeFile(join(data, 'meta.properties'), formatProperties(meta));
    }
    const file = join(this.#home, 'server.properties');
    const properties = { ...brokerProperties(this.#plan, this.address, data), ...this.#plan.properties };
    await writeFile(file, formatProperties(properties));
    return file;
  }
}

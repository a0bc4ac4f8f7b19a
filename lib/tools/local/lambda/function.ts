import { randomUUID } from 'node:crypto';
import { dirname } from 'node:path';
import type { Duplex } from 'node:stream';
import { type Child, startChild } from '../processes.ts';
import { onMessage, type Report } from './channel.ts';
import { toMegabytes, watchMemory } from './memory.ts';

export interface FunctionSpec {
  /** Without the stack's name, such as `transform`. */
  readonly name: string;
  readonly functionName: string;
  readonly arn: string;
  /** The bundle, and the name that it exports. */
  readonly file: string;
  readonly exported: string;
  readonly memoryMb: number;
  readonly timeoutSeconds: number;
  readonly environment: Readonly<Record<string, string>>;
  readonly runtimeFile: string;
}

export type Invocation = Pick<Report, 'result' | 'error'>;

interface Instance {
  readonly child: Child;
  readonly channel: Duplex;
  cpuMs: number;
  settle?: (outcome: Report | Invocation) => void;
}

/** Runs a bundle as Lambda does: a process for each concurrent invocation, used again, and frozen while idle. */
export class LocalFunction {
  readonly spec: FunctionSpec;
  readonly usage = { invocations: 0, failures: 0, coldStarts: 0, cpuMs: 0, peakMb: 0 };
  readonly #onLine: (line: string) => void;
  readonly #instances = new Set<Instance>();
  #idle: Instance[] = [];

  constructor(spec: FunctionSpec, onLine: (line: string) => void) {
    this.spec = spec;
    this.#onLine = onLine;
  }

  get isBusy(): boolean {
    return this.#instances.size > this.#idle.length;
  }

  /** `event` is JSON on one line. A crash, a timeout and too much memory are errors like a thrown one. */
  async invoke(event: string): Promise<Invocation> {
    const { arn, functionName, memoryMb, timeoutSeconds } = this.spec;
    const instance = this.#idle.pop() ?? this.#start();
    const { promise, resolve } = Promise.withResolvers<Report | Invocation>();
    instance.settle = resolve;
    const timer = setTimeout(resolve, timeoutSeconds * 1000, {
      error: `Task timed out after ${timeoutSeconds} seconds`,
    });
    const stopWatching = watchMemory(instance.child.process.pid, (bytes) => {
      const excess = this.#weigh(bytes);
      if (excess) resolve(excess);
    });
    const context = {
      functionName,
      functionVersion: '$LATEST',
      invokedFunctionArn: arn,
      memoryLimitInMB: `${memoryMb}`,
      awsRequestId: randomUUID(),
      deadline: Date.now() + timeoutSeconds * 1000,
    };
    instance.child.process.kill('SIGCONT');
    instance.channel.write(`${JSON.stringify(context)}\t${event}\n`);
    const outcome = await promise;
    clearTimeout(timer);
    stopWatching();
    const invocation = await this.#finish(instance, outcome);
    this.usage.invocations++;
    if (invocation.error) this.usage.failures++;
    return invocation;
  }

  /** Kills its processes outright. The next invocation starts a new one. */
  async kill(): Promise<void> {
    this.#idle = [];
    await Promise.all([...this.#instances].map(({ child }) => child.kill()));
  }

  /** Halts the invocations that are under way, until they time out or the result is called. */
  freeze(): () => void {
    const busy = [...this.#instances].filter((instance) => !this.#idle.includes(instance));
    const signal = (name: NodeJS.Signals) => {
      for (const { child } of busy) child.process.kill(name);
    };
    signal('SIGSTOP');
    return () => signal('SIGCONT');
  }

  /** Gives the failure, where the process has passed its memory. */
  #weigh(peakBytes: number): Invocation | undefined {
    const [peakMb, { memoryMb }] = [toMegabytes(peakBytes), this.spec];
    this.usage.peakMb = Math.max(this.usage.peakMb, peakMb);
    return peakMb > memoryMb ? { error: `Runtime.OutOfMemory: used ${peakMb} MB of ${memoryMb}` } : undefined;
  }

  async #finish(instance: Instance, outcome: Report | Invocation): Promise<Invocation> {
    if (!('peakBytes' in outcome)) {
      await instance.child.kill();
      return outcome;
    }
    this.usage.cpuMs += outcome.cpuMs - instance.cpuMs;
    instance.cpuMs = outcome.cpuMs;
    const excess = this.#weigh(outcome.peakBytes);
    if (excess) return this.#finish(instance, excess);
    // A process that was killed as it answered must not be used again.
    if (this.#instances.has(instance) && instance.child.process.kill('SIGSTOP')) this.#idle.push(instance);
    return outcome;
  }

  #start(): Instance {
    const { file, exported, runtimeFile, environment, memoryMb } = this.spec;
    // Lambda's runtime gives nine tenths of the memory to the old generation, and a twentieth to each semi-space.
    const heap = [
      `--max-old-space-size=${Math.floor(memoryMb * 0.9)}`,
      `--max-semi-space-size=${Math.floor(memoryMb / 20)}`,
    ];
    const child = startChild([process.execPath, ...heap, runtimeFile, file, exported], {
      cwd: dirname(file),
      env: environment,
      channel: true,
      onLine: this.#onLine,
    });
    const instance: Instance = { child, channel: child.process.stdio[4] as Duplex, cpuMs: 0 };
    // A broken channel means a dead process, which `exited` reports.
    instance.channel.on('error', () => {});
    onMessage(instance.channel, (message) => instance.settle?.(JSON.parse(message)));
    child.exited.then(() => {
      this.#instances.delete(instance);
      this.#idle = this.#idle.filter((other) => other !== instance);
      instance.settle?.({
        error: `Runtime exited with ${child.process.signalCode ?? `status ${child.process.exitCode}`}`,
      });
    });
    this.#instances.add(instance);
    this.usage.coldStarts++;
    return instance;
  }
}

import { readFileSync } from 'node:fs';
import { startChild } from '../../lib/tools/local/processes.ts';
import { waitFor } from '../../lib/tools/local/wait.ts';
import type { FeedMessage } from '../feed.ts';
import { javaArguments } from '../peers/java.ts';
import { type Cost, PARTITIONS, type Rig } from './rig.ts';
import { mappingOf } from './stages.ts';

const TICKS_A_SECOND = 100;
const KAFKA = 'org.apache.kafka.common';

const usageOf = (pid: number | undefined) => {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'latin1').split(' ').slice(13, 15);
  const peakKb = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'latin1'))?.[1];
  return { cpuSeconds: (Number(user) + Number(system)) / TICKS_A_SECOND, peakMb: Math.ceil(Number(peakKb) / 1024) };
};

const endpoint = (
  { local: { cluster } }: Rig,
  topic: string,
  options: Record<string, string | number | boolean>,
): string => {
  const { username, password } = cluster.superUser;
  const all = {
    brokers: cluster.bootstrap.join(),
    securityProtocol: 'SASL_SSL',
    saslMechanism: 'SCRAM-SHA-512',
    saslJaasConfig: `RAW(${KAFKA}.security.scram.ScramLoginModule required username="${username}" password="${password}";)`,
    sslTruststoreType: 'PEM',
    sslTruststoreLocation: cluster.caFile,
    ...options,
  };
  return `kafka:${topic}?${Object.entries(all)
    .map((pair) => pair.join('='))
    .join('&')}`;
};

/** Has one JVM work off each of `backlogs` in turn, with our batch size, codec and acknowledgements. */
export const runCamel = async (
  rig: Rig,
  step: 'convert' | 'parse',
  backlogs: readonly (readonly FeedMessage[])[],
): Promise<Cost[]> => {
  const groupId = `camel-${step}`;
  const [input, output] = [`${groupId}.in`, `${groupId}.out`];
  const topics = [input, output].map((topic) => ({ topic, numPartitions: PARTITIONS }));
  await rig.local.cluster.admin.createTopics({ topics, waitForLeaders: false });
  await waitFor('the new topics to have leaders', () => Promise.all([input, output].map(rig.count)));
  const from = endpoint(rig, input, {
    groupId,
    autoOffsetReset: 'earliest',
    batching: true,
    maxPollRecords: mappingOf(rig, 'transform').batchSize,
    // How long a last, short batch waits to be filled.
    pollTimeoutMs: 100,
    breakOnFirstError: true,
    valueDeserializer: `${KAFKA}.serialization.ByteArrayDeserializer`,
  });
  const to = endpoint(rig, output, {
    requestRequiredAcks: 'all',
    compressionCodec: rig.operator.settings.compression,
    'additionalProperties.compression.gzip.level': 1,
    producerBatchSize: 2 ** 19,
    lingerMs: 5,
    // It would keep an exchange for each record's offset, which nothing reads.
    recordMetadata: false,
    valueSerializer: `${KAFKA}.serialization.ByteArraySerializer`,
  });
  const jvmOptions = ['-Xms1g', '-Xmx1g', '-Dorg.slf4j.simpleLogger.defaultLogLevel=error'];
  const java = await javaArguments({ folder: 'camel', mainClass: 'CamelRoute', jvmOptions });
  const camel = startChild(['java', ...java, step, from, to], { onLine: (line) => console.error(`Camel: ${line}`) });
  const died = camel.exited.then(() => 'died' as const);
  try {
    const costs: Cost[] = [];
    for (const messages of backlogs) {
      // Halted while its topic fills, so that it too gets full batches.
      camel.process.kill('SIGSTOP');
      await rig.send(input, messages);
      const start = { wall: performance.now(), ...usageOf(camel.process.pid) };
      camel.process.kill('SIGCONT');
      if (await Promise.race([died, rig.caughtUp(groupId, input)])) throw new Error('Camel exited');
      const { cpuSeconds, peakMb } = usageOf(camel.process.pid);
      costs.push({
        wallSeconds: (performance.now() - start.wall) / 1000,
        cpuSeconds: cpuSeconds - start.cpuSeconds,
        peakMb,
      });
    }
    if ((await rig.count(output)) !== (await rig.count(input)))
      throw new Error('Camel did not pass on each message once');
    return costs;
  } finally {
    await camel.kill();
  }
};

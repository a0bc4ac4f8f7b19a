import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { join } from 'node:path';
import { FrameReader, toFrame } from '../lib/hl7v2/mllp/frames.ts';
import { clientProperties } from '../lib/infra/admin/client-properties.ts';
import { type Child, freePorts, LOOPBACK, makeScratchDirectory, startChild } from '../lib/tools/local/processes.ts';
import { generateFeed } from './feed.ts';
import { javaArguments } from './peers/java.ts';
import { atLeast } from './targets.ts';

// Loaded by address, since tests are not type-checked.
const support = (name: string) => import(new URL(`../test/support/${name}.ts`, import.meta.url).href);
const [{ startTestPipeline }, { startListener }] = await Promise.all([support('pipeline'), support('listener')]);

const [CONNECTIONS, WARM_UP_MS, MEASURED_MS] = [16, 15_000, 10_000];
const frames = Array.from(generateFeed(5000, 7), ({ bytes }) => toFrame(bytes));

/** Each connection waits for a message's ACK before it sends the next. Gives messages a second. */
const drive = async (port: number, durationMs: number): Promise<number> => {
  const started = performance.now();
  let sent = 0;
  const converse = async () => {
    const [socket, reader] = [connect({ host: LOOPBACK, port, noDelay: true }), new FrameReader()];
    const sendNext = () => socket.write(frames[sent++ % frames.length] as Buffer);
    socket.on('data', (chunk: Buffer) => {
      for (const { bytes } of reader.push(chunk)) {
        if (!bytes.includes('MSA|AA|')) throw new Error(`A message was turned away: ${bytes}`);
        if (performance.now() - started < durationMs) sendNext();
        else socket.destroy();
      }
    });
    sendNext();
    await once(socket, 'close');
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, converse));
  return sent / ((performance.now() - started) / 1000);
};

const startPeer = async (args: readonly string[]): Promise<Child> => {
  const { promise, resolve, reject } = Promise.withResolvers<void>();
  const java = await javaArguments({ folder: 'hapi-mllp', mainClass: 'HapiMllp' });
  const peer = startChild(['java', ...java, ...args], {
    onLine: (line) => (line === 'Listening' ? resolve() : console.error(line)),
  });
  peer.exited.then(() => reject(new Error('HAPI did not start')));
  return promise.then(() => peer);
};

const measure = async (name: string, port: number, server: Child): Promise<number> => {
  await drive(port, WARM_UP_MS);
  const rate = await drive(port, MEASURED_MS);
  await server.kill();
  console.log(`${name.padEnd(10)}${Math.round(rate).toLocaleString('en').padStart(8)} messages a second`);
  return rate;
};

console.log(
  `${CONNECTIONS} connections, each waiting for its ACK; one broker over TLS, acks=all, no linger, gzip; warmed.`,
);
const scratch = await makeScratchDirectory();
const pipeline = await startTestPipeline({
  configFile: join(import.meta.dirname, '../test/pipeline/listener/listener.config.ts'),
  deployment: { partitions: 12 },
  parameters: { TransformEnabled: 'false' },
  kafka: { optimize: true },
});
try {
  const { cluster } = pipeline;
  const [ourPort = 0, peerPort = 0] = await freePorts(2);
  const properties = join(scratch.path, 'client.properties');
  const login = clientProperties(
    { ...cluster.superUser, brokers: cluster.bootstrap, groupId: undefined, isProducer: true },
    'java',
  );
  await writeFile(properties, `${login}\nssl.truststore.type=PEM\nssl.truststore.location=${cluster.caFile}\n`);

  // Ours goes first, so that it is the one that meets a cold broker.
  const ours = await measure('Wardwire', ourPort, await startListener(pipeline, ourPort));
  const peer = await measure('HAPI', peerPort, await startPeer([`${peerPort}`, pipeline.topics.hl7v2, properties]));
  atLeast("messages a second, as a multiple of HAPI's", ours / peer, 1);
} finally {
  await pipeline.stop();
  await scratch.remove();
}

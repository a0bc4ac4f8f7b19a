// The main module of the listener's container.
import { z } from 'zod';
import { createConverter } from '../lib/convert/converter.ts';
import { readSettings } from '../lib/core/settings.ts';
import { count, flushMetrics, logger } from '../lib/core/telemetry.ts';
import config from '../lib/pipeline/config/bundled.ts';
import { ingest } from '../lib/pipeline/ingest/ingest.ts';
import { startListener } from '../lib/pipeline/listener/listener.ts';
import { readTopics } from '../lib/pipeline/topology/stages.ts';
import { readSecret } from '../lib/runtime/aws/secrets.ts';
import { sharedProducer } from '../lib/runtime/kafka/resources.ts';

const METRICS_EVERY_MS = 10_000;
const Tls = z.object({ certificate: z.string(), privateKey: z.string(), clientCa: z.string().optional() });

const { listenerHost, listenerPorts } = readSettings(['listenerHost', 'listenerPorts']);
const topic = readTopics().hl7v2;
const converter = createConverter({ config });
const producer = sharedProducer();

const listener = await startListener({
  host: listenerHost,
  ports: await Promise.all(
    listenerPorts.map(async (port) => ({
      ...port,
      tls: port.tlsSecretArn ? await readSecret(port.tlsSecretArn, Tls) : undefined,
    })),
  ),
  // Senders commonly wait 30 seconds for an answer.
  store: (messages) =>
    producer.send(
      messages.map((bytes) => ingest(converter, topic, bytes).record),
      AbortSignal.timeout(20_000),
    ),
  onVerdict: (feed, { kind }) => count(kind === 'stored' ? 'PositiveAcks' : 'NegativeAcks', 1, { feed }),
  onTrouble: (feed, cause) => logger.warn(cause, { feed }),
});
logger.info('Listening', { ports: listener.ports });
setInterval(flushMetrics, METRICS_EVERY_MS).unref();

process.once('SIGTERM', async () => {
  await listener.stop();
  producer.close();
  flushMetrics();
});

import { join } from 'node:path';
import { Hl7Message } from '@medplum/core';
import { Hl7Client } from '@medplum/hl7';
import { freePorts, LOOPBACK } from '../../../lib/tools/local/processes.ts';
import { startListener } from '../../support/listener.ts';
import { labResult } from '../../support/messages.ts';
import { startTestPipeline, waitFor } from '../../support/pipeline.ts';
import { startSubscriber } from '../../support/subscriber.ts';

const [CONNECTIONS, MESSAGES, PATIENTS] = [8, 10_000, 200];
const MARKER = 'Zyxwvut';

let pipeline;
let subscriber;
let port;
let listener;
const printed = [];

const startContainer = async () => {
  listener = await startListener(pipeline, port, printed);
};

beforeAll(async () => {
  subscriber = await startSubscriber();
  [port] = await freePorts(1);
  pipeline = await startTestPipeline({
    configFile: join(import.meta.dirname, 'listener.config.ts'),
    subscriptions: [subscriber.subscription('results', 'Observation?')],
  });
  await startContainer();
});
afterAll(async () => {
  await listener?.kill();
  await subscriber.close();
  await pipeline.stop();
});

const result = (number) => Hl7Message.parse(labResult({ patient: `${MARKER}${number % PATIENTS}`, number }));

/** As an interface engine does it: one message at a time, and again on a new connection until it is accepted. */
const connectSender = (timeoutMs) => {
  let client;
  const close = async () => client?.close().catch(() => {});
  const tryOnce = async (message) => {
    client ??= new Hl7Client({ host: LOOPBACK, port });
    const code = await client.sendAndWait(message, { timeoutMs }).then(
      (answer) => answer.getSegment('MSA').getField(1).toString(),
      () => 'lost',
    );
    if (code !== 'AA') [, client] = [await close(), undefined];
    return code;
  };
  return { tryOnce, close, send: (message) => waitFor('an AA', async () => (await tryOnce(message)) === 'AA') };
};

test('every acknowledged message is delivered in order, though the listener is killed and stopped', async () => {
  let acknowledged = 0;
  const sending = Array.from({ length: CONNECTIONS }, async (_, first) => {
    // The client does not notice a lost connection while it waits.
    const sender = connectSender(3000);
    for (let number = first; number < MESSAGES; number += CONNECTIONS, acknowledged++)
      await sender.send(result(number));
    await sender.close();
  });
  for (const [after, signal] of [
    [1000, 'SIGKILL'],
    [3000, 'SIGTERM'],
    [5000, 'SIGKILL'],
  ]) {
    await waitFor('more acknowledgements', () => acknowledged > after);
    await listener.kill(signal);
    await startContainer();
  }
  await Promise.all(sending);
  await pipeline.drained({ timeoutMs: 500_000 });

  const values = [...new Set(subscriber.resourcesOf('results').map(({ valueQuantity }) => valueQuantity.value))];
  const byPatient = (numbers) => Object.groupBy(numbers, (number) => number % PATIENTS);
  expect(byPatient(values)).toEqual(byPatient(Array.from({ length: MESSAGES }, (_, number) => number)));
});

test('with the broker down nothing gets a positive ACK, and the log names no patient', async () => {
  const sender = connectSender(60_000);
  await pipeline.cluster.brokers[0].kill();
  expect([await sender.tryOnce(result(1)), await sender.tryOnce(result(2))]).toEqual(['AR', 'AR']);
  await listener.kill('SIGTERM');
  expect(listener.process.exitCode).toBe(0);
  expect(printed.join('\n')).toMatch(/Kafka failed while writing[\s\S]*"NegativeAcks"/);
  expect(printed.join('\n')).not.toContain(MARKER);
});

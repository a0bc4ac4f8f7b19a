// The runner fails an invocation that passes its function's memory or timeout, so each case also proves that it fits.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePorts, LOOPBACK } from '../../lib/tools/local/processes.ts';
import { startListener } from '../support/listener.ts';
import { labResult, patientUpdate } from '../support/messages.ts';
import { startTestPipeline, waitFor } from '../support/pipeline.ts';
import { startSubscriber } from '../support/subscriber.ts';

const DELIVER_TIMEOUT_SECONDS = 10;

let pipeline;
let subscriber;

const range = (count) => Array.from({ length: count }, (_, index) => index);
const subscribe = (id, criteria) => pipeline.subscriptions.put(subscriber.subscription(id, criteria));

/** Holds a stage back until it has a record waiting for each message. */
const sendAsOneBatch = async (stage, messages) => {
  const poller = pipeline.poller(stage);
  poller.pause();
  await pipeline.send(messages);
  await waitFor(`${stage} to fetch`, () => poller.waiting >= messages.length);
  poller.resume();
};

const expectFinished = async () => {
  await pipeline.drained({ timeoutMs: 500_000 });
  expect(await pipeline.errors()).toEqual([]);
  expect(pipeline.problems.filter(({ line }) => /^(Runtime|Task timed out)/.test(line))).toEqual([]);
};

beforeAll(async () => {
  subscriber = await startSubscriber();
  pipeline = await startTestPipeline({
    configFile: join(import.meta.dirname, '../pipeline/listener/listener.config.ts'),
    parameters: { TransformBatchSize: 10_000, DeliverTimeoutSeconds: DELIVER_TIMEOUT_SECONDS },
  });
});
afterAll(() => Promise.all([pipeline.stop(), subscriber.close()]));

test('a 10 MB PDF goes from MLLP to the subscriber', async () => {
  await subscribe('reports', 'DocumentReference?subject:identifier=PDF');
  const pdf = Buffer.concat([Buffer.from('%PDF-1.7\n'), randomBytes(10_000_000)]).toString('base64');
  const more = [`OBX|2|ED|11502-2^Laboratory report^LN||^application^pdf^Base64^${pdf}||||||F`];
  const [port] = await freePorts(1);
  const listener = await startListener(pipeline, port);
  const socket = connect(port, LOOPBACK);
  socket.write(`\x0b${labResult({ patient: 'PDF', number: 1, more })}\x1c\r`);
  const [acknowledgement] = await once(socket, 'data');
  socket.destroy();
  await listener.kill();

  expect(`${acknowledgement}`).toContain('MSA|AA|M1');
  await expectFinished();
  const [{ content }] = subscriber.resourcesOf('reports');
  // Not `toBe`, which would print both.
  expect(content[0].attachment.data === pdf).toBe(true);
});

test('a 6 MB event whose bundles are ten times larger goes through', async () => {
  await subscribe('glucose', 'Observation?code=2345-7&value-quantity=ge1000');
  const more = range(60).map(
    (index) => `OBX|${index + 2}|NM|T${index}^Test ${index}^L||${index}|mg/dL^^UCUM|1-9|N|||F`,
  );
  const messages = range(1600).map((index) => labResult({ patient: `BIG${index % 100}`, number: 1000 + index, more }));
  const transform = pipeline.function('transform');
  const invoke = transform.invoke.bind(transform);
  const eventSizes = [];
  transform.invoke = (event) => eventSizes.push(event.length) && invoke(event);

  await sendAsOneBatch('transform', messages);
  await expectFinished();

  expect(eventSizes[0]).toBeGreaterThan(6_000_000);
  let bundleBytes = 0;
  await pipeline.scan(pipeline.topics.bundles, ({ key, value }) => {
    if (key.includes('BIG')) bundleBytes += value.length;
  });
  expect(bundleBytes).toBeGreaterThan(10 * eventSizes.reduce((sum, size) => sum + size));
  expect(new Set(subscriber.resourcesOf('glucose').map(({ id }) => id)).size).toBe(messages.length);
});

test('a batch that cannot finish within the timeout is finished by the next invocations, in order', async () => {
  await subscribe('slow', 'Observation?subject:identifier=SLOW');
  const numbers = range(40).map((index) => 100 + index);
  subscriber.answer = () => sleep((1500 * DELIVER_TIMEOUT_SECONDS) / numbers.length, { status: 200 });
  await sendAsOneBatch(
    'deliver',
    numbers.map((number) => labResult({ patient: 'SLOW', number })),
  );
  await expectFinished();
  subscriber.answer = () => ({ status: 200 });
  expect([...new Set(subscriber.resourcesOf('slow').map(({ valueQuantity }) => valueQuantity.value))]).toEqual(numbers);
});

test('one event that matches 10,000 subscriptions reaches them all', async () => {
  await pipeline.subscriptions.seed(
    range(10_000).map((index) => subscriber.subscription(`many-${index}`, 'Patient?identifier=MANY')),
  );
  await pipeline.send(patientUpdate({ patient: 'MANY', number: 1 }));
  await expectFinished();
  expect(new Set(subscriber.delivered.map(({ path }) => path).filter((path) => path.startsWith('/many-'))).size).toBe(
    10_000,
  );
});

test('a message that no stage could carry is refused, and one just within the limit goes through', async () => {
  await subscribe('visits', 'Encounter?subject:identifier=CROWDED');
  const admission = (number, doctors) =>
    `${patientUpdate({ patient: 'CROWDED', number }).replace('A31^ADT_A05', 'A01^ADT_A01')}PV1|1|I|||||${Array(doctors).fill('1^D').join('~')}||||||||||||V1\r`;
  await pipeline.send([admission(1, 490_000), admission(2, 80_000)]);
  await pipeline.drained({ timeoutMs: 500_000 });
  expect(await pipeline.errors()).toMatchObject([{ stage: 'transform', code: 'HL7_TOO_LARGE', position: 'PV1-7' }]);
  expect(pipeline.problems.filter(({ line }) => /^Runtime/.test(line))).toEqual([]);
  expect(subscriber.resourcesOf('visits').at(-1).participant.length).toBe(80_000);
});

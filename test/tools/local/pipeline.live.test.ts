import { readFile, writeFile } from 'node:fs/promises';
import kafkajs from 'kafkajs';
import { brokenMessage, labResult } from '../../support/messages.ts';
import { startTestPipeline, waitFor } from '../../support/pipeline.ts';
import { lambdaEvent } from '../../support/stage.ts';
import { startSubscriber } from '../../support/subscriber.ts';

let pipeline;
let subscriber;
let lastNumber = 0;

/** `rounds` results for each patient, interleaved. */
const results = (patients, rounds) =>
  Array.from({ length: rounds }).flatMap(() => patients.map((patient) => ({ patient, number: ++lastNumber })));
const names = (prefix, count) => Array.from({ length: count }, (_, index) => `${prefix}${index}`);
const numbersByPatient = (list) =>
  Object.fromEntries(
    [...Map.groupBy(list, ({ patient }) => patient)].map(([patient, own]) => [
      patient,
      own.map(({ number }) => number),
    ]),
  );

const expectDeliveredInOrder = (sent) => {
  const firsts = new Map(subscriber.delivered.map(({ headers, resource }) => [headers['webhook-id'], resource]));
  const arrived = [...firsts.values()].map(({ subject, valueQuantity }) => ({
    patient: subject.identifier.value,
    number: valueQuantity.value,
  }));
  expect(numbersByPatient(arrived)).toEqual(numbersByPatient(sent));
};

const archivedAs = async (message) =>
  (await pipeline.errors()).filter(({ value }) => value === Buffer.from(message).toString('base64'));

beforeAll(async () => {
  subscriber = await startSubscriber();
  pipeline = await startTestPipeline({
    subscriptions: [subscriber.subscription('results', 'Observation')],
    parameters: { TransformTimeoutSeconds: 10, DeliverTimeoutSeconds: 10 },
  });
});
beforeEach(() => {
  subscriber.delivered.length = 0;
});
afterAll(() => Promise.all([pipeline.stop(), subscriber.close()]));

test('200 patients with 5 interleaved results each arrive in order', async () => {
  const sent = results(names('A', 200), 5);
  await pipeline.send(sent.map(labResult));
  await pipeline.drained();
  expectDeliveredInOrder(sent);
  expect(subscriber.delivered[0]).toMatchObject({
    method: 'PUT',
    path: expect.stringMatching(/^\/results\/Observation\/./),
  });
});

test('a broken message lands in the archive, with an alert, and its neighbours are delivered', async () => {
  const sent = results(['B'], 2);
  const broken = Buffer.from(
    labResult({ patient: 'B', number: ++lastNumber }).replace('TESTER', 'T\xffSTER'),
    'latin1',
  );
  const keyless = brokenMessage(++lastNumber);
  await pipeline.send([labResult(sent[0]), broken, keyless, labResult(sent[1])]);
  await pipeline.drained();
  expectDeliveredInOrder(sent);
  expect(await archivedAs(broken)).toMatchObject([{ stage: 'transform', code: 'HL7_BAD_CHARSET' }]);
  expect(await archivedAs(keyless)).toMatchObject([{ stage: 'transform', position: 'PID-3' }]);
  expect(pipeline.alerts.map(({ message }) => message).join()).toContain('in transform');
});

test('a function that is killed in mid-batch loses nothing', async () => {
  const sent = results(names('C', 10), 5);
  const deliver = pipeline.function('deliver');
  const { failures } = deliver.usage;
  const answer = subscriber.answer;
  subscriber.answer = async (request) => {
    if (subscriber.delivered.length < 20) return answer(request);
    subscriber.answer = answer;
    await deliver.kill();
    throw new Error('the caller is gone');
  };
  await pipeline.send(sent.map(labResult));
  await pipeline.drained();
  expect(deliver.usage.failures).toBeGreaterThan(failures);
  expectDeliveredInOrder(sent);
});

test('a wrong SCRAM password commits nothing and says so, and the right one is picked up', async () => {
  const { password } = pipeline.login('transform');
  await pipeline.changePassword('transform', 'wrong', { secretOnly: true });
  await pipeline.function('transform').kill();
  const sent = results(['D'], 3);
  await pipeline.send(sent.map(labResult));
  const says = ({ name, line }) => name === 'transform' && line.includes('Kafka authentication failed');
  await waitFor('two failed attempts', () => pipeline.logs.filter(says).length > 2);
  expect((await pipeline.backlog()).lag.get('transform')).toBe(3);
  expect(pipeline.poller('transform').lastResult).toContain('refuse the user name or password');
  expect(subscriber.delivered).toEqual([]);

  await pipeline.changePassword('transform', password);
  await pipeline.drained();
  expectDeliveredInOrder(sent);
});

test('a record that always kills its function ends in the archive', async () => {
  // The converter's input is decoded by this call, so the marked message ends the process while it is handled.
  const { file } = pipeline.function('transform').spec;
  const trap = `{ const { toString } = Buffer.prototype; Buffer.prototype.toString = function (...args) {
    const text = toString.apply(this, args);
    if (text.startsWith('MSH') && text.includes('LETHAL')) process.kill(process.pid, 'SIGKILL');
    return text; }; }`;
  await writeFile(file, trap + (await readFile(file, 'utf8')));
  await pipeline.function('transform').kill();

  const sent = results(['E'], 2);
  const lethal = labResult({ patient: 'E', number: ++lastNumber, order: 'LETHAL' });
  await pipeline.send([labResult(sent[0]), lethal, labResult(sent[1])]);
  await pipeline.drained();
  expect(await archivedAs(lethal)).toMatchObject([{ stage: 'transform', code: 'KILLS_FUNCTION' }]);
  expectDeliveredInOrder(sent);
});

test('a large record that a trigger passed over is reported, and a small one that it filtered out is not', async () => {
  const topic = pipeline.topics.hl7v2;
  // It stays paused, so that this test decides what the function is handed.
  pipeline.poller('transform').pause();
  const session = pipeline.cluster.connect();
  const producer = session.kafka.producer();
  await producer.connect();
  const values = ['first', 'filtered', Buffer.alloc(7_000_000), 'last'];
  const messages = values.map((value) => ({ partition: 0, value }));
  const [{ baseOffset }] = await producer.send({ topic, messages, compression: kafkajs.CompressionTypes.GZIP });
  await producer.disconnect();
  const first = Number(baseOffset);

  for (const index of [0, 3]) {
    const event = lambdaEvent([{ topic, offset: first + index, value: values[index] }]);
    expect((await pipeline.function('transform').invoke(JSON.stringify(event))).error).toBeUndefined();
  }
  const linesWith = (text) =>
    pipeline.logs.filter(({ line }) => line.includes(text)).map(({ line }) => JSON.parse(line));
  await waitFor('the metric', () => linesWith('RecordsSkipped').length > 0);
  expect(linesWith('RecordsSkipped')).toMatchObject([{ service: 'transform', RecordsSkipped: 1 }]);
  expect(linesWith('passed over')).toMatchObject([{ record: `${topic}:0:${first + 2}` }]);
});

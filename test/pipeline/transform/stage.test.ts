import { jest } from '@jest/globals';
import { flushMetrics } from '../../../lib/core/telemetry.ts';
import { createConverter } from '../../../lib/index.ts';
import { createTransformStage } from '../../../lib/pipeline/transform/stage.ts';
import { brokenMessage, labResult, patientUpdate } from '../../support/messages.ts';
import { stageHarness } from '../../support/stage.ts';

const setUp = (config = {}, note = async () => {}) =>
  stageHarness(
    createTransformStage({ converter: createConverter({ config }), bundlesTopic: 'bundles', feedLog: { note } }),
  );

const metric = (name) => {
  const write = jest.spyOn(process.stdout, 'write').mockImplementation(() => true);
  flushMetrics();
  const lines = write.mock.calls.map(([line]) => JSON.parse(line));
  write.mockRestore();
  return lines.find((line) => name in line)?.[name] ?? 0;
};

test("a bundle takes its patient's key, and a repeat its original's id", async () => {
  const harness = setUp();
  const [first, second] = [1, 2].map((number) => labResult({ patient: 'P1', number }));
  await harness.run([first, brokenMessage(3), second, first.replaceAll('\r', '\n')].map((value) => ({ value })));
  const ids = harness.outputs().map(({ headers }) => headers['wardwire-event-id']);
  expect(harness.outputs().map(({ key }) => key)).toEqual(['WARD|P1', 'WARD|P1', 'WARD|P1']);
  expect(ids.map((id) => ids.indexOf(id))).toEqual([0, 1, 0]);
  expect(harness.errors()).toMatchObject([{ position: 'PID-3', value: brokenMessage(3) }]);
});

test('an ignored type is counted and audited, and is no error', async () => {
  const harness = setUp({ feeds: { WARD: { ignore: ['ADT^A31'] } } });
  await harness.run([{ value: patientUpdate({ patient: 'P1', number: 1 }) }]);
  expect([harness.outputs(), harness.errors(), metric('MessagesIgnored')]).toEqual([[], [], 1]);
  expect(harness.audit()).toMatchObject([{ note: { controlId: 'M1', ignored: true } }]);
});

test.each([
  [['WARD|P1', 'WARD|P1'], 0],
  [['P1', 'P1'], 0],
  [['M1', 'M2'], 1],
  [[undefined, undefined], 2],
])("one patient's input keyed %j counts %i as not keyed by patient", async (keys, expected) => {
  metric('');
  await setUp().run(keys.map((key, number) => ({ key, value: labResult({ patient: 'P1', number }) })));
  expect(metric('InputNotKeyedByPatient')).toBe(expected);
});

test("a feed's time is noted, and a failure to note it holds up nothing", async () => {
  const note = jest.fn(() => Promise.reject(new Error('down')));
  await setUp({}, note).run([{ value: labResult({ patient: 'P1', number: 1 }), timestamp: 5 }]);
  expect(note).toHaveBeenCalledWith(new Map([['WARD', 5]]));
});

test("a converter's bug sends its message to the error topic at once, and quotes nothing of it", async () => {
  const convert = (bytes) => JSON.parse(bytes);
  const feedLog = { note: async () => {} };
  const harness = stageHarness(createTransformStage({ converter: { convert }, bundlesTopic: 'bundles', feedLog }));
  await harness.run([{ value: 'Vale' }]);
  expect(harness.errors()).toMatchObject([
    { code: 'CONVERSION_FAILED', message: expect.not.stringContaining('Vale'), value: 'Vale' },
  ]);
});

test.each([
  ['names no patient', brokenMessage(1), {}],
  ['has a wrapped line', `${patientUpdate({ patient: 'P1', number: 1 })}Main Street\r`, {}],
  ['is in the wrong charset', Buffer.from(`${brokenMessage(1)}NTE|1||ä`, 'latin1'), {}],
  ['fails its repair hook', patientUpdate({ patient: 'P1', number: 1 }), { repair: () => JSON.parse('') }],
])('a feed is heard from by a message that %s', async (_, value, settings) => {
  metric('');
  const note = jest.fn(async () => {});
  const harness = setUp({ feeds: { WARD: settings } }, note);
  await harness.run([{ value, timestamp: 5 }]);
  expect(note).toHaveBeenCalledWith(new Map([['WARD', 5]]));
  expect([harness.errors().length, metric('FeedMessages')]).toEqual([1, 1]);
});

// A device that sends all its readings under one number.
import { storePipeline } from '../pipeline/store/pipeline.ts';
import { danglingIn, mirrorOf } from './subscriber.ts';
import { chartOf, obr, obx, pid } from './ward.ts';

const at = (minute) =>
  `${new Date(Date.UTC(2024, 4, 1, 0, minute)).toISOString().replace(/\D/g, '').slice(0, 12)}+0000`;
const reading = (minute, fields, status = 'F') =>
  [
    `MSH|^~\\&|MONITOR|EAST|WW|HUB|${at(minute)}||ORU^R01|${minute}|P|2.5.1`,
    pid('1001^^^EAST^MR'),
    obr({ 7: at(minute), 25: status, ...fields }),
    obx('8867-4', minute, status, { 14: at(minute) }),
  ].join('\r');
const readings = (length, fields) => Array.from({ length }, (_, minute) => reading(minute, fields));

test.each([
  ['both numbers', {}],
  ["the filler's number", { 2: '' }],
  ["the placer's number", { 3: '' }],
  ['a short number', { 2: '', 3: '42' }],
])('with %s, a section stops growing and no reading is lost or doubled', async (_, numbers) => {
  const pipeline = storePipeline();
  const all = readings(240, numbers);
  const unitsOf = async (messages) => {
    const before = pipeline.charts.table.units.read;
    await pipeline.send(...messages);
    return pipeline.charts.table.units.read - before;
  };
  await unitsOf(all.slice(0, 80));
  const early = await unitsOf(all.slice(80, 81));
  await unitsOf(all.slice(81, -1));
  expect(await unitsOf(all.slice(-1))).toBeLessThanOrEqual(early);
  expect(await pipeline.send(all[5], all[200])).toEqual([]);

  const held = mirrorOf(pipeline.outputs());
  const { all: every, follow } = chartOf(held, '');
  const values = every('DiagnosticReport').map(({ result }) => result.map((each) => follow(each).valueQuantity.value));
  expect(values).toEqual(all.map((_, minute) => [minute]));
  expect(danglingIn(held)).toEqual([]);
});

test.each([
  ['a withdrawal with no time', reading(99, { 7: '', 25: 'X' })],
  ['a correction with an unknown time', reading(99, {}, 'C')],
])('%s is refused', async (_, revision) => {
  const pipeline = storePipeline();
  await pipeline.send(...readings(20));
  expect(await pipeline.send(revision)).toEqual([]);
  expect(pipeline.errors()).toMatchObject([{ code: 'RESULT_AMBIGUOUS' }]);
});

test('readings that all have one OBR-7 are refused past a hundred', async () => {
  const pipeline = storePipeline();
  await pipeline.send(...readings(101, { 7: at(0) }));
  expect(pipeline.errors()).toMatchObject([{ code: 'REPORT_TOO_LONG' }]);
  expect(chartOf(mirrorOf(pipeline.outputs()), '').all('Observation')).toHaveLength(100);
});

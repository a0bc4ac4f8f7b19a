import { readFileSync } from 'node:fs';
import { createMemoryPipeline } from 'wardwire/testing';
import { mirrorOf } from '../../chart/subscriber.ts';
import { obr, obx, pid } from '../../chart/ward.ts';
import { toRecord } from '../../pipeline/store/messages.ts';
import { storePipeline } from '../../pipeline/store/pipeline.ts';

const message = (type, hour, ...segments) =>
  [`MSH|^~\\&|EHR|EAST|||20240601${hour}00+0000||${type}|M${hour}|P|2.5.1`, ...segments].join('\n');

const FEED = readFileSync('examples/feed.hl7', 'utf8');

test('the example feed gives the errors, matches and charts of the whole pipeline', async () => {
  const pipeline = await createMemoryPipeline({ subscriptions: 'examples/subscriptions.json' });
  const { errors, matches } = await pipeline.send(readFileSync('examples/feed.hl7'));
  expect(errors).toMatchObject([{ number: 6, code: 'HL7_NO_PATIENT_ID', position: 'PID-3' }]);
  expect(new Set(matches.map(({ subscription }) => subscription))).toEqual(
    new Set(['critical-troponin', 'high-glucose', 'inpatients', 'discharges', 'patients']),
  );
  const chart = pipeline.chart('9900417');
  expect(chart.patient).toBe(pipeline.chart('RIVERSIDE|4471902').patient);
  expect(chart.all('Observation').map(({ valueQuantity }) => valueQuantity.value)).toEqual([412]);
  expect(chart.all('Encounter').map(({ status }) => status)).toEqual(['finished']);
  expect(pipeline.all('Observation')).toHaveLength(5);
});

test('its resources are those of the store stage under the runner', async () => {
  const messages = FEED.split(/(?=MSH\|)/).toSpliced(5, 1);
  const [inMemory, staged] = [await createMemoryPipeline(), storePipeline()];
  for (const each of messages) await staged.send(toRecord(each));
  // Nothing waits between these, and they still keep their order.
  await Promise.all(messages.map(inMemory.send));
  const timeless = (resource) => ({ ...resource, meta: { ...resource.meta, lastUpdated: undefined } });
  for (const [type, held] of Map.groupBy(mirrorOf(staged.outputs()), ({ resourceType }) => resourceType))
    expect(inMemory.all(type).map(timeless)).toEqual(held.map(timeless));
});

test('a repeat changes nothing, and what the charts refuse is an error', async () => {
  const pipeline = await createMemoryPipeline();
  const result = message('ORU^R01', 10, pid(), obr({ 25: 'F' }), obx('2823-3', 4, 'F'));
  expect((await pipeline.send(result)).events).not.toEqual([]);
  expect(await pipeline.send(result)).toEqual({ errors: [], warnings: [], events: [], matches: [] });
  const withdrawal = message('ORU^R01', 11, pid(), obr({ 7: '202406010500+0000', 25: 'X' }));
  expect(await pipeline.send(withdrawal)).toMatchObject({ errors: [{ code: 'RESULT_AMBIGUOUS' }], events: [] });
});

test("where one patient's part of a message is refused, the others' are in that send's events and the chart", async () => {
  const pipeline = await createMemoryPipeline({ subscriptions: [{ id: 'results', criteria: 'Observation' }] });
  await pipeline.send(message('ORU^R01', 10, pid(), obr({ 25: 'F' }), obx('2823-3', 4, 'F')));
  const refused = [pid(), obr({ 7: '202406010500+0000', 25: 'X' })];
  const stored = [pid('1002^^^EAST^MR'), obr({ 3: 'F2', 25: 'F' }), obx('2823-3', 5, 'F')];
  expect(await pipeline.send(message('ORU^R01', 11, ...refused, ...stored))).toMatchObject({
    errors: [{ code: 'RESULT_AMBIGUOUS' }],
    matches: [{ resource: { valueQuantity: { value: 5 } } }],
  });
  expect(pipeline.chart('1002').all('Observation')).toHaveLength(1);
});

test("bytes are read in the feed's character set, text as it is, and an ignored type is passed over", async () => {
  const config = { feeds: { EAST: { charset: 'windows-1252', ignore: ['QRY'] } } };
  const pipeline = await createMemoryPipeline({ config });
  await pipeline.send(Buffer.from(message('ADT^A08', 10, pid('A', { 5: 'Muñoz' })), 'latin1'));
  const { errors } = await pipeline.send(
    `${message('QRY^A19', 11)}\n${message('ADT^A08', 12, pid('B', { 5: 'Ærø' }))}`,
  );
  expect([errors, pipeline.all('Patient').map(({ name }) => name[0].family)]).toEqual([[], ['Muñoz', 'Ærø']]);
});

test('a mistake in a test is thrown, so that the test cannot pass by it', async () => {
  const pipeline = await createMemoryPipeline();
  await pipeline.send(message('ADT^A08', 10, pid('7^^^EAST^MR')));
  await pipeline.send(message('ADT^A08', 11, pid('7^^^WEST^MR')));
  expect(() => pipeline.chart('7')).toThrow('Several patients');
  expect(() => pipeline.chart('8')).toThrow('No patient');
  await expect(pipeline.send('\n')).rejects.toThrow('no message');
  await expect(createMemoryPipeline({ subscriptions: [{ id: 'a', criteria: 'Patient?sex=f' }] })).rejects.toThrow(
    'sex',
  );
  await expect(createMemoryPipeline({ config: 'missing.config.ts' })).rejects.toThrow('no configuration file');
});

describe("a hook's resources", () => {
  const withHook = (ZFL) => createMemoryPipeline({ config: { feeds: { '*': { segments: { ZFL } } } } });
  const underOneKey = (zfl, { references, add }) =>
    add(
      { resourceType: 'Flag', status: 'active', code: { text: zfl.get(1) }, subject: references.patient },
      'fall-risk',
    );
  const textsOf = (pipeline) => pipeline.all('Flag').map(({ code }) => code.text);

  test('are all kept where one message adds several under one key, and the first has the id of the key', async () => {
    const [alone, several] = [await withHook(underOneKey), await withHook(underOneKey)];
    const patient = pid('7^^^EAST^MR');
    await alone.send(message('ADT^A08', 10, patient, 'ZFL|Falls'));
    const flags = ['ZFL|Falls', 'ZFL|Latex', 'ZFL|Falls', 'ZFL|Wanders', 'ZFL|Latex'];
    const { warnings } = await several.send(message('ADT^A08', 10, patient, ...flags));
    await several.send(message('ADT^A08', 11, patient, ...flags));
    expect(textsOf(several)).toEqual(['Falls', 'Latex', 'Wanders']);
    // As release 0.1.0 gave it.
    expect([alone, several].map((pipeline) => pipeline.all('Flag')[0].id)).toEqual(
      Array(2).fill('10fbcdea-66dc-8682-b220-2c4de52a6400'),
    );
    expect(warnings).toContainEqual({ position: 'ZFL (ZFL 2)', message: expect.stringContaining('key of its own') });
  });

  test('are one where they only add to each other', async () => {
    const pipeline = await withHook((zfl, { references, add }) =>
      add({ resourceType: 'Flag', subject: references.patient, [zfl.get(1)]: zfl.get(2) }, 'flag'),
    );
    const { warnings } = await pipeline.send(message('ADT^A08', 10, pid(), 'ZFL|status|active', 'ZFL|language|en'));
    expect([pipeline.all('Flag'), warnings]).toMatchObject([[{ status: 'active', language: 'en' }], []]);
  });

  test("of two patients in one message do not share a key's count", async () => {
    const pipeline = await withHook(underOneKey);
    await pipeline.send(message('ADT^A17', 10, pid('A'), 'ZFL|Falls', pid('B'), 'ZFL|Latex'));
    await pipeline.send(message('ADT^A08', 11, pid('B'), 'ZFL|Wanders'));
    expect(textsOf(pipeline)).toEqual(['Falls', 'Wanders']);
  });
});

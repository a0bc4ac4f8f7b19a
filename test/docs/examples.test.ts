import { spawnSync } from 'node:child_process';
import { globSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { createMemoryPipeline } from 'wardwire/testing';
import { parseMessage } from '../../lib/hl7v2/parse.ts';
import { blocksOf } from '../../scripts/manual/blocks.ts';
import { obr, obx, pid, pv1 } from '../chart/ward.ts';
import { runRoute } from '../pipeline/routes/support.ts';
import { storePipeline } from '../pipeline/store/pipeline.ts';
import { readPage, scratch, section } from './pages.ts';

let minute = 10;
const message = (type, from, ...segments) => {
  const [sender, receiver = ''] = from.split(' to ');
  return [`MSH|^~\\&||${sender}||${receiver}|2026010609${minute++}||${type}|${minute}|P|2.5.1`, ...segments].join('\r');
};
const result = (from, patient, ...results) => message('ORU^R01', from, patient, obr({ 25: 'F' }), ...results);

/** A pipeline that has taken these messages, and refused none. */
const after = async (options, ...messages) => {
  const pipeline = await createMemoryPipeline({ timezone: 'UTC', ...options });
  for (const each of messages) expect((await pipeline.send(each)).errors).toEqual([]);
  return pipeline;
};
const under = async (page, heading) => ({ config: await section(page, heading).config() });

test('each whole configuration and test compiles', () => {
  const whole = globSync('docs/*.md')
    .flatMap((file) => blocksOf(readPage(basename(file, '.md'))))
    .filter(({ language, code }) => language === 'ts' && /^import .*('node:test'|defineConfig)/m.test(code));
  expect(whole.length).toBeGreaterThan(10);
  for (const [index, { code }] of whole.entries()) writeFileSync(join(scratch, `${index}.mts`), code);
  const compilerOptions = { typeRoots: [resolve('node_modules/@types')] };
  const project = { extends: resolve('tsconfig.json'), compilerOptions, include: ['*.mts'] };
  writeFileSync(join(scratch, 'tsconfig.json'), JSON.stringify(project));
  const { stdout, status } = spawnSync('node_modules/.bin/tsc', ['-p', scratch], { encoding: 'utf8' });
  expect([stdout, status]).toEqual(['', 0]);
});

test('the test of testing.md passes', () => {
  const file = join(scratch, 'page.test.mts');
  writeFileSync(file, blocksOf(readPage('testing'))[0].code.replace('wardwire/testing', resolve('lib/testing.ts')));
  expect(spawnSync(process.execPath, [file], { encoding: 'utf8' })).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('pass 1'),
  });
});

test('the message of overview.md gives the resource that the page shows', async () => {
  const { code } = section('overview', 'One message');
  expect((await after({}, code('hl7'))).all('Observation')).toMatchObject([JSON.parse(code('json'))]);
});

test('the result of us-core.md claims its profile', async () => {
  const pipeline = await after(await under('us-core', 'Turn it on'), section('us-core', 'Turn it on').code('hl7'));
  expect(pipeline.all('Observation')[0].meta.profile).toEqual([expect.stringMatching(/us-core-observation-lab$/)]);
});

describe('hooks.md', () => {
  test('the repair', async () => {
    const broken = result('MERCY', 'PID|1|7^^^MERCY^MR', obx('2823-3', 4, ''), 'NTE|1|INTERNAL|Hide', 'NTE|2||Show');
    const pipeline = await after(await under('hooks', 'Repair'), broken);
    expect(pipeline.chart('MERCY|7').all('Observation')).toMatchObject([{ status: 'final', note: [{ text: 'Show' }] }]);
  });

  test('each Z-segment is kept, and a later one updates its own', async () => {
    const later = message('ADT^A08', 'MERCY', pid('12345^^^MERCY^MR'), 'ZFL|FALL^Fall risk|N');
    const pipeline = await after(await under('hooks', 'Map a Z'), section('hooks', 'Map a Z').code('hl7'));
    expect(pipeline.chart('12345').patient.name.at(-1)).toEqual({ use: 'nickname', given: ['Janie'] });
    await pipeline.send(later);
    const flags = pipeline.all('Flag').map(({ code, status }) => `${code.coding[0].code} ${status}`);
    expect(flags).toEqual(['FALL inactive', 'ISO active']);
  });

  const api = section('hooks', 'The message API');
  test.each(api.rows())('%s gives %s', (expression, value) => {
    const parsed = parseMessage(api.code('hl7'), () => undefined);
    const evaluate = (code) => Function('message', 'pid', 'nte', `return ${code}`)(parsed, ...parsed.segments.slice(1));
    expect(evaluate(expression)).toEqual(evaluate(value));
  });
});

describe('identity.md', () => {
  const north = (more = '') => message('ADT^A08', 'NORTH', pid(`5501^^^NORTH^MR${more}`));
  const south = (numbers, fields) => message('ADT^A08', 'SOUTH', pid(numbers, fields));
  const lab = (numbers, fields, from = 'REFLAB') => result(from, pid(numbers, fields), obx('2823-3', 4, 'F'));
  const REGION = '~E9^^^REGION^PI';

  test.each(
    [
      ['one number at two hospitals', [north(), south('5501^^^SOUTH^MR')], 2],
      ["the hospital's number from the laboratory", [north(), lab('5501^^^NORTH^MR')], 1],
      ['another name', [north(), lab('5501^^^NGH^MR'), lab('5501^^^&2.999.1.1&ISO^MR')], 3, 'One authority'],
      ['no authority', [north(), lab('5501^', {}, 'REFLAB to NORTH')], 2, 'A laboratory that'],
      ['a common name', [north(), lab('5501^^^MRN', {}, 'REFLAB to NORTH')], 2, 'A laboratory that'],
      ['another type', [north(), lab('5501^^^^PI')], 2, 'A laboratory that'],
      [
        'an OID at the hospital',
        [message('ADT^A08', 'NORTH', pid('5501^^^NORTH&1.2.3&ISO')), lab('5501^')],
        2,
        'A laboratory that',
      ],
      ['a receiving facility', [north(), lab('5501^^^MRN', {}, 'REFLAB to NORTH')], 2, 'One laboratory'],
      ["the laboratory's number", [north(), lab('L77^^^REFLAB^MR~5501^^^NORTH^MR')], 1],
      ['that, and no birth date', [north(), lab('L77^^^REFLAB^MR~5501^^^NORTH^MR', { 7: '' })], 2, 'A laboratory with'],
      ['a regional number', [north(REGION), south(`8802^^^SOUTH^MR${REGION}`)], 1],
      ['that, and no birth date', [north(REGION), south(`8802^^^SOUTH^MR${REGION}`, { 7: '' })], 2, 'One person'],
    ].map(([name, messages, count, cure]) => ({ name, messages, count, cure })),
  )('$name: $count charts by default', async ({ messages, count, cure }) => {
    const chartsUnder = async (options) =>
      (await after(options, ...messages)).all('Patient').filter(({ active }) => active !== false).length;
    expect(await chartsUnder({})).toBe(count);
    if (cure) expect(await chartsUnder(await under('identity', cure))).toBe(1);
  });

  test('a result that names no hospital is refused', async () => {
    const pipeline = await after(await under('identity', 'One laboratory'));
    expect((await pipeline.send(lab('5501^'))).errors).toMatchObject([{ code: 'UNKNOWN_HOSPITAL', position: 'MSH-6' }]);
  });
});

describe('migrating.md', () => {
  const camel = section('migrating', 'Smile CDR: their key');
  test.each(camel.rows())('the PID-3 %s has the keys %s and %s', async (identifiers, theirs, ours) => {
    const { routes } = await camel.config();
    const { keys } = await runRoute(routes.rekey.to('ours'), [message('ADT^A08', 'EAST', `PID|1||${identifiers}`)]);
    expect(keys).toEqual([theirs, ours]);
  });
});

describe('recipes.md', () => {
  test('codes from a spreadsheet', async () => {
    const potassium = result('CORELAB', pid(), obx('', 4, 'F', { 3: 'K^Potassium^L' }));
    const [{ code }] = (await after(await under('recipes', 'Map local'), potassium)).all('Observation');
    expect(code.coding.map(({ code }) => code)).toEqual(['2823-3', 'K']);
  });

  test('messages that are passed over', async () => {
    const unwanted = [message('ADT^A20', 'ANY'), message('DFT^P03', 'ANY', pid())];
    expect((await after(await under('recipes', 'Pass over'), ...unwanted)).all('Patient')).toEqual([]);
  });

  test('a character set and a time zone', async () => {
    const text = result('CORELAB', pid('A', { 5: 'Muñoz' }), obx('2823-3', 4, 'F', { 14: '202601050800' }));
    const pipeline = await after(await under('recipes', 'Read a sender'), Buffer.from(text, 'latin1'));
    expect(pipeline.all('Patient')[0].name[0].family).toBe('Muñoz');
    expect(pipeline.all('Observation')[0].effectiveDateTime).toBe('2026-01-05T08:00:00-07:00');
  });

  test('each of the criteria matches a stay with a high potassium', async () => {
    const rows = section('recipes', 'Subscribe').rows();
    const subscriptions = rows.map(([, criteria], index) => ({ id: `${index}`, criteria }));
    const patient = pid('12345^^^GENERAL^MR');
    const { matches } = await (await after({ subscriptions })).send(
      [
        message('ADT^A01', 'GENERAL', patient, pv1()),
        result('CORELAB', patient, obx('2823-3', 6.8, 'F')),
        message('ADT^A03', 'GENERAL', patient, pv1()),
      ].join('\r'),
    );
    const counts = subscriptions.map(({ id }) => matches.filter(({ subscription }) => subscription === id).length);
    expect(counts).toEqual([1, 1, 1, 1, 1, expect.any(Number)]);
    expect(counts.at(-1)).toBeGreaterThan(6);
  });

  test('critical results', async () => {
    const { routes } = await section('recipes', 'Pick out').config();
    const store = storePipeline();
    await store.send(result('LAB', pid(), obx('2823-3', 6.8, 'F', { 8: 'HH' }), obx('2345-7', 120, 'F', { 8: 'H' })));
    const { values } = await runRoute(routes.critical, store.outputs());
    expect(values.map((value) => JSON.parse(value).valueQuantity.value)).toEqual([6.8]);
  });

  test('a copy of some messages', async () => {
    const { routes } = await section('recipes', 'Copy some').config();
    const messages = [
      message('ADT^A08', 'GENERAL', pid()),
      message('ADT^A08', 'OTHER', pid()),
      result('GENERAL', pid()),
    ];
    expect((await runRoute(routes['general-adt'], messages)).values).toEqual([messages[0]]);
  });
});

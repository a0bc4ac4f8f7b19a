import { spawnSync } from 'node:child_process';
import { pathToFileURL } from 'node:url';
import { jest } from '@jest/globals';
import { fhir, from, hl7v2, json, OutageError, PermanentError, text } from 'wardwire';
import { z } from 'zod';
import { modulePath } from '../../../lib/core/paths.ts';
import { logger } from '../../../lib/core/telemetry.ts';
import { onlyPartitions } from '../../../lib/pipeline/routes/run/stage.ts';
import { brokenMessage, labResult, patientUpdate } from '../../support/messages.ts';
import { lambdaEvent } from '../../support/stage.ts';
import { routeHarness, runRoute } from './support.ts';

const logged = [];
beforeEach(() => {
  logged.length = 0;
  for (const level of ['info', 'warn', 'error'])
    jest.spyOn(logger, level).mockImplementation((...entry) => logged.push(JSON.stringify([level, ...entry])));
});

const result = (patient, number = 1) => labResult({ patient, number });

describe('steps', () => {
  test('run in order, and each part of a split has an event id of its own', async () => {
    const route = from('in', text())
      .flatMap((line) => line.split(' '))
      .filter(async (word) => word !== 'b')
      .to('words')
      .map((word, { offset }) => ({ word, offset }))
      .to('objects');
    const { outputs } = await runRoute(route, ['a b c']);
    expect(outputs.map(({ topic, value, headers }) => [topic, value, headers['wardwire-event-id']])).toEqual([
      ['words', 'a', 'in:0:0/0'],
      ['objects', '{"word":"a","offset":0}', 'in:0:0/0'],
      ['words', 'c', 'in:0:0/2'],
      ['objects', '{"word":"c","offset":0}', 'in:0:0/2'],
    ]);
  });

  test("each part's functions get that part's event id, so that none is taken for a repeat", async () => {
    const seen = [];
    const route = from('in', text())
      .flatMap((line) => line.split(' '))
      .run((_, { eventId }) => seen.push(eventId))
      .to('out', { key: (_, { eventId }) => eventId });
    const { keys } = await runRoute(route, ['a b']);
    expect([seen, keys]).toEqual(Array(2).fill(['in:0:0/0', 'in:0:0/1']));
  });

  test('a route with no destination only receives', async () => {
    const seen = [];
    const route = from('in', text()).run((value, { key, headers, eventId }) =>
      seen.push([value, key, headers, eventId]),
    );
    const { outputs } = await runRoute(route, [{ key: 'k', value: 'v', headers: { from: 'lab' } }]);
    expect([seen, outputs]).toEqual([[['v', 'k', { from: 'lab' }, 'in:0:0']], []]);
  });

  test("an untouched payload goes on byte for byte with its headers, but not with a replay's marks", async () => {
    const value = '{ "a": 1.50, "b": 2 }';
    const headers = { trace: ['1', '2'], 'wardwire-replay-stage': 'stage' };
    const route = from('in', json(z.looseObject({ a: z.number() })))
      .to('same')
      .map(({ a }) => [a])
      .to('new', { headers: { by: 'us' } });
    const { outputs } = await runRoute(route, [{ value, headers }]);
    expect(outputs).toMatchObject([
      { value, headers: { trace: '1,2' } },
      { value: '[1.5]', headers: { by: 'us' } },
    ]);
    expect(outputs[0].headers).not.toHaveProperty('wardwire-replay-stage');
    expect(outputs[1].headers).not.toHaveProperty('trace');
  });

  test.each([
    ['bytes', undefined],
    ['text', text()],
    ['hl7v2', hl7v2()],
  ])('hl7ToFhir converts %s, by the feeds', async (_, format) => {
    const config = { feeds: { '*': { ignore: ['ADT^A31'] } } };
    const messages = [result('A'), patientUpdate({ patient: 'A', number: 2 }), brokenMessage(3)];
    const { values, keys, errors } = await runRoute(from('in', format).hl7ToFhir().to('out'), messages, { config });
    expect([values.map((value) => JSON.parse(value).type), keys]).toEqual([['transaction'], ['WARD|A']]);
    expect(errors).toMatchObject([{ value: messages[2], position: expect.stringMatching(/^PID-3/) }]);
  });

  test('store tells subscribers even when a later step refuses the record, unless told not to', async () => {
    const refuse = () => Promise.reject(new PermanentError('NO', 'no'));
    const { outputs, errors } = await runRoute(from('in').hl7ToFhir().store().to('out').run(refuse), [result('A')]);
    expect(new Set(outputs.map(({ topic, key }) => `${topic} ${key}`))).toEqual(new Set(['matching WARD|A']));
    expect(errors).toMatchObject([{ code: 'NO' }]);
    const quiet = await runRoute(from('in').hl7ToFhir().store({ notify: false }).to('out'), [result('A')]);
    expect(quiet.outputs).toMatchObject([{ topic: 'out' }]);
  });

  test('a message that enters the pipeline is left for transform to name', async () => {
    const { outputs } = await runRoute(from('in').to('hl7v2'), [result('A')]);
    expect(outputs).toMatchObject([{ topic: 'hl7v2.in', key: 'WARD|A', headers: { 'wardwire-event-id': undefined } }]);
  });

  test('log gives the position, and never the payload or key', async () => {
    await runRoute(from('in').log('Seen', 'warn'), [{ key: 'PRIVATE', value: 'PRIVATE' }]);
    expect(logged).toEqual(['["warn","Seen",{"record":"in:0:0","bytes":7}]']);
  });

  test('a slow record is logged while it runs', async () => {
    const untilWarned = async () => {
      while (!logged.length) await new Promise((resolve) => setTimeout(resolve, 2));
    };
    await runRoute(from('in').run(untilWarned).with({ slowRecordMs: 1 }), ['a']);
    expect(logged).toEqual([expect.stringMatching(/over 1 ms.*in:0:0/)]);
  });
});

describe('keys and partitions', () => {
  const observation = (patient) => ({
    resourceType: 'Observation',
    id: 'o',
    subject: { reference: `Patient/${patient}` },
  });
  const bundle = {
    resourceType: 'Bundle',
    entry: [{ resourceType: 'Device' }, observation(1), observation(2)].map((resource) => ({ resource })),
  };
  const parts = ({ entry }) => entry.slice(-2).map(({ resource }) => resource);
  const ours = { 'wardwire-event-id': 'e' };

  test.each([
    ['HL7 as bytes', from('in'), { value: `\uFEFF${result('A')}` }, ['WARD|A']],
    [
      'HL7 made into JSON',
      from('in', hl7v2()).map((message) => ({ id: message.header.get(10) })),
      { value: result('A') },
      ['WARD|A'],
    ],
    [
      'HL7 made from JSON',
      from('in', json()).map((patient) => result(patient)),
      { value: '"A"', headers: ours },
      ['WARD|A'],
    ],
    [
      'a split batch of HL7',
      from('in', text()).flatMap((all) => all.split(/(?=MSH)/)),
      { value: result('A') + result('B') },
      ['WARD|A', 'WARD|B'],
    ],
    ['a split converted bundle', from('in').hl7ToFhir().flatMap(parts), { value: result('A') }, ['WARD|A', 'WARD|A']],
    ['HL7 in a batch', from('in'), { value: `BHS|^~\\&|LAB\r${result('A')}` }, ['WARD|A']],
    ['a resource', from('in', fhir()), { value: JSON.stringify(observation(1)) }, ['Patient/1']],
    ['a bundle', from('in', fhir()), { value: JSON.stringify(bundle) }, ['Patient/1']],
    [
      'a split bundle',
      from('in', fhir()).flatMap(parts),
      { value: JSON.stringify(bundle) },
      ['Patient/1', 'Patient/2'],
    ],
    [
      "a resource from the pipeline's own topic",
      from('in', fhir()),
      { value: JSON.stringify(observation(1)), headers: ours },
      ['given'],
    ],
    ['anything else', from('in'), { value: 'MSHA' }, ['given']],
  ])('the default key of %s', async (_, route, record, expected) => {
    expect((await runRoute(route.to('out'), [{ key: 'given', ...record }])).keys).toEqual(expected);
  });

  test('a key or partition may be a constant or a function, and a key none', async () => {
    const route = from('in', text())
      .to('a', { key: 'all', partition: 2 })
      .to('b', { key: (value, { key }) => `${key}${value}`, partition: Number })
      .to('c', { key: null });
    const { outputs } = await runRoute(route, [{ key: 'k', value: '1' }]);
    expect(outputs.map(({ key, partition }) => [key, partition])).toEqual([
      ['all', 2],
      ['k1', 1],
      [undefined, undefined],
    ]);
  });

  test.each([
    [{ partition: () => 3 }],
    [{ partition: () => Number.NaN }],
    [{ key: () => undefined }],
    [{ key: () => 7 }],
    [{ headers: () => ({ count: 7 }) }],
    [{ headers: () => ({ 'wardwire-body': 'x' }) }],
  ])('a wrong choice is the fault of its record: %p', async (placement) => {
    const { outputs, errors } = await runRoute(from('in').to('first').to('out', placement), ['a']);
    expect([outputs, errors]).toMatchObject([[], [{ code: 'OUTPUT_INVALID', value: 'a' }]]);
  });

  test.each([
    [(route) => route.to('missing'), /Create the topic/],
    [(route) => route.to('out', { partition: 3 }), /out has no partition 3/],
    [(route) => route.with({ partitions: [0, 5] }), /in has no partition 5/],
  ])('what does not exist stops the route before its first record', async (finish, cause) => {
    const effect = jest.fn();
    await expect(routeHarness(finish(from('in').run(effect))).run([{ value: 'a' }])).rejects.toThrow(cause);
    expect(effect).not.toHaveBeenCalled();
  });

  test('a route that names partitions passes over the others', () => {
    const event = lambdaEvent([0, 1, 2].map((partition) => ({ partition })));
    expect(Object.keys(onlyPartitions(event, [0, 2]).records)).toEqual(['in-0', 'in-2']);
  });
});

describe("a user's error", () => {
  const errors = [
    new Error('PRIVATE'),
    'PRIVATE',
    new OutageError('PRIVATE 1', 'PRIVATE'),
    new PermanentError('PRIVATE 1', 'PRIVATE', { position: 'PRIVATE' }),
  ];
  const places = {
    step: (fail) => from('in').run(fail),
    key: (fail) => from('in').to('out', { key: fail }),
    schema: (fail) => from('in', json(z.number().refine(fail))).to('out'),
  };

  test.each(Object.keys(places).flatMap((place) => errors.map((error) => [place, error])))(
    'in a %s stays out of the log: %p',
    async (place, error) => {
      const fail = () => {
        throw error;
      };
      const thrown = await routeHarness(places[place](fail))
        .run([{ value: '1' }])
        .catch(({ stack }) => stack);
      expect(logged).toHaveLength(1);
      expect(`${thrown}${logged}`).not.toContain('PRIVATE');
    },
  );

  test.each(['throw error', 'Promise.reject(error)'])(
    'that nothing catches ends the function in silence: %s',
    (crash) => {
      const program = `
      import { withholdCrashMessages } from '${pathToFileURL(modulePath('lib/pipeline/routes/user-code'))}';
      process.on('uncaughtException', console.log).on('unhandledRejection', console.log);
      withholdCrashMessages();
      const error = new TypeError('PRIVATE');
      setTimeout(() => { ${crash} });`;
      const { status, output } = spawnSync(process.execPath, ['--input-type=module'], {
        input: program,
        encoding: 'utf8',
      });
      expect([status, `${output}`]).toEqual([1, expect.stringContaining('crashed: TypeError')]);
      expect(`${output}`).not.toContain('PRIVATE');
    },
  );

  test('is archived in full, with the bytes as they came', async () => {
    const spoil = (bytes) => {
      bytes.fill(0);
      throw new PermanentError('TOO_OLD', 'Born in 1850', { position: 'PID-7' });
    };
    const { errors } = await runRoute(from('in').run(spoil), ['a']);
    expect(errors).toMatchObject([{ code: 'TOO_OLD', message: 'Born in 1850', position: 'PID-7', value: 'a' }]);
  });
});

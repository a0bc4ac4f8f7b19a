import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { packageRoot } from '../../../lib/core/paths.ts';
import { observation, patient, TOO_DEEP } from '../../search/cases.ts';

const folder = mkdtempSync(join(tmpdir(), 'wardwire-'));
afterAll(() => rmSync(folder, { recursive: true }));

const ndjson = (values) =>
  values.map((value) => (typeof value === 'string' ? value : JSON.stringify(value))).join('\n');
const subscription = (id, criteria, rest = {}) => ({
  resourceType: 'Subscription',
  id,
  status: 'active',
  criteria,
  ...rest,
});
const SENDS_DELETES = {
  channel: {
    extension: [
      { url: 'http://hapifhir.io/fhir/StructureDefinition/subscription-send-delete-messages', valueBoolean: true },
    ],
  },
};

const match = (subscriptions, input, ...options) => {
  writeFileSync(join(folder, 's.json'), ndjson(subscriptions));
  const args = [join(packageRoot, 'bin/wardwire.js'), 'match', '--subscriptions', 's.json', ...options];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, {
    cwd: folder,
    input: ndjson(input),
    encoding: 'utf8',
  });
  const lines = stdout
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  return { status, stderr, lines, pairs: lines.map((line) => `${line.subscription} ${line.resource}`) };
};

const BUNDLE = {
  resourceType: 'Bundle',
  type: 'transaction',
  entry: [
    {
      fullUrl: 'urn:uuid:1',
      resource: patient({ identifier: [{ system: 'urn:mrn', value: '7' }] }),
      request: { method: 'POST', url: 'Patient', ifNoneExist: 'identifier=urn:mrn|7' },
    },
    {
      resource: observation({ id: 'o', subject: { reference: 'urn:uuid:1' } }),
      request: { method: 'PUT', url: 'Observation/o' },
    },
    { request: { method: 'DELETE', url: 'Observation/gone' } },
  ],
};

const SUBSCRIPTIONS = [
  subscription('all', '[*]'),
  subscription('mrn', 'Observation?patient:identifier=urn:mrn|7', SENDS_DELETES),
  subscription('deletes', 'Observation', SENDS_DELETES),
  subscription('off', '[*]', { status: 'off' }),
  subscription('ended', '[*]', { end: '2001-01-01T00:00:00Z' }),
];

test('mentions are no events, deletions go to those who ask, and stopped subscriptions get nothing', () => {
  const message = {
    payload: { operationType: 'UPDATE', payloadId: 'Patient/p', payload: JSON.stringify(patient({ id: 'p' })) },
  };
  expect(match(SUBSCRIPTIONS, [BUNDLE, message])).toMatchObject({
    status: 0,
    pairs: [
      'all Observation/o',
      'mrn Observation/o',
      'deletes Observation/o',
      'deletes Observation/gone',
      'all Patient/p',
    ],
  });
});

test('--explain agrees, and gives the reason for each miss', () => {
  const { lines, pairs } = match(SUBSCRIPTIONS, [BUNDLE], '--explain');
  const outcomes = lines.map(({ matches, reasons }) => matches || reasons.find((each) => !each.matches).reason);
  expect(Object.fromEntries(pairs.map((pair, n) => [pair, outcomes[n]]))).toMatchObject({
    'mrn Observation/o': true,
    'off Observation/o': 'the subscription is off',
    'ended Observation/o': 'the subscription has ended',
    'all Observation/gone': 'the subscription does not ask for deletes',
    'mrn Observation/gone': 'the deletion comes without the resource',
    'deletes Observation/gone': true,
  });
});

test('input that is refused is named by its line, and the rest is matched', () => {
  const bodiless = { payload: { operationType: 'UPDATE', payloadId: 'Patient/p' } };
  const input = ['{"resourceType":"Patient","name":"Vale', patient({}), bodiless, patient({ id: 'p' })];
  const { status, stderr, pairs } = match(SUBSCRIPTIONS, input);
  expect([status, pairs]).toEqual([1, ['all Patient/p']]);
  expect(stderr).toMatch(/^wardwire: stdin:1: .*not JSON.*\n.*stdin:2: .*needs an id.*\n.*stdin:3: .*no payload.*\n$/);
  expect(stderr).not.toContain('Vale');
});

test('a type that R4 lacks is remarked on once', () => {
  const { status, stderr } = match(
    SUBSCRIPTIONS,
    ['a', 'b'].map((id) => ({ resourceType: 'PATIENT', id })),
  );
  expect([status, stderr]).toEqual([0, 'warning: stdin:1: PATIENT is no R4 resource type, so only [*] matches it\n']);
});

test('every refused subscription is named, and nothing is matched', () => {
  const subscriptions = [
    subscription('a', 'Patient?nmae=x'),
    subscription('b', '[*]'),
    subscription('c', '[*]', { status: 'on' }),
  ];
  const { status, stderr, pairs } = match(subscriptions, [patient({ id: 'p' })]);
  expect([status, pairs]).toEqual([2, []]);
  expect(stderr).toMatch(/s.json:1: Subscription a.*"nmae".*\ns.json:3: Subscription c.*status/);
});

test('--timezone, --base-url and --only reach the criteria', () => {
  const subscriptions = [subscription('a', 'Observation?date=2020-01-01&subject=p'), subscription('b', '[*]')];
  const input = [
    observation({ id: 'o', effectiveDateTime: '2020-01-02T03:00:00Z', subject: { reference: 'http://f/Patient/p' } }),
  ];
  const options = ['--timezone', 'America/Chicago', '--base-url', 'http://f', '--only', 'a'];
  expect(match(subscriptions, input, ...options).pairs).toEqual(['a Observation/o']);
});

test.each([
  [['--timezone', 'Mars'], /not a time zone/],
  [['none.json'], /cannot read none.json/],
  [['--only', 'z'], /no subscription z/],
])('%j is wrong usage', (options, message) => {
  expect(match(SUBSCRIPTIONS, [], ...options)).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
});

test.each([[[]], [['--explain']]])(
  'with %j, what is nested too deep is refused, and the rest is matched',
  (options) => {
    const input = [...TOO_DEEP, { resourceType: 'Patient', id: 'p', name: [{ family: 'Vale' }] }];
    const { status, stderr, pairs } = match([subscription('s', 'Patient?name=vale')], input, ...options);
    expect([status, pairs, stderr.match(/nested more than 200 deep/g).length]).toEqual([
      1,
      ['s Patient/p'],
      TOO_DEEP.length,
    ]);
  },
);

test('--explain escapes the characters that steer a terminal', () => {
  writeFileSync(join(folder, 's.json'), ndjson([subscription('s', 'Patient?name=vale')]));
  const input = ndjson([{ resourceType: 'Patient', id: 'p', name: [{ family: '\u009B\u202E' }] }]);
  const args = [join(packageRoot, 'bin/wardwire.js'), 'match', '--subscriptions', 's.json', '--explain'];
  expect(`${spawnSync(process.execPath, args, { cwd: folder, input }).stdout}`).toContain('"\\u009b\\u202e"');
});

test("matches by the configuration's own parameters, and refuses a wrong one", () => {
  const declare = (expression) => {
    const searchParameters = [{ code: 'stay', type: 'quantity', expression }];
    writeFileSync(join(folder, 'own.config.ts'), `export default ${JSON.stringify({ searchParameters })};`);
  };
  const visit = { resourceType: 'Encounter', id: 'e1', length: { value: 2, unit: 'd' } };
  const run = (...options) =>
    match([subscription('long', 'Encounter?stay=gt36||h')], [visit], '--config', 'own.config.ts', ...options);
  declare('Encounter.length');
  expect(run().pairs).toEqual(['long Encounter/e1']);
  expect(run('--explain').lines[0].reasons[1].reason).toBe('the value at Encounter.length fits');
  declare('Encounter.lenght');
  expect(run()).toMatchObject({ status: 2, stderr: expect.stringContaining('did you mean length?') });
});

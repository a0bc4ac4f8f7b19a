import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { packageRoot } from '../../../lib/core/paths.ts';
import { createMatchStage } from '../../../lib/pipeline/match/stage.ts';
import { createRegistry } from '../../../lib/pipeline/subscriptions/registry.ts';
import { openTable } from '../../../lib/runtime/aws/table.ts';
import { TOO_DEEP } from '../../search/cases.ts';
import { startAws } from '../../support/aws.ts';
import { stageHarness } from '../../support/stage.ts';
import { storePipeline } from '../store/pipeline.ts';

const [topics, timezone] = [{ matching: 'matching', delivery: 'delivery' }, 'America/Chicago'];
const DELETES = 'http://hapifhir.io/fhir/StructureDefinition/subscription-send-delete-messages';

const subscription = (id, criteria, { extension, ...rest } = {}) => ({
  resourceType: 'Subscription',
  id,
  status: 'active',
  criteria,
  channel: { type: 'rest-hook', endpoint: 'https://clinic.example', extension },
  ...rest,
});
const subscriptions = [
  subscription('local-day', 'Observation?date=2026-03-13'),
  subscription('by-number', 'Observation?patient:identifier=mrn|7&value-quantity=4.50'),
  subscription('patients', 'Patient'),
  subscription('deletes', 'Observation?_id=gone', { extension: [{ url: DELETES, valueBoolean: true }] }),
  subscription('off', '[*]', { status: 'off' }),
  subscription('ended', '[*]', { end: '2020-01-01T00:00:00Z' }),
  subscription('also-patients', '[Patient,Group]'),
];

const result = {
  resourceType: 'Observation',
  id: 'o1',
  subject: { reference: 'urn:uuid:p1' },
  effectiveDateTime: '2026-03-14T02:00:00Z',
  valueQuantity: { value: 4.5 },
};
const mention = { resourceType: 'Patient', identifier: [{ system: 'mrn', value: '7' }] };
const entry = [
  { fullUrl: 'urn:uuid:p1', resource: mention, request: { method: 'POST', ifNoneExist: 'identifier=mrn|7' } },
  { resource: result, request: { method: 'PUT', url: 'Observation/o1' } },
  { request: { method: 'DELETE', url: 'Observation/gone' } },
];
const patient = (id) => ({ resourceType: 'Patient', id });
const triggered = {
  operationType: 'MANUALLY_TRIGGERED',
  payload: JSON.stringify(patient('p3')),
  subscriptionId: 'patients',
};
const input = [{ resourceType: 'Bundle', type: 'transaction', entry }, patient('p2'), { payload: triggered }].map(
  (each) => JSON.stringify(each),
);

const EXPECTED = [
  'also-patients Patient/p2',
  'by-number Observation/o1',
  'deletes Observation/gone',
  'local-day Observation/o1',
  'patients Patient/p2',
  'patients Patient/p3',
];

let aws;
const folder = mkdtempSync(join(tmpdir(), 'wardwire-'));
beforeAll(async () => {
  aws = await startAws();
});
afterAll(() => {
  rmSync(folder, { recursive: true });
  return aws.stop();
});

test('the match command and the match stage decide alike, and the store stage adds only what is new to it', async () => {
  const file = join(folder, 'subscriptions.json');
  writeFileSync(file, JSON.stringify(subscriptions));
  const args = [join(packageRoot, 'bin/wardwire.js'), 'match', '--subscriptions', file, '--timezone', timezone];
  const { stdout } = spawnSync(process.execPath, args, { input: input.join('\n'), encoding: 'utf8' });
  const printed = stdout.trim().split('\n');
  expect(printed.map((line) => Object.values(JSON.parse(line)).join(' ')).sort()).toEqual(EXPECTED);

  const table = openTable(await aws.createTable());
  await createRegistry(table, { allowedEndpoints: [], topics }).seed(subscriptions);
  const records = input.map((value) => ({ value }));
  const store = storePipeline();
  await store.run(records);
  const matchesOf = async (sent) => {
    const match = stageHarness(createMatchStage({ table, topics, timezone }));
    await match.run(sent.map(({ key, value, headers }) => ({ key, value, headers })));
    return match
      .outputs()
      .map(
        ({ headers }) =>
          `${headers['wardwire-subscription']} ${headers['wardwire-resource'].replace('/_history/1', '')}`,
      )
      .sort();
  };
  expect(await matchesOf(records)).toEqual(EXPECTED);
  // A patient who is new to the charts is news for everyone, even one who was only mentioned or meant for one subscriber.
  const news = ['also-patients Patient/p1', 'patients Patient/p1', 'also-patients Patient/p3'];
  expect(await matchesOf(store.outputs())).toEqual([...EXPECTED, ...news].sort());
});

test('the match and store stages refuse at once what is nested too deep', async () => {
  const table = openTable(await aws.createTable());
  await createRegistry(table, { allowedEndpoints: [], topics }).seed(subscriptions);
  for (const stage of [stageHarness(createMatchStage({ table, topics, timezone })), storePipeline()]) {
    await stage.run([...TOO_DEEP, JSON.stringify(patient('p2'))].map((value) => ({ value })));
    expect(stage.errors().map(({ code }) => code)).toEqual(TOO_DEEP.map(() => 'JSON_TOO_DEEP'));
    expect(stage.outputs()).not.toEqual([]);
  }
});

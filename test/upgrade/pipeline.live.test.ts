// An upgrade from release 0.1.0, by the steps in the changelog. Each test goes on from the one before.
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { modulePath } from '../../lib/core/paths.ts';
import { chartOf } from '../chart/ward.ts';
import { forEachStage, startTestPipeline } from '../support/pipeline.ts';
import { startSubscriber } from '../support/subscriber.ts';
import { AFTER } from './messages.ts';
import { RELEASE, restorePipeline } from './release.ts';

const directory = mkdtempSync(join(tmpdir(), 'wardwire-upgrade-'));
const [configFile, devFile] = ['wardwire.config.ts', 'dev.json'].map((name) => join(directory, name));
let pipeline;
let subscriber;

const wardwire = async (...args) => {
  const env = { ...process.env, WARDWIRE_DEV_FILE: devFile };
  await promisify(execFile)(process.execPath, [modulePath('lib/tools/cli/main'), ...args, '--local', '--yes'], { env });
  await pipeline.drained();
};

const send = async (...messages) => {
  await pipeline.send(messages);
  await pipeline.drained();
};

const chart = () => {
  const all = [...RELEASE.held, ...subscriber.delivered.map(({ resource }) => resource)];
  return chartOf([...new Map(all.map((each) => [each.id, each])).values()], 'U100');
};

beforeAll(async () => {
  writeFileSync(configFile, "export default { feeds: { EAST: { charset: '8859/1' } } };");
  subscriber = await startSubscriber();
  pipeline = await startTestPipeline({ configFile, parameters: forEachStage('Enabled', 'false') });
  writeFileSync(devFile, JSON.stringify({ ...pipeline.api, pid: process.pid }));
  await restorePipeline(pipeline, subscriber.url);
  await pipeline.reload(forEachStage('Enabled', 'true'));
});

afterAll(async () => {
  await subscriber.close();
  await pipeline?.stop();
  rmSync(directory, { recursive: true });
});

test('what was parked, and what waited before each stage, reaches the subscriptions of the release', async () => {
  await pipeline.drained();
  expect(subscriber.resourcesOf('Observation').map(({ valueQuantity }) => valueQuantity.value)).toEqual([4, 2, 3, 5]);
  expect(chart().lines('Observation')).toEqual(['2823-3 2 final', '2823-3 3 final', '2823-3 5 final']);
});

test("the laboratory's thin copy does not replace the patient", () =>
  expect(subscriber.resourcesOf('Patient')).toEqual([]));

test('an archived error is replayed', async () => {
  await wardwire('replay', '--all');
  expect(chart().lines('Observation')).toContain('2823-3 1 final');
});

test('filling the charts tells subscribers nothing again', async () => {
  const told = subscriber.delivered.length;
  await wardwire('reprocess', '--quiet', '--since', '1d');
  expect(subscriber.delivered.slice(told).map(({ path }) => path)).toEqual([]);
});

test('later messages revise the resources that subscribers have from the release', async () => {
  await send(...Object.values(AFTER));
  const { patients, lines, ownersOf, all } = chart();
  expect(patients()).toEqual(['A', 'C,CARD']);
  expect(
    all('Patient')
      .flatMap(({ address = [], birthDate }) => address.map(({ city }) => `${city} ${birthDate}`))
      .sort(),
  ).toEqual(['Ashby 1980-01-01', 'Colne 1980-01-01']);
  expect(lines('Observation')).toEqual(['2823-3 1 final', '2823-3 2 final', '2823-3 3 final', '2823-3 6 corrected']);
  expect(lines('MedicationRequest')).toEqual(['855332 stopped']);
  expect(lines('Encounter')).toEqual(['in-progress']);
  expect(ownersOf('AllergyIntolerance')).toEqual(['A', 'A']);
  expect(await pipeline.errors()).toHaveLength(1);
});

// An interface engineer's day, through the command line alone. Each test goes on from the one before.
import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { modulePath } from '../../lib/core/paths.ts';
import { readSettings } from '../../lib/core/settings.ts';
import { openTable } from '../../lib/runtime/aws/table.ts';
import { createProgressStore } from '../../lib/runtime/runner/progress.ts';
import { labResult } from '../support/messages.ts';
import { startTestPipeline, waitFor } from '../support/pipeline.ts';
import { startSubscriber } from '../support/subscriber.ts';

const directory = mkdtempSync(join(tmpdir(), 'wardwire-day-'));
const fileOf = (name, content) => {
  writeFileSync(join(directory, name), content);
  return join(directory, name);
};
const configure = (feed) =>
  fileOf('wardwire.config.ts', `export default { feeds: { WARD: ${JSON.stringify(feed)} } };`);

let pipeline;
let subscriber;

const wardwire = (...args) =>
  new Promise((resolve) => {
    const env = { ...process.env, WARDWIRE_DEV_FILE: join(directory, 'dev.json') };
    const options = { env, maxBuffer: Infinity };
    execFile(
      process.execPath,
      [modulePath('lib/tools/cli/main'), ...args, '--local'],
      options,
      (error, stdout, stderr) => {
        if (process.env.WARDWIRE_TEST_LOGS)
          process.stderr.write(`$ ${args.join(' ')}\n${stdout.slice(0, 5000)}${stderr}`);
        resolve({ code: error?.code ?? 0, stdout, stderr });
      },
    ).stdin.end();
  });

const succeed = async (...args) => {
  const done = await wardwire(...args);
  expect(done).toMatchObject({ code: 0 });
  return done.stdout;
};
const json = async (...args) =>
  (await succeed(...args, '--json'))
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
const send = async (...messages) => {
  await succeed('send', fileOf('feed.hl7', messages.join('')));
  await pipeline.drained({ ignoreParked: true });
};
const deliveredSince = (count) =>
  subscriber
    .resourcesOf('labs')
    .slice(count)
    .map(({ status, valueQuantity }) => `${status} ${valueQuantity.value}`);

// The laboratory's preliminary results come in Latin-1, and do not say so.
const preliminary = labResult({ patient: '1001', number: 1, order: 'K', more: ['NTE|1||Hämolyse \x1B[2J'] })
  .replaceAll('|||F', '|||P')
  .replace('19700101|P', '19700101|F');
const final = labResult({ patient: '1001', number: 2, order: 'K' });

beforeAll(async () => {
  subscriber = await startSubscriber();
  pipeline = await startTestPipeline({ configFile: configure({}) });
  fileOf('dev.json', JSON.stringify({ ...pipeline.api, pid: process.pid }));
});

afterAll(async () => {
  await subscriber.close();
  await pipeline?.stop();
  rmSync(directory, { recursive: true });
});

test('a subscriber is added and tested', async () => {
  const given = [
    subscriber.subscription('labs', 'Observation?code=2345-7'),
    subscriber.subscription('bad', 'Observation?nonsense=1'),
  ];
  expect(await wardwire('subscriptions', 'add', fileOf('subscriptions.json', JSON.stringify(given)))).toEqual({
    code: 1,
    stdout: 'Added labs on the local pipeline.\n',
    stderr: expect.stringContaining('nonsense'),
  });
  await succeed(
    'subscriptions',
    'add',
    '--id',
    'spare',
    '--criteria',
    'Encounter?',
    '--endpoint',
    `${subscriber.url}/spare`,
  );
  expect(await succeed('subscriptions', 'test', 'spare')).toMatch(/spare: delivered.*200/);
  expect(subscriber.requests).toHaveLength(1);
  await succeed('subscriptions', 'remove', 'spare');
  expect(await wardwire('subscriptions', 'remove', 'spare')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no subscription'),
  });
  expect(await succeed('subscriptions', 'list')).toMatch(/^ID .*\nlabs +active +0 +Observation\?code=2345-7 .*\n$/);
});

test('a feed is sent, and one message fails', async () => {
  const feed = fileOf(
    'feed.hl7',
    Buffer.from(preliminary + final + labResult({ patient: '1002', number: 3 }), 'latin1'),
  );
  expect(await wardwire('send', fileOf('notes.txt', 'no message'), fileOf('empty.hl7', ''), feed)).toEqual({
    code: 1,
    stdout: 'Sent 3 messages to the local pipeline, and refused 2.\n',
    stderr: expect.stringMatching(/empty\.hl7.*notes\.txt/s),
  });
  await pipeline.drained();
  expect(deliveredSince(0).sort()).toEqual(['final 2', 'final 3']);

  const [{ stages, feeds }] = await json('status');
  expect(stages[0]).toMatchObject({ stage: 'transform', lag: 0, openErrors: 1 });
  expect(feeds).toMatchObject([{ feed: expect.stringContaining('WARD') }]);
  expect(await succeed('status')).toMatch(/transform +hl7v2\.in +\d+ +0 +- +1\n/);
  expect(await succeed('errors', 'list')).toMatch(/1 +transform +HL7_BAD_CHARSET/);
  const [{ id }] = await json('errors', 'list', '--each');
  const shown = await succeed('errors', 'show', id.slice(0, 8));
  expect(shown).toContain('Hämolyse \\u001b[2J');
  expect(await wardwire('errors', 'show', id, '--raw', '--json')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--json does not go with --raw'),
  });
  expect(await succeed('trace', '--control-id', 'M1')).toMatch(new RegExp(`transform +FAILED .*${id}`));
});

test('after a fix, the replayed preliminary result leaves the subscriber with the final one', async () => {
  configure({ charset: '8859/1' });
  await pipeline.reload();
  expect(await wardwire('replay', '--all')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/1 open error\./),
  });
  expect(await json('replay', '--cause', 'HL7_BAD_CHARSET', '--yes')).toEqual([
    { isSent: true, chosen: 1, later: 0, refused: [] },
  ]);
  await pipeline.drained();

  expect(deliveredSince(0).sort()).toEqual(['final 2', 'final 3']);
  const ids = subscriber.delivered.map(({ headers }) => headers['webhook-id']);
  expect(new Set(ids).size).toBe(ids.length);
  expect(await json('errors', 'list')).toEqual([]);
  expect(await succeed('errors', 'list', '--all', '--each')).toContain('(replayed)');
});

test('status counts it as late for its feed', async () => {
  expect(await json('status')).toMatchObject([{ feeds: [{ feed: expect.stringContaining('WARD'), late: 1 }] }]);
  expect(await succeed('status')).toMatch(/SET ASIDE AS LATE\n.*WARD.* 1\n/);
});

test('the late message is traced to the chart, and the final one to the subscriber', async () => {
  expect(await succeed('trace', 'M1')).toMatch(
    /Bundle: .*1 Observation.*FAILED.*transform +done.*store +done .*kept.*Observation/s,
  );
  expect(await succeed('trace', 'M2')).toMatch(
    /store +done .*resources passed on.*match .*labs.*deliver +delivered .*labs/s,
  );
  const traces = await json('trace', '--patient', '1001');
  expect(traces.map(({ record }) => record.message.controlId)).toEqual(['M1', 'M2']);
  expect(JSON.parse(traces[1].bundle.value).type).toBe('transaction');
  expect((await wardwire('trace', '--patient', '100')).code).toBe(1);
});

test('a patient is reprocessed under a new configuration', async () => {
  configure({ charset: '8859/1', codeMaps: { 'OBX-11': { F: 'C' } } });
  await pipeline.reload();
  expect(await succeed('reprocess', '--patient', '1002', '--dry-run')).toContain('1 message.');
  await succeed('reprocess', '--patient', '1002', '--since', '1h', '--yes');
  await pipeline.drained();
  expect(deliveredSince(2)).toEqual(['corrected 3']);
});

test('a paused subscription parks, and catches up when it is resumed', async () => {
  await succeed('subscriptions', 'pause', 'labs');
  await send(labResult({ patient: '1003', number: 4 }));
  expect(await succeed('status')).toMatch(/labs +paused +1 /);
  await succeed('subscriptions', 'resume', 'labs');
  await waitFor('the parked result', () => deliveredSince(3).length === 1, { timeoutMs: 240_000 });
});

test('a message too large for a request goes through S3, and tail shows it without committing', async () => {
  const notes = Array.from({ length: 70 }, (_, index) => `NTE|${index}||${randomBytes(75_000).toString('base64')}`);
  const large = labResult({ patient: '1004', number: 5, more: notes });
  await send(large);
  expect(deliveredSince(4)).toEqual(['corrected 5']);
  expect(await json('tail', 'hl7v2', '--last', '1')).toMatchObject([
    { bytes: large.length, isTruncated: true, message: { controlId: 'M5' } },
  ]);
  expect(await wardwire('tail', 'no.such.topic')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no topic'),
  });

  const { kafka, destroy } = await pipeline.cluster.connect();
  const admin = kafka.admin();
  await admin.connect();
  const { groups } = await admin.listGroups();
  destroy();
  const stages = pipeline.local.fleet.pollers.map(({ spec }) => spec.groupId);
  expect(stages).toEqual(expect.arrayContaining(groups.map(({ groupId }) => groupId)));
});

test('a notification that was given up is replayed as its newest state, under the id that this has', async () => {
  await succeed('subscriptions', 'pause', 'labs');
  await send(labResult({ patient: '1005', number: 6, order: 'Z' }));
  await succeed('subscriptions', 'remove', 'labs');
  await pipeline.drained();
  await succeed(
    'subscriptions',
    'add',
    fileOf('labs.json', JSON.stringify(['labs', 'other'].map((id) => subscriber.subscription(id, 'Observation?')))),
  );
  await send(labResult({ patient: '1005', number: 7, order: 'Z' }));

  expect(await json('replay', '--stage', 'deliver', '--yes')).toMatchObject([{ chosen: 1, later: 0, refused: [] }]);
  await pipeline.drained();
  expect(deliveredSince(5)).toEqual(['corrected 7', 'corrected 7']);
  const [first, again] = subscriber.delivered.slice(-2);
  expect([again.headers['webhook-id'], again.text]).toEqual([first.headers['webhook-id'], first.text]);
  expect(subscriber.resourcesOf('other')).toHaveLength(1);
  expect(await json('errors', 'list')).toEqual([]);
  expect(await succeed('trace', 'M6')).toMatch(
    /Bundle: [^\n]*1 Observation.*deliver +parked.*deliver +FAILED.*store +resent.*deliver +delivered/s,
  );
});

const A08 = (number, pid) =>
  `MSH|^~\\&|TEST|WARD|||202601021015+0000||ADT^A08|M${number}|P|2.5.1\rEVN|A08|202601021015+0000\rPID|1||${pid}\r`;
const versionsOf = (patient) =>
  subscriber.resourcesOf('people').filter(({ identifier }) => identifier[0].value === patient);

test('reprocessing the first of two updates of one minute does not bring its address back', async () => {
  await succeed(
    'subscriptions',
    'add',
    fileOf('people.json', JSON.stringify(subscriber.subscription('people', 'Patient?'))),
  );
  const livesIn = (number, street) => A08(number, `1006^^^WARD^MR||TESTER^PAT||19700101|F|||${street}^^TOWN`);
  const streets = () => versionsOf('1006').map(({ address }) => address[0].line[0]);
  await send(livesIn(8, '1 OLD RD'));
  const until = new Date().toISOString();
  await send(livesIn(9, '2 NEW ST'));
  expect(streets()).toEqual(['1 OLD RD', '2 NEW ST']);

  expect(await json('reprocess', '--patient', '1006', '--until', until, '--yes')).toMatchObject([
    { chosen: 1, later: 0 },
  ]);
  await pipeline.drained();
  expect(streets()).toEqual(['1 OLD RD', '2 NEW ST']);
  const [{ steps }] = await json('trace', 'M8');
  expect(steps.filter(({ stage }) => stage === 'store').map(({ note }) => note.resources.length > 0)).toEqual([
    true,
    false,
  ]);

  await send(A08(10, '1006^^^WARD^MR||TESTER^PATRICIA'));
  expect(streets()).toEqual(['1 OLD RD', '2 NEW ST', '2 NEW ST']);
});

test('a quiet reprocess fills the chart and tells nobody, until the next change', async () => {
  // Addressed to no stage, it stands for a message that went through before there were charts.
  await pipeline.produce({
    topic: pipeline.topics.hl7v2,
    key: 'WARD|1007',
    value: A08(11, '1007^^^WARD^MR||TESTER^PAT||19700101|F'),
    headers: { 'wardwire-replay-stage': 'nobody' },
  });
  expect(await json('reprocess', '--patient', '1007', '--quiet', '--yes')).toMatchObject([{ chosen: 1 }]);
  await pipeline.drained();
  expect(versionsOf('1007')).toEqual([]);

  await send(A08(12, '1007^^^WARD^MR||TESTER^PATRICIA'));
  expect(versionsOf('1007')).toMatchObject([{ name: [{ given: ['PATRICIA'] }], birthDate: '1970-01-01' }]);
});

test('record numbers that could not be joined are listed, until a merge settles it', async () => {
  expect(await succeed('patient', 'conflicts')).toBe('There are no conflicts.\n');
  await send(A08(13, '1008^^^CLINIC^MR||TESTER^PAT||19700101|F'));
  await send(A08(14, '1009^^^WARD^MR~1008^^^CLINIC^MR||TESTER^PAT||19850505|F'));
  expect(await succeed('patient', 'conflicts')).toMatch(
    /^SINCE +FILED UNDER +NOT JOINED TO\n.*WARD\|1009 .*CLINIC\|1008\n$/,
  );
  expect(await json('patient', 'conflicts')).toMatchObject([{ numbers: [{ value: '1009' }, { value: '1008' }] }]);
  expect(await wardwire('patient')).toMatchObject({ code: 2, stderr: expect.stringContaining('conflicts') });

  await send(`${A08(15, '1009^^^WARD^MR||TESTER^PAT').replaceAll('A08', 'A40')}MRG|1008^^^CLINIC^MR\r`);
  expect(await json('patient', 'conflicts')).toEqual([]);
});

test('giving up reaches the progress of the stage that is named, and of no other', async () => {
  const givenUpAt = async (stage, topic) => {
    const { table, groupId } = readSettings(['table', 'groupId'], pipeline.function(stage).spec.environment);
    const lease = await createProgressStore(openTable(table), groupId).claim({ topic, partition: 99, offset: 0 }, 0);
    return (await lease.readOtherPartitions()).givenUpAt;
  };
  expect(await json('give-up', 'store')).toEqual([{ stage: 'store' }]);
  expect(await givenUpAt('store', pipeline.topics.bundles)).toBeGreaterThan(0);
  expect(await givenUpAt('transform', pipeline.topics.hl7v2)).toBe(0);
  expect(await wardwire('give-up', 'stor')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('transform, store'),
  });
});

test('the functions logged each call, and no patient data', () => {
  const text = pipeline.logs.map(({ line }) => line).join('\n');
  expect(text).toMatch(/"caller":"local","route":"POST \/change\/replay"/);
  expect(text).not.toMatch(/TESTER|WARD\||molyse/);
});

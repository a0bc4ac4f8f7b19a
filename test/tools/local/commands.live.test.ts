import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { globSync } from 'node:fs';
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { packageRoot } from '../../../lib/core/paths.ts';
import { makeScratchDirectory } from '../../../lib/tools/local/processes.ts';
import { labResult } from '../../support/messages.ts';
import { waitFor } from '../../support/pipeline.ts';
import { startSubscriber } from '../../support/subscriber.ts';

let scratch;
const inScratch = (name) => join(scratch.path, name);

const wardwire = (...args) => {
  const env = { ...process.env, TMPDIR: inScratch('tmp'), WARDWIRE_DEV_FILE: inScratch('dev.json') };
  const child = spawn(process.execPath, [join(packageRoot, 'bin/wardwire.js'), ...args], { cwd: scratch.path, env });
  const output = { stdout: '', stderr: '' };
  for (const name in output) child[name].on('data', (chunk) => (output[name] += chunk));
  const done = once(child, 'close').then(([status]) => ({ status, ...output }));
  const says = (stream, text) =>
    waitFor(`"${text}"`, () => output[stream].includes(text) || Promise.reject(new Error(output.stderr)));
  return { child, done, says };
};

const processes = () =>
  execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , state]) => !state.startsWith('Z'));
const descendantsOf = (pid, all = processes()) =>
  all.filter(([, parent]) => parent === `${pid}`).flatMap(([child]) => [child, ...descendantsOf(child, all)]);

beforeEach(async () => {
  scratch = await makeScratchDirectory();
  await mkdir(inScratch('tmp'));
});
afterEach(() => scratch.remove());

test('run with no arguments shows a merge and a late message, names the broken one and exits 0', async () => {
  const { status, stdout, stderr } = await wardwire('run').done;
  expect(stdout).toMatch(/^9 messages: 8 converted, 1 failed\./);
  // The troponin is sent again where it is stored before the merge.
  expect(stdout).toMatch(/critical-troponin +([12]) +\1\nhigh-glucose +1 +1\n/);
  expect(stdout).toMatch(/4471902 +OKAFOR, ADAEZE +Troponin .* 412 ng\/L; visit V880213 finished\n/);
  expect(stdout).toMatch(/9900417 +OKAFOR, ADAEZE +merged into 4471902\n/);
  expect(stdout).toMatch(/overwrote nothing newer:\n.*feed\.hl7, message 9\n\n/);
  expect(stdout).toMatch(/feed\.hl7, message 6: .*PID-3/);
  expect(stderr).toMatch(/PUT \/cardiology\/Observation\//);
  expect(status).toBe(0);
});

test('run invents no time zone, and exits 1 when a message is archived', async () => {
  const subscriber = await startSubscriber();
  const messages = [
    labResult({ patient: 'A', number: 1 }),
    labResult({ patient: 'B', number: 2 }).replaceAll('+0000', ''),
  ];
  await writeFile(inScratch('in.hl7'), messages.join(''));
  await writeFile(inScratch('s.json'), JSON.stringify(subscriber.subscription('all', 'Observation?')));
  const { status, stdout } = await wardwire('run', '--subscriptions', 's.json', 'in.hl7').done;
  await subscriber.close();
  expect(stdout).toMatch(/in\.hl7, message 2: .*zone/);
  expect(subscriber.resourcesOf('all')).toMatchObject([{ valueQuantity: { value: 1 } }]);
  expect(status).toBe(1);
});

test.each([
  [['missing.hl7'], 'cannot read missing.hl7'],
  [['--example', '--timezone', 'Mars/Olympus'], 'Mars/Olympus'],
  [['--example', '--parameter', 'LogLevel'], 'NAME=VALUE'],
])('run %j is refused before anything starts', async (args, message) => {
  const { status, stderr } = await wardwire('run', ...args).done;
  expect(stderr).toContain(message);
  expect(stderr).not.toContain('Starting');
  expect(status).toBe(2);
});

test('dev deploys a configuration that is saved while it starts, before it sends its files', async () => {
  const configure = (feed) =>
    writeFile(inScratch('wardwire.config.ts'), `export default { feeds: { '*': ${JSON.stringify(feed)} } };`);
  await writeFile(inScratch('in.hl7'), labResult({ patient: 'A', number: 7 }));
  await configure({});
  const dev = wardwire('dev', 'in.hl7');
  try {
    const isSynthesized = () => globSync(inScratch('tmp/*/assembly-*/stacks.json')).length > 0;
    await waitFor('the first configuration to be read', isSynthesized);
    await configure({ ignore: ['ORU'] });
    await dev.says('stdout', 'M7');
  } finally {
    dev.child.kill('SIGKILL');
  }
  const { stdout, stderr } = await dev.done;
  expect(stderr).toMatch(/Deployed.*Ready/s);
  expect(stdout).toMatch(/M7 .*ignored/);
});

test('dev serves other commands, deploys a saved configuration, and leaves nothing behind when killed', async () => {
  await writeFile(inScratch('in.hl7'), labResult({ patient: 'A', number: 7 }));
  const dev = wardwire('dev');
  try {
    await dev.says('stderr', 'Ready');
    await writeFile(inScratch('wardwire.config.ts'), 'export default {');
    await dev.says('stderr', 'Not deployed');
    await writeFile(inScratch('wardwire.config.ts'), 'export default {};');
    await dev.says('stderr', 'Deployed');
    expect(await wardwire('send', 'in.hl7').done).toMatchObject({ status: 0 });
    await dev.says('stdout', 'M7');

    const started = descendantsOf(dev.child.pid);
    expect(started.length).toBeGreaterThan(3);
    dev.child.kill('SIGKILL');
    await waitFor('its processes to end', () => !processes().some(([pid]) => started.includes(pid)));
    expect((await readdir(inScratch('tmp'))).filter((name) => name.startsWith('wardwire-'))).toEqual([]);
  } finally {
    dev.child.kill('SIGKILL');
  }
});

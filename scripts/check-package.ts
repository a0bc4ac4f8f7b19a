// Installs the package in an empty project, and uses it: from a tarball as the tutorial says, and from a git URL as the
// README says.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { packageRoot } from '../lib/core/paths.ts';
import { offlineEnvironment } from '../lib/tools/local/offline.ts';
import { followTutorial } from './manual/tutorial.ts';

const scratch = mkdtempSync(join(tmpdir(), 'wardwire-package-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
const env = {
  ...process.env,
  ...offlineEnvironment,
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  npm_config_prefer_offline: 'true',
  // The commands must find the tutorial's own `dev`, and no other pipeline of whoever runs this.
  WARDWIRE_DEV_FILE: join(scratch, 'dev.json'),
  WARDWIRE_STACK: undefined,
};

const runIn =
  (cwd: string) =>
  (program: string, args: readonly string[], input?: string): string =>
    execFileSync(program, args, { cwd, env, input, encoding: 'utf8', stdio: ['pipe', 'pipe', 'inherit'] });

const MESSAGE = 'MSH|^~\\&|A|NORTH|||20270102030405+0000||ADT^A08|1|P|2.5.1\rPID|1||7^^^NORTH^MR||Doe^Jo||19800101|F';
const SUBSCRIPTION = {
  resourceType: 'Subscription',
  id: 'women',
  status: 'active',
  criteria: 'Patient?gender=female',
  channel: { type: 'rest-hook', endpoint: 'https://subscriber.example/hook' },
};
// The last lines fail to compile if the types resolve to `any`.
const USER_CODE = `import { convert } from 'wardwire';
import { addWardwire } from 'wardwire/cdk';
import { createMemoryPipeline } from 'wardwire/testing';
const result = convert(${JSON.stringify(MESSAGE)});
console.log(result.status);
// @ts-expect-error
void result.nothing;
// @ts-expect-error
void (() => addWardwire(1));
// @ts-expect-error
void (() => createMemoryPipeline(1));
`;

const check = (name: string, source: string): void => {
  const project = join(scratch, name);
  mkdirSync(project);
  const run = runIn(project);
  const npx = (args: string, input?: string) => run('npx', ['--no', '--', ...args.split(' ')], input);
  run('npm', ['init', '--yes']);
  run('npm', ['install', source]);

  const bundle = npx('wardwire convert', MESSAGE);
  writeFileSync(join(project, 'subscriptions.json'), JSON.stringify(SUBSCRIPTION));
  assert.match(npx('wardwire match --subscriptions subscriptions.json', bundle), /"women","resource":"Patient\//);
  assert.match(npx('wardwire run'), /delivered/i);

  npx('wardwire init');
  const { devDependencies } = JSON.parse(readFileSync(join(packageRoot, 'package.json'), 'utf8'));
  const tools = ['aws-cdk', 'typescript'].map((tool) => `${tool}@${devDependencies[tool]}`);
  run('npm', ['install', '--save-dev', ...tools]);
  writeFileSync(join(project, 'use.mts'), USER_CODE);
  npx('tsc');
  assert.equal(run('node', ['use.mts']), 'converted\n');
  assert.match(run('npm', ['test']), /pass 1$/m);
  npx('cdk synth --quiet --no-notices --no-lookups');
  assert.match(readFileSync(join(project, 'cdk.out', 'wardwire.template.json'), 'utf8'), /"wardwire-log-results"/);
  console.log(`The package works when installed from ${name}.`);
};

const [{ filename }] = JSON.parse(runIn(packageRoot)('npm', ['pack', '--json', '--pack-destination', scratch]));
await followTutorial(join(scratch, filename), scratch, env);
console.log('The tutorial works, with the package from a tarball.');
check('git', `git+${pathToFileURL(packageRoot).href}#${runIn(packageRoot)('git', ['rev-parse', 'HEAD']).trim()}`);

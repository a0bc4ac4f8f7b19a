import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

const scratch = mkdtempSync(join(tmpdir(), 'wardwire-init-'));
afterAll(() => rmSync(scratch, { recursive: true }));

const init = (files) => {
  const project = mkdtempSync(join(scratch, 'project-'));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(project, name)), { recursive: true });
    writeFileSync(join(project, name), text);
  }
  const { status, stderr } = spawnSync(process.execPath, ['bin/wardwire.js', 'init', project], { encoding: 'utf8' });
  return { status, stderr, text: readFileSync(join(project, 'package.json'), 'utf8') };
};

const scripts = { test: expect.stringMatching(/ --test$/) };
const dependencies = { wardwire: '^0.1.0' };

test.each([
  ['no package.json', undefined, {}, { private: true, type: 'module', scripts }],
  ['that of `npm install`', { dependencies }, { 'node_modules/a/a.js': '' }, { dependencies, type: 'module', scripts }],
  ['code that may be CommonJS', { dependencies }, { 'src/old.js': '' }, { dependencies, scripts }],
  [
    'that of `npm init`',
    { type: 'commonjs', scripts: { test: 'echo "Error: no test specified" && exit 1', build: 'make' } },
    {},
    { type: 'commonjs', scripts: { ...scripts, build: 'make' } },
  ],
  ['a test script', { scripts: { test: 'jest' } }, {}, { scripts: { test: 'jest' }, type: 'module' }],
])('init in a project with %s', (_, manifest, files, expected) => {
  const { status, text } = init({ ...files, ...(manifest && { 'package.json': JSON.stringify(manifest) }) });
  expect([status, JSON.parse(text)]).toEqual([0, expected]);
});

test('package.json keeps its indentation', () =>
  expect(init({ 'package.json': '{\n\t"name": "a"\n}\n' }).text).toMatch(/^{\n\t"name": "a",\n\t"type"/));

test('a broken package.json is named, and left alone', () =>
  expect(init({ 'package.json': '{ broken' })).toEqual({
    status: 2,
    stderr: expect.stringContaining('package.json is not a JSON object'),
    text: '{ broken',
  }));

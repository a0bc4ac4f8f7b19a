import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { adt, message, OBX, oru, PID, read } from '../../convert/kit.ts';

const wardwire = (args, input = '', env = {}) =>
  spawnSync(process.execPath, ['bin/wardwire.js', 'convert', ...args], {
    input,
    encoding: 'utf8',
    env: { ...process.env, ...env },
  });

test('a bad message is named, and the others give the bytes that the library gives, on any host', () => {
  const good = oru(OBX({ 5: '1.50' }));
  const { status, stdout, stderr } = wardwire([], good + adt('A01', PID({ 3: '' })) + good.replaceAll('\r', '\r\n'), {
    TZ: 'Pacific/Auckland',
  });
  expect([status, stdout]).toEqual([1, `${read(good).json}\n`.repeat(2)]);
  expect(stderr).toContain('stdin, message 2: PID-3: the patient has no identifier');
});

test('the report counts over the whole input, with a code map beside the configuration', () => {
  const folder = mkdtempSync(join(tmpdir(), 'wardwire-'));
  mkdirSync(join(folder, 'maps'));
  writeFileSync(join(folder, 'maps/sex.csv'), 'from,code\n2,F\n');
  const config = join(folder, 'site.config.ts');
  writeFileSync(
    config,
    "export default { feeds: { MERCY: { ignore: ['ADT^A20'], codeMaps: { 'PID-8': 'maps/sex.csv' } } } };",
  );
  const update = adt('A08', PID({ 8: '2~M', 13: 'none' }), 'ZPI||secret');
  const { status, stdout, stderr } = wardwire(['--config', config, '--report'], update + update + message('ADT^A20'));
  rmSync(folder, { recursive: true });
  expect([status, stdout.match(/"female"/g).length]).toEqual([0, 2]);
  for (const line of [/ignored 1/, /2 {2}ZPI-2\n/, /2 {2}PID-8 \(repetitions/, /2 {2}PID-13: /])
    expect(stderr).toMatch(line);
  expect(stderr).not.toMatch(/secret|PID-5/);
});

test.each([[['missing.hl7']], [['--timezone', 'Nowhere']]])('%j is wrong usage', (args) =>
  expect(wardwire(args).status).toBe(2),
);

test("the start of a wrapped line is in no error, warning or report, since it may be a patient's name", () => {
  const wrapped = adt('A08', 'PID|1||4711^^^MERCY^MR||Quill^', 'LEE|19710203|F');
  const input = `${wrapped}${wrapped}Main Street\r${adt('A08', PID(), 'ZOE|F', 'Main Street')}`;
  const { stderr } = wardwire(['--report'], input);
  expect(stderr).toMatch(/message 2: PID: the line after segment 3 is not a segment/);
  expect(stderr).toMatch(/PID: .*may be a wrapped line/);
  expect(stderr).not.toMatch(/LEE|ZOE/);
});

test('characters that steer a terminal are printed as JSON escapes', () => {
  const family = 'A\u009B2J\u202E\u2028\x7FZ';
  const { stdout } = wardwire([], adt('A08', PID({ 5: family })));
  expect(stdout).toContain('"A\\u009b2J\\u202e\\u2028\\u007fZ"');
  expect(JSON.parse(stdout)).toEqual(JSON.parse(read(adt('A08', PID({ 5: family }))).json));
  expect(wardwire(['\x1B[2J.hl7']).stderr).toContain('cannot read \\u001b[2J.hl7');
});

import { spawnSync } from 'node:child_process';
import { globSync } from 'node:fs';
import { basename } from 'node:path';
import { expect, test } from '@jest/globals';
import { Command } from 'commander';
import { modulePath, packageRoot } from '../../../lib/core/paths.ts';
import { configure } from '../../../lib/tools/cli/command.ts';

const wardwire = (...args: string[]) =>
  spawnSync(process.execPath, [modulePath('lib/tools/cli/main'), ...args], { encoding: 'utf8', input: '' });

test('the overview lists every command', () => {
  const { status, stdout } = wardwire('--help');
  expect(status).toBe(0);
  for (const file of globSync('lib/tools/cli/commands/*.ts', { cwd: packageRoot }))
    expect(stdout).toContain(`\n  ${basename(file, '.ts')} `);
});

test.each([[['convert', '--wrong', '-h']], [['help', 'convert']]])('%j lists the options', (args) =>
  expect(wardwire(...args)).toMatchObject({ status: 0, stdout: expect.stringMatching(/--charset <NAME> +The char/) }),
);

test.each([
  [[], 'Usage: wardwire COMMAND'],
  [['convrt'], "wardwire: unknown command 'convrt'\n(Did you mean convert?)"],
  [['convert', '--wrong\x1b'], "wardwire: unknown option '--wrong\\u001b'"],
  [['subscriptions', 'add', "--heder=Authorization: it's secret"], "unknown option '--heder=...'\n--help"],
  [['convert', '--timezone'], 'argument missing'],
  [['convert', '--charset', '--quiet'], 'Give it a value'],
  [['patient'], 'say what to do: conflicts'],
  [['tail'], 'as in `wardwire tail hl7v2`'],
  [['give-up'], 'as in `wardwire give-up store`'],
  [['connection'], 'There are: none'],
  [['init', 'one', 'two'], 'too many arguments'],
])('%j is wrong usage', (args, message) =>
  expect(wardwire(...args)).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining(message) }),
);

test('a command gets its values under the names of its options', async () => {
  const OPTIONS = {
    'dry-run': { help: '' },
    last: { value: 'N', short: 'n', help: '' },
    port: { value: 'N', default: '1', help: '' },
    header: { value: 'TEXT', isRepeatable: true, help: '' },
  } as const;
  const args = ['a', '--header', '-', '--dry-run', '--header=-x', '-n5', '--', '--b'];
  const calls: unknown[] = [];
  const run = async (...given: unknown[]) => {
    calls.push(given);
    return 0 as const;
  };
  const command = new Command().exitOverride();
  configure(command, { operands: '[FILE...]', description: '', OPTIONS, run }, args);
  await command.parseAsync(args, { from: 'user' });
  expect(calls).toEqual([[{ 'dry-run': true, last: '5', port: '1', header: ['-', '-x'] }, ['a', '--b']]]);
});

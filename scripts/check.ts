import { spawnSync } from 'node:child_process';

const CHECKS = [
  ['node_modules/.bin/biome', 'check', '--error-on-warnings'],
  ['node_modules/.bin/tsc'],
  ['node_modules/.bin/tsc', '--project', 'lib/tools/console/page'],
  [process.execPath, 'scripts/check-imports.ts'],
  ['node_modules/.bin/knip'],
] as const;

const failed = CHECKS.filter(([program, ...args]) => spawnSync(program, args, { stdio: 'inherit' }).status !== 0);
process.exitCode = failed.length ? 1 : 0;

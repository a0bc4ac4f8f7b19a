import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { packageRoot } from '../../../lib/core/paths.ts';
import type {} from './typed.ts';

test("payload types flow into users' functions, and wrong ones do not compile", () => {
  const options = { cwd: packageRoot, encoding: 'utf8' };
  const { stdout, status } = spawnSync(
    join(packageRoot, 'node_modules/.bin/tsc'),
    ['-p', 'test/pipeline/routes'],
    options,
  );
  expect([stdout, status]).toEqual(['', 0]);
});

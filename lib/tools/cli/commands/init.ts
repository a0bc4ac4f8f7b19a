import { existsSync } from 'node:fs';
import { copyFile, mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { UsageError } from '../../../core/errors.ts';
import { packageRoot } from '../../../core/paths.ts';
import type { ExitCode } from '../command.ts';
import { completePackageJson } from '../package-json.ts';

export const operands = '[DIRECTORY]';

export const description = `\
Writes a CDK app that deploys Wardwire, with a configuration and a test to start from. DIRECTORY is a project that has
Wardwire installed, and by default the current one. A file that is already there is left as it is, but package.json
gains "type": "module" and a test script where it has none.`;

const TEMPLATES = join(packageRoot, 'templates', 'app');

const NEXT_STEPS = `
Next:
  npm install --save-dev aws-cdk typescript
  npm test             # test the configuration
  npx wardwire dev     # try it on a local Kafka
  npx cdk deploy --all --parameters wardwire:Timezone=ZONE`;

export const run = async (_: object, [directory = '.']: string[]): Promise<ExitCode> => {
  try {
    await mkdir(directory, { recursive: true });
    console.log(`${completePackageJson(directory)} ${join(directory, 'package.json')}`);
    for (const template of await readdir(TEMPLATES)) {
      // npm leaves a .gitignore out of a package.
      const file = join(directory, template === 'gitignore' ? '.gitignore' : template);
      const isThere = existsSync(file);
      if (!isThere) await copyFile(join(TEMPLATES, template), file);
      console.log(`${isThere ? 'Kept' : 'Wrote'} ${file}`);
    }
  } catch (error) {
    if (error instanceof UsageError) throw error;
    throw new UsageError(`cannot write to ${directory} (${(error as NodeJS.ErrnoException).code})`);
  }
  console.error(NEXT_STEPS);
  return 0;
};

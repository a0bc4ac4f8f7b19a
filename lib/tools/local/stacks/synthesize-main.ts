// A program of its own, so that a changed configuration is loaded afresh and the CDK's memory is given back.
import { writeFile } from 'node:fs/promises';
import { enableCompileCache } from 'node:module';
import { UsageError } from '../../../core/errors.ts';

const [options = '', resultFile = ''] = process.argv.slice(2);
enableCompileCache();
const { synthesize } = await import('../../../infra/synthesize.ts');
try {
  const { data, pipeline } = await synthesize(JSON.parse(options));
  await writeFile(resultFile, JSON.stringify([data, pipeline]));
} catch (error) {
  console.error(error instanceof UsageError ? error.message : error);
  process.exitCode = 1;
}

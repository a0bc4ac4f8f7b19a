// The CDK app. `WARDWIRE_CONFIG` names a configuration other than `wardwire.config.ts`.
import { relative } from 'node:path';
import { UsageError } from '../lib/core/errors.ts';
import { synthesize } from '../lib/infra/synthesize.ts';

try {
  const stacks = await synthesize({
    configFile: process.env.WARDWIRE_CONFIG,
    outdir: process.env.CDK_OUTDIR ?? 'cdk.out',
  });
  for (const { templateFile } of Object.values(stacks)) console.error(`Wrote ${relative('.', templateFile)}`);
} catch (error) {
  if (!(error instanceof UsageError)) throw error;
  console.error(error.message);
  process.exitCode = 2;
}

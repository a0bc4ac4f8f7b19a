import { mkdtemp, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { build } from 'esbuild';
import { UsageError } from '../../../core/errors.ts';
import { modulePath } from '../../../core/paths.ts';
import type { SynthesizedStack, SynthesizeOptions } from '../../../infra/synthesize.ts';
import { offlineEnvironment } from '../offline.ts';
import { startChild } from '../processes.ts';
import type { Stack } from './deploy.ts';

export type AssemblyOptions = Pick<SynthesizeOptions, 'configFile' | 'deployment'>;

export interface Assembly {
  readonly directory: string;
  /** In the order of deployment. */
  readonly stacks: readonly Stack[];
  /** Our stand-in for Lambda's runtime, as plain JavaScript. */
  readonly runtimeFile: string;
}

const readJson = async (file: string) => JSON.parse(await readFile(file, 'utf8'));

/** Synthesizes the CDK app into a new folder of `parent`. */
export const assemble = async (parent: string, { configFile, deployment }: AssemblyOptions): Promise<Assembly> => {
  const directory = await mkdtemp(join(parent, 'assembly-'));
  const [resultFile, runtimeFile] = [join(directory, 'stacks.json'), join(directory, 'runtime.mjs')];
  const options: SynthesizeOptions = { configFile, deployment, outdir: directory, validate: false, newCluster: true };
  const output: string[] = [];
  const program = [
    process.execPath,
    '--disable-warning=ExperimentalWarning',
    modulePath('lib/tools/local/stacks/synthesize-main'),
  ];
  const child = startChild([...program, JSON.stringify(options), resultFile], {
    env: { ...process.env, ...offlineEnvironment },
    onLine: (line) => output.push(line),
  });
  const entryPoints = [modulePath('lib/tools/local/lambda/runtime')];
  await Promise.all([
    child.exited,
    build({ entryPoints, outfile: runtimeFile, bundle: true, format: 'esm', platform: 'node' }),
  ]);
  if (child.process.exitCode !== 0) throw new UsageError(output.join('\n'));
  const synthesized: SynthesizedStack[] = await readJson(resultFile);
  const stacks = synthesized.map(async ({ stackName, templateFile }) => ({
    stackName,
    template: await readJson(templateFile),
  }));
  return { directory, runtimeFile, stacks: await Promise.all(stacks) };
};

import { spawnSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Code } from 'aws-cdk-lib/aws-lambda';
import { UsageError } from '../../core/errors.ts';
import { modulePath } from '../../core/paths.ts';
import type { BuildRequest, UserConfig } from './build.ts';

/** Each bundle's directory, for the whole process: environments that share a configuration share their code. */
const built = new Map<string, string>();

/** The functions' code, with the user's configuration inside. */
export class Bundles {
  readonly #config: UserConfig;
  readonly #outdir: string;

  constructor(config: UserConfig, outdir: string) {
    this.#config = config;
    this.#outdir = outdir;
  }

  /** Builds several entry files at once, which is quicker than one by one. */
  prepare(files: readonly string[]): void {
    const missing = files.filter((file) => !existsSync(built.get(this.#idOf(file)) ?? ''));
    if (!missing.length) return;
    const entries = Object.fromEntries(missing.map((file) => [join(this.#outdir, this.#idOf(file)), file]));
    for (const directory of Object.keys(entries)) rmSync(directory, { recursive: true, force: true });

    const request: BuildRequest = { entries, ...this.#config };
    const script = modulePath('lib/infra/bundling/build');
    const { status, stderr } = spawnSync(process.execPath, [script], {
      input: JSON.stringify(request),
      encoding: 'utf8',
    });
    if (status !== 0) throw new UsageError(`The functions cannot be bundled:\n${stderr}`);
    for (const [directory, file] of Object.entries(entries)) built.set(this.#idOf(file), directory);
  }

  /** The directory that holds an entry file's `index.mjs`, and the chunks that it loads. */
  directoryOf(file: string): string {
    this.prepare([file]);
    return `${built.get(this.#idOf(file))}`;
  }

  codeOf(file: string): Code {
    return Code.fromAsset(this.directoryOf(file));
  }

  #idOf(file: string): string {
    return hash('sha256', JSON.stringify([this.#config, file])).slice(0, 16);
  }
}

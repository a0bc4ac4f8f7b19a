// Runs as a process of its own, since constructs cannot wait and esbuild's plugins need its asynchronous API.
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { json } from 'node:stream/consumers';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import { modulePath, publicModules } from '../../core/paths.ts';
import type { CustomParameters } from '../../search/definitions.ts';
import { UCUM_LIBRARY } from '../../search/values/units.ts';

export interface UserConfig {
  readonly configFile: string | undefined;
  /** The text of the CSV files that it names. */
  readonly codeMapFiles: Readonly<Record<string, string>> | undefined;
  readonly searchParameters?: CustomParameters;
}

export interface BuildRequest extends UserConfig {
  /** Each function's entry file, by the directory that receives its `index.mjs`. */
  readonly entries: Readonly<Record<string, string>>;
}

const { entries, configFile, codeMapFiles, searchParameters = {} } = (await json(process.stdin)) as BuildRequest;

const userConfig: Plugin = {
  name: 'user-config',
  setup: ({ onLoad }) =>
    onLoad({ filter: /bundled(-search)?\.[jt]s$/ }, ({ path }) => {
      if (path === modulePath('lib/pipeline/config/bundled-search'))
        return { contents: `export const searchParameters = ${JSON.stringify(searchParameters)};` };
      if (!configFile || path !== modulePath('lib/pipeline/config/bundled')) return undefined;
      // JSON.parse is quicker than a large literal.
      const files = `JSON.parse(${JSON.stringify(JSON.stringify(codeMapFiles ?? {}))})`;
      return {
        contents: `import config from ${JSON.stringify(configFile)}; export default { ...config, codeMapFiles: ${files} };`,
      };
    }),
};

const options: BuildOptions = {
  outExtension: { '.js': '.mjs' },
  bundle: true,
  minify: true,
  // What is imported on demand, such as the S3 client, then stays out of a cold start.
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node24',
  // The AWS SDK's ES modules shed the commands that a function does not call.
  mainFields: ['module', 'main'],
  alias: publicModules,
  tsconfigRaw: {},
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
  },
  plugins: [userConfig],
  logLevel: 'error',
};

/** Matching cannot wait for an `import()`, so it requires this library by name. Apart, it stays out of a cold start. */
const buildUcumLibrary = (outdir: string) =>
  build({
    entryPoints: [createRequire(import.meta.url).resolve(UCUM_LIBRARY)],
    outfile: join(outdir, 'node_modules', UCUM_LIBRARY, 'index.js'),
    bundle: true,
    minify: true,
    platform: 'node',
    logLevel: 'error',
  });

const builds = Object.entries(entries).map(async ([outdir, index]) => {
  const { metafile } = await build({ ...options, entryPoints: { index }, outdir, metafile: true });
  const inputs = Object.values(metafile.outputs).flatMap((output) => Object.entries(output.inputs));
  const units = modulePath('lib/search/values/units');
  if (inputs.some(([path, { bytesInOutput }]) => bytesInOutput && resolve(path) === units))
    await buildUcumLibrary(outdir);
});
// esbuild has printed each fault with its file and line.
if ((await Promise.allSettled(builds)).some(({ status }) => status === 'rejected')) process.exitCode = 1;

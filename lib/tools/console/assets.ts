import { readFile } from 'node:fs/promises';
import { basename, extname, join } from 'node:path';
import { build } from 'esbuild';
import { packageRoot } from '../../core/paths.ts';

export interface Asset {
  readonly type: string;
  readonly body: string;
}

const TYPES: Readonly<Record<string, string>> = { '.js': 'text/javascript', '.css': 'text/css' };

/** The page, by path. It is built from its source at each start, which the package therefore ships. */
export const buildAssets = async (): Promise<ReadonlyMap<string, Asset>> => {
  const folder = join(packageRoot, 'lib/tools/console/page');
  const { outputFiles } = await build({
    absWorkingDir: folder,
    entryPoints: ['main.ts', 'style.css'],
    outdir: 'unused',
    format: 'esm',
    bundle: true,
    write: false,
    tsconfigRaw: {},
  });
  const read = (name: string) => readFile(join(folder, name), 'utf8');
  return new Map([
    ['/', { type: 'text/html', body: await read('index.html') }],
    ['/icon.svg', { type: 'image/svg+xml', body: await read('icon.svg') }],
    ...outputFiles.map(
      ({ path, text }) => [`/${basename(path)}`, { type: `${TYPES[extname(path)]}`, body: text }] as const,
    ),
  ]);
};

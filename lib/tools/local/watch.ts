import { unwatchFile, watchFile } from 'node:fs';
import { resolve } from 'node:path';
import { build } from 'esbuild';

const POLL_MS = 300;

/** `file` and the project's own files that it imports; only itself while it is missing or does not parse. */
const sourcesOf = async (file: string): Promise<string[]> => {
  const options = {
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    write: false,
    logLevel: 'silent',
  } as const;
  const built = await build({ ...options, entryPoints: [file], metafile: true }).catch(() => undefined);
  return [file, ...Object.keys(built?.metafile.inputs ?? {}).map((path) => resolve(path))];
};

/**
 * Calls `onChange`, never twice at once, after a module or one of its imports is saved. It polls, since editors
 * replace files and the module may not exist yet. The result stops it.
 */
export const watchModule = async (file: string, onChange: () => Promise<void>): Promise<() => void> => {
  const watched = new Set<string>();
  let queue = Promise.resolve();
  let isQueued = false;
  const watchSources = async () => {
    for (const source of new Set(await sourcesOf(file)).difference(watched)) {
      watched.add(source);
      watchFile(source, { interval: POLL_MS, persistent: false }, changed);
    }
  };
  const changed = (now: { mtimeMs: number }, before: { mtimeMs: number }) => {
    if (isQueued || now.mtimeMs === before.mtimeMs) return;
    isQueued = true;
    queue = queue.then(async () => {
      isQueued = false;
      await watchSources();
      await onChange();
    });
  };
  await watchSources();
  return () => {
    for (const source of watched) unwatchFile(source, changed);
  };
};

import { type Stats, unwatchFile, watchFile } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { build } from 'esbuild';

const POLL_MS = 300;

/** A code map is read and not imported, so it is known by a quoted name such as `'maps/tests.csv'`. */
const QUOTED_TABLE = /(?<=["'`])[^"'`\n]+\.(?:csv|tsv|txt)(?=["'`])/gi;

/** `file`, the project's own files that it imports, and the code maps that they name. Only itself while it does not parse. */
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
  const imported = Object.keys(built?.metafile.inputs ?? {}).map((path) => resolve(path));
  const tables = built?.outputFiles[0]?.text.match(QUOTED_TABLE) ?? [];
  return [file, ...imported, ...tables.map((path) => resolve(dirname(file), path))];
};

export interface ModuleWatcher extends Disposable {
  /** Calls `onChange` after each save, never twice at once. It first catches up with any save since the watch began. */
  follow(onChange: () => Promise<void>): Promise<void>;
}

/** Notices when a module or one of its imports is saved. It polls, since editors replace files and it may not exist yet. */
export const watchModule = async (file: string): Promise<ModuleWatcher> => {
  const watched = new Set<string>();
  let onChange: (() => Promise<void>) | undefined;
  let isChanged = false;
  let queue = Promise.resolve();

  const catchUp = () => {
    queue = queue.then(async () => {
      if (!isChanged || !onChange) return;
      isChanged = false;
      await watchSources();
      await onChange();
    });
    return queue;
  };
  const noticeSave = (now: Stats, before: Stats) => {
    if (now.mtimeMs === before.mtimeMs) return;
    isChanged = true;
    void catchUp();
  };
  const watchSources = async () => {
    for (const source of new Set(await sourcesOf(file)).difference(watched)) {
      watched.add(source);
      watchFile(source, { interval: POLL_MS, persistent: false }, noticeSave);
    }
  };

  await watchSources();
  return {
    follow(listener) {
      onChange = listener;
      return catchUp();
    },
    [Symbol.dispose]() {
      for (const source of watched) unwatchFile(source, noticeSave);
    },
  };
};

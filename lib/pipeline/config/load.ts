import { existsSync } from 'node:fs';
import { type ResolveHookSync, registerHooks } from 'node:module';
import { dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { readCodeMapFiles } from '../../convert/code-maps.ts';
import { UsageError } from '../../core/errors.ts';
import { publicModules } from '../../core/paths.ts';
import type { WardwireConfig } from './define.ts';

const DEFAULT_FILE = 'wardwire.config.ts';

export interface LoadedConfig {
  readonly config: WardwireConfig;
  /** Absolute. Unset where there is no file, and so only defaults. */
  readonly file: string | undefined;
}

/** The absolute path of the named file, else of `wardwire.config.ts` in the working directory if there is one. */
export const findConfig = (named?: string): string | undefined => {
  const file = resolve(named ?? DEFAULT_FILE);
  if (existsSync(file)) return file;
  if (named) throw new UsageError(`there is no configuration file ${named}`);
  return undefined;
};

const resolveForConfig: ResolveHookSync = (specifier, context, next) => {
  const ours = Object.hasOwn(publicModules, specifier) && pathToFileURL(`${publicModules[specifier]}`).href;
  const resolved = next(ours || specifier, context);
  // A module, as it is for the bundler, even where package.json says that the project is CommonJS.
  return resolved.url.endsWith('.ts') ? { ...resolved, format: 'module-typescript' } : resolved;
};

/**
 * Loads the named configuration file with its code maps. With no name it loads `wardwire.config.ts` from the working
 * directory, or gives the defaults if that is missing. It throws a `UsageError` for a file that cannot be loaded.
 *
 * @example
 * addWardwire(app, await loadConfig('staging.config.ts'));
 */
export const loadConfig = async (named?: string): Promise<LoadedConfig> => {
  const file = findConfig(named);
  if (!file) return { config: {}, file };
  const hooks = registerHooks({ resolve: resolveForConfig });
  try {
    const { default: config } = await import(pathToFileURL(file).href);
    if (typeof config !== 'object' || !config) throw new Error('end it with `export default defineConfig({ ... })`');
    return { config: { ...config, codeMapFiles: readCodeMapFiles(config, dirname(file)) }, file };
  } catch (error) {
    throw new UsageError(`${file}: ${(error as Error).message}`);
  } finally {
    hooks.deregister();
  }
};

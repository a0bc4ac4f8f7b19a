import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readlink, rm, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { UsageError } from '../../core/errors.ts';
import { cacheDirectory } from '../../core/paths.ts';
import { pausing, retryUntil } from '../../core/retry.ts';

/** Runs a program to its end, and gives what it printed. */
export const runTool = async (program: string, args: readonly string[], cwd?: string): Promise<string> => {
  try {
    return (await promisify(execFile)(program, args, { cwd, env: process.env, maxBuffer: 2 ** 28 })).stdout;
  } catch (error) {
    const { code, stdout, stderr } = error as NodeJS.ErrnoException & { stdout: string; stderr: string };
    if (code === 'ENOENT') throw new UsageError(`${program} is not on the PATH: install it`);
    throw new UsageError(`${program} failed:\n${`${stdout}${stderr}`.slice(-3000)}`);
  }
};

export const isRunning = (pid: number): boolean => {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
};

/**
 * The lock is a symbolic link to its holder's process id, since creating a link sets its name and content in one atomic
 * step.
 */
const tryToLock = async (lock: string): Promise<boolean> => {
  try {
    await symlink(`${process.pid}`, lock);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
  }
  const holder = await readlink(lock).catch(() => undefined);
  if (holder && !isRunning(Number(holder))) await rm(lock, { force: true });
  return false;
};

/**
 * A folder of the cache that `install` has filled, once for each `recipe`, however many processes ask at once.
 * An install that was cut short starts afresh.
 */
export const installOnce = async (
  name: string,
  recipe: unknown,
  install: (directory: string) => Promise<unknown>,
): Promise<string> => {
  const digest = createHash('sha256').update(JSON.stringify(recipe)).digest('hex').slice(0, 12);
  const directory = join(cacheDirectory, `${name}-${digest}`);
  const marker = join(directory, '.installed');
  if (existsSync(marker)) return directory;
  await mkdir(cacheDirectory, { recursive: true });
  await retryUntil(() => tryToLock(`${directory}.lock`), pausing(250));
  try {
    if (existsSync(marker)) return directory;
    process.stderr.write(`Setting up ${name} in ${directory}. This happens once.\n`);
    await rm(directory, { recursive: true, force: true });
    await mkdir(directory);
    await install(directory);
    await writeFile(marker, '');
    return directory;
  } finally {
    await rm(`${directory}.lock`, { force: true });
  }
};

import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';

const MEGABYTE = 2 ** 20;
/** Elsewhere than on Linux, each look starts a process. */
const WATCH_MS = process.platform === 'linux' ? 25 : 500;

/** The most that the process has held so far, or where the system does not keep that, what it holds now. */
const peakBytesOf = async (pid: number | undefined): Promise<number> => {
  const kilobytes =
    process.platform === 'linux'
      ? /VmHWM:\s*(\d+)/.exec(await readFile(`/proc/${pid}/status`, 'latin1'))?.[1]
      : (await promisify(execFile)('ps', ['-o', 'rss=', '-p', `${pid}`])).stdout;
  return 1024 * Number(kilobytes ?? 0);
};

export const toMegabytes = (bytes: number): number => Math.ceil(bytes / MEGABYTE);

/**
 * Watches a process's memory from outside, since a function in a busy loop cannot check its own. Call the result to
 * stop.
 */
export const watchMemory = (pid: number | undefined, onPeak: (bytes: number) => void): (() => void) => {
  // A process that has just died has nothing to read.
  const timer = setInterval(() => peakBytesOf(pid).then(onPeak, () => {}), WATCH_MS);
  return () => clearInterval(timer);
};

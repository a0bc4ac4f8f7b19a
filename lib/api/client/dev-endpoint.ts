import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { cacheDirectory } from '../../core/paths.ts';

export interface Endpoint {
  readonly url: string;
  readonly region: string;
  readonly credentials: { readonly accessKeyId: string; readonly secretAccessKey: string };
}

const devFile = () => process.env.WARDWIRE_DEV_FILE ?? join(cacheDirectory, 'dev.json');

/** The endpoint of the newest `wardwire dev`, unless its process is gone. */
export const findDev = (): Endpoint | undefined => {
  try {
    const { pid, ...endpoint } = JSON.parse(readFileSync(devFile(), 'utf8'));
    process.kill(pid, 0);
    return endpoint;
  } catch {
    return undefined;
  }
};

/** Tells this user's other commands where the local pipeline answers. Call the result when it stops. */
export const announceDev = (endpoint: Endpoint): (() => void) => {
  const file = devFile();
  mkdirSync(dirname(file), { recursive: true });
  // The mode applies only to a new file.
  rmSync(file, { force: true });
  writeFileSync(file, JSON.stringify({ ...endpoint, pid: process.pid }), { mode: 0o600 });
  return () => {
    if (findDev()?.url === endpoint.url) rmSync(file, { force: true });
  };
};

import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp } from 'node:fs/promises';
import { type AddressInfo, createServer, type Server } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

export const LOOPBACK = '127.0.0.1';

// Descriptor 3 is a pipe that only this process holds open. It closes however this process ends, and the watcher then
// kills the child's group.
const TETHER = '(read _ <&3; kill -9 0) <&- >&- 2>&- 4>&- & exec "$@" 3<&-';

export interface Child {
  /** With `channel`, its `stdio[4]` is a socket to the child. */
  readonly process: ChildProcess;
  readonly exited: Promise<void>;
  /** Resolves when the process is gone. */
  kill(signal?: NodeJS.Signals): Promise<void>;
}

interface ChildOptions {
  readonly env?: NodeJS.ProcessEnv;
  readonly cwd?: string;
  readonly channel?: boolean;
  /** Gets each line of stdout and stderr. */
  readonly onLine: (line: string) => void;
}

/** Starts a process that cannot outlive this one, not even when this one is killed outright. */
export const startChild = (command: readonly string[], { channel, onLine, ...options }: ChildOptions): Child => {
  const child = spawn('/bin/sh', ['-c', TETHER, 'sh', ...command], {
    env: process.env,
    ...options,
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe', 'pipe', channel ? 'pipe' : 'ignore'],
  });
  for (const input of [child.stdout, child.stderr]) if (input) createInterface({ input }).on('line', onLine);
  child.on('exit', () => child.stdio[3]?.destroy());
  const exited = once(child, 'close').then(() => undefined);
  return {
    process: child,
    exited,
    kill: (signal = 'SIGKILL') => {
      child.kill(signal);
      return exited;
    },
  };
};

/** A private folder that goes when this process does, since it holds messages and passwords. */
export const makeScratchDirectory = async () => {
  const path = await mkdtemp(join(tmpdir(), 'wardwire-'));
  // The second try is for files that a dying child wrote during the first.
  const sweeper = spawn('/bin/sh', ['-c', 'read _; rm -rf "$0" || { sleep 1; rm -rf "$0"; }', path], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const swept = once(sweeper, 'exit');
  return {
    path,
    remove: async () => {
      sweeper.stdin.end();
      await swept;
    },
  };
};

/** Listens on loopback, on a free port by default, and gives the port. */
export const listen = async (server: Server, port = 0): Promise<number> => {
  await once(server.listen(port, LOOPBACK), 'listening');
  return (server.address() as AddressInfo).port;
};

export const freePorts = async (count: number): Promise<number[]> => {
  const servers = Array.from({ length: count }, () => createServer());
  const ports = await Promise.all(servers.map((server) => listen(server)));
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
};

import { OutageError } from '../../../core/errors.ts';
import { offlineEnvironment } from '../offline.ts';
import { LOOPBACK, startChild } from '../processes.ts';

export interface StandIn {
  readonly endpoint: string;
  stop(): Promise<void>;
}

/** Starts a server that prints `port N` when it listens. */
export const startStandIn = async (name: string, command: [string, ...string[]]): Promise<StandIn> => {
  const { promise, resolve, reject } = Promise.withResolvers<string>();
  let lastLine = '';
  const child = startChild(command, {
    env: offlineEnvironment,
    onLine: (line) => {
      lastLine = line;
      if (line.startsWith('port ')) resolve(`http://${LOOPBACK}:${line.slice(5)}`);
    },
  });
  child.exited.then(() =>
    reject(new OutageError(`${name.toUpperCase()}_FAILED`, `${name} did not start: ${lastLine}`)),
  );
  return { endpoint: await promise, stop: () => child.kill() };
};

import { join } from 'node:path';
import { LOOPBACK, startChild } from '../../lib/tools/local/processes.ts';

/** Starts the listener container's own bundle and environment, with its feed `lab` on a loopback port. */
export const startListener = async (pipeline, port, printed = []) => {
  const { env, directory } = pipeline.task();
  const { promise, resolve, reject } = Promise.withResolvers();
  const listener = startChild([process.execPath, join(directory, 'index.mjs')], {
    env: { ...env, WARDWIRE_LISTENER_HOST: LOOPBACK, WARDWIRE_LISTENER_PORTS: JSON.stringify([{ name: 'lab', port }]) },
    onLine: (line) => printed.push(line) && line.includes('Listening') && resolve(),
  });
  listener.exited.then(() => reject(new Error(printed.join('\n'))));
  await promise;
  return listener;
};

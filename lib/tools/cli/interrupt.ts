import { once } from 'node:events';

/** Resolves at Ctrl-C or a request to end. From this call on, the first of these no longer kills the process. */
export const untilInterrupted = (): Promise<unknown> =>
  Promise.race(['SIGINT', 'SIGTERM'].map((signal) => once(process, signal)));

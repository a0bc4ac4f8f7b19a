import pRetry, { type Options } from 'p-retry';

/** p-retry repeats only what throws, so this stands for an attempt that had no result. */
class NotYet extends Error {}

/**
 * Repeats `attempt` until its result is truthy, by default with no limit. Gives `undefined` where the options end the
 * attempts first. An error or an abort is thrown at once: to repeat after an error, use p-retry itself.
 */
export const retryUntil = <Result>(
  attempt: (attemptNumber: number) => Promise<Result | false | undefined>,
  { shouldRetry = () => true, ...options }: Options,
): Promise<Result | undefined> =>
  pRetry(async (attemptNumber) => (await attempt(attemptNumber)) || Promise.reject(new NotYet()), {
    retries: Infinity,
    ...options,
    shouldRetry: (context) => context.error instanceof NotYet && shouldRetry(context),
  }).catch((error) => (error instanceof NotYet ? undefined : Promise.reject(error)));

/** The options for pauses that do not grow. */
export const pausing = (ms: number): Options => ({ minTimeout: ms, factor: 1 });

/** For the `catch` of work that ends quietly when it is told to stop. */
export const ignoreAbort =
  (signal: AbortSignal) =>
  (error: unknown): void => {
    if (!signal.aborted) throw error;
  };

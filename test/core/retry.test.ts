import { expect, jest, test } from '@jest/globals';
import { pausing, retryUntil } from '../../lib/core/retry.ts';
import { waitFor } from '../../lib/tools/local/wait.ts';

test('repeats until there is a result, with no limit of its own', async () => {
  expect(await retryUntil(async (attempt) => attempt === 50 && 'done', pausing(0))).toBe('done');
});

test.each([
  ['its retries are used up', { retries: 2 }],
  ['it is told to stop', { shouldRetry: ({ attemptNumber }) => attemptNumber < 3 }],
])('gives nothing once %s', async (_, options) => {
  const attempt = jest.fn(async () => false);
  expect(await retryUntil(attempt, { ...pausing(0), ...options })).toBeUndefined();
  expect(attempt).toHaveBeenCalledTimes(3);
});

test('throws the error of an attempt, and does not repeat it', async () => {
  const failure = new Error('failed');
  const attempt = jest.fn(() => Promise.reject(failure));
  await expect(retryUntil(attempt, pausing(0))).rejects.toBe(failure);
  expect(attempt).toHaveBeenCalledTimes(1);
});

test('an abort ends a pause', async () => {
  const stop = new AbortController();
  const reason = new Error('stopped');
  setImmediate(() => stop.abort(reason));
  await expect(retryUntil(async () => false, { ...pausing(3_600_000), signal: stop.signal })).rejects.toBe(reason);
});

test('waiting goes on after a TypeError, which p-retry alone would not repeat', async () => {
  const probe = jest.fn(async () => 'up').mockRejectedValueOnce(new TypeError('not yet'));
  expect(await waitFor('a server', probe)).toBe('up');
});

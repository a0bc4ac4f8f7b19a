import { OutageError } from '../../core/errors.ts';
import { pausing, retryUntil } from '../../core/retry.ts';

/** Gives the first truthy answer of `probe`. Its errors count as "not yet", and the last one explains a timeout. */
export const waitFor = async <Value>(
  what: string,
  probe: () => Value | Promise<Value>,
  { timeoutMs = 180_000, signal }: { readonly timeoutMs?: number; readonly signal?: AbortSignal } = {},
): Promise<NonNullable<Value>> => {
  let reason = '';
  const attempt = async () => {
    try {
      return await probe();
    } catch (error) {
      reason = `: ${(error as Error).message}`;
      return undefined;
    }
  };
  const value = await retryUntil(attempt, { ...pausing(100), maxRetryTime: timeoutMs, signal });
  if (!value) throw new OutageError('LOCAL_TIMEOUT', `Gave up waiting for ${what}${reason}`);
  return value;
};

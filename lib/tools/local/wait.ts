import { setTimeout as sleep } from 'node:timers/promises';
import { OutageError } from '../../core/errors.ts';

/** Gives the first truthy answer of `probe`. Its errors count as "not yet", and the last one explains a timeout. */
export const waitFor = async <Value>(
  what: string,
  probe: () => Value | Promise<Value>,
  { timeoutMs = 180_000, signal }: { readonly timeoutMs?: number; readonly signal?: AbortSignal } = {},
): Promise<NonNullable<Value>> => {
  const deadline = Date.now() + timeoutMs;
  for (let reason = ''; ; await sleep(100)) {
    signal?.throwIfAborted();
    if (Date.now() > deadline) throw new OutageError('LOCAL_TIMEOUT', `Gave up waiting for ${what}${reason}`);
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      reason = `: ${(error as Error).message}`;
    }
  }
};

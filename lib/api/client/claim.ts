import { randomUUID } from 'node:crypto';
import { pausing, retryUntil } from '../../core/retry.ts';
import type { ApiClient } from './client.ts';

const RETRY_MS = 1000;

/** Runs `replay` while no other replay runs. `onWait` is told once if it has to wait for that. */
export const withClaim = async <Result>(
  client: ApiClient,
  replay: (claim: string) => Promise<Result>,
  onWait?: () => void,
): Promise<Result> => {
  const claim = randomUUID();
  const take = async (attempt: number) => {
    const { isHeld } = await client.call('change/claim', { claim });
    if (!isHeld && attempt === 1) onWait?.();
    return isHeld;
  };
  await retryUntil(take, pausing(RETRY_MS));
  try {
    return await replay(claim);
  } finally {
    // A claim that is not given back runs out.
    await client.call('change/release', { claim }).catch(() => {});
  }
};

import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ApiClient } from './client.ts';

const RETRY_MS = 1000;

/** Runs `replay` while no other replay runs. `onWait` is told once if it has to wait for that. */
export const withClaim = async <Result>(
  client: ApiClient,
  replay: (claim: string) => Promise<Result>,
  onWait?: () => void,
): Promise<Result> => {
  const claim = randomUUID();
  for (let tries = 0; !(await client.call('change/claim', { claim })).isHeld; tries++) {
    if (!tries) onWait?.();
    await sleep(RETRY_MS);
  }
  try {
    return await replay(claim);
  } finally {
    // A claim that is not given back runs out.
    await client.call('change/release', { claim }).catch(() => {});
  }
};

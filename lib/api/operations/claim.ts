import { z } from 'zod';
import { HttpError } from '../http.ts';
import { type Context, operation } from '../operation.ts';

/** Names one replay, which chooses it at random. */
export const claimSchema = z.uuid();

export const claim = operation({
  input: z.object({ claim: claimSchema }),
  run: async (input, { replayClaim }) => ({ isHeld: await replayClaim.take(input.claim) }),
});

export const release = operation({
  input: z.object({ claim: claimSchema }),
  run: async (input, { replayClaim }) => ({ wasHeld: await replayClaim.release(input.claim) }),
});

/** Comes before anything that a replay sends. */
export const renewClaim = async ({ replayClaim }: Context, holder: string | undefined): Promise<void> => {
  if (!holder || !(await replayClaim.renew(holder)))
    throw new HttpError(412, 'This replay does not hold the claim on the open errors. Run it again');
};

// Only the replay that holds the claim may send, so that two replays never send the same error. The claim is a lease
// that expires, because a replay is a series of calls from a command that may be killed at any point.

import { DeleteCommand, UpdateCommand } from '@aws-sdk/lib-dynamodb';
import { z } from 'zod';
import { isConditionFailure, type Table } from '../../runtime/aws/table.ts';
import { HttpError } from '../http.ts';
import type { Context } from '../operation.ts';

const KEY = { pk: 'replay', sk: 'claim' };
/** Twice the API's timeout, so that the lease lasts until the holder's next call renews it. */
const LEASE_MS = 60_000;

export interface ReplayClaim {
  /** Returns false while another replay holds the claim. */
  take(holder: string): Promise<boolean>;
  /** Returns false if another replay has taken the claim since, even if that one has finished. */
  renew(holder: string): Promise<boolean>;
  release(holder: string): Promise<boolean>;
}

const holds = (write: Promise<unknown>): Promise<boolean> =>
  write.then(
    () => true,
    (error) => (isConditionFailure(error) ? false : Promise.reject(error)),
  );

export const openReplayClaim = ({ client, name }: Table): ReplayClaim => {
  const lease = (holder: string, condition: string, values = {}) =>
    holds(
      client.send(
        new UpdateCommand({
          TableName: name,
          Key: KEY,
          UpdateExpression: 'SET formatVersion = :version, holder = :holder, leaseUntil = :until',
          ConditionExpression: condition,
          ExpressionAttributeValues: { ':version': 1, ':holder': holder, ':until': Date.now() + LEASE_MS, ...values },
        }),
      ),
    );
  return {
    take: (holder) =>
      lease(holder, 'attribute_not_exists(holder) OR holder = :holder OR leaseUntil < :now', { ':now': Date.now() }),
    renew: (holder) => lease(holder, 'holder = :holder'),
    release: (holder) =>
      holds(
        client.send(
          new DeleteCommand({
            TableName: name,
            Key: KEY,
            ConditionExpression: 'holder = :holder',
            ExpressionAttributeValues: { ':holder': holder },
          }),
        ),
      ),
  };
};

/** A random id that a replay chooses for itself. */
export const claimSchema = z.uuid();

/** Call this before a replay sends anything. It throws if the replay no longer holds the claim. */
export const renewClaim = async ({ replayClaim }: Context, holder: string | undefined): Promise<void> => {
  if (!holder || !(await replayClaim.renew(holder)))
    throw new HttpError(412, 'This replay does not hold the claim on the open errors. Run it again');
};

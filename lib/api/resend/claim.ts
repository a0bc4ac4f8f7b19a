// One replay at a time holds the claim on the open errors, so that no two send the same one. It is a lease, since a
// replay is many calls from a command that may be killed between any two.
import { DeleteCommand, UpdateCommand } from '@aws-sdk/lib-dynamodb';
import { isConditionFailure, type Table } from '../../runtime/aws/table.ts';

const KEY = { pk: 'replay', sk: 'claim' };
/** Twice the longest call, so that it lasts until the holder's next one. */
const LEASE_MS = 60_000;

export interface ReplayClaim {
  /** False while another replay has it. */
  take(holder: string): Promise<boolean>;
  /** False once another replay has had it, even if that one is done. */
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

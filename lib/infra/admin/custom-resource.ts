import { setTimeout as sleep } from 'node:timers/promises';
import { describeSafely } from '../../core/errors.ts';
import { retryUntil } from '../../core/retry.ts';
import { logger } from '../../core/telemetry.ts';

export interface ResourceEvent {
  readonly RequestType: 'Create' | 'Update' | 'Delete';
  readonly ResponseURL: string;
  readonly StackId: string;
  readonly RequestId: string;
  readonly LogicalResourceId: string;
  readonly PhysicalResourceId?: string;
  readonly ResourceProperties: unknown;
  readonly OldResourceProperties?: unknown;
}

/** Brings the world in line with `properties`, or throws by `deadline`. `previous` is unset at creation. */
export type Reconcile = (properties: unknown, previous: unknown, deadline: number) => Promise<void>;

const ANSWER_RETRIES = 3;
const ANSWER_TIMEOUT_MS = 5000;
const ANSWER_RESERVE_MS = 30_000;
// The whole answer may have 4096 bytes.
const MAX_REASON_LENGTH = 2000;

const answer = async (event: ResourceEvent, failure: string | undefined): Promise<void> => {
  const { StackId, RequestId, LogicalResourceId, PhysicalResourceId = LogicalResourceId } = event;
  const outcome = failure ? { Status: 'FAILED', Reason: failure.slice(0, MAX_REASON_LENGTH) } : { Status: 'SUCCESS' };
  // The body is sent as bytes, since text would get a content type that the URL's signature does not cover.
  const body = Buffer.from(JSON.stringify({ ...outcome, StackId, RequestId, LogicalResourceId, PhysicalResourceId }));
  const put = async () => {
    const signal = AbortSignal.timeout(ANSWER_TIMEOUT_MS);
    return (await fetch(event.ResponseURL, { method: 'PUT', body, signal }).catch(() => undefined))?.ok;
  };
  if (await retryUntil(put, { retries: ANSWER_RETRIES, minTimeout: 250 })) return;
  throw new Error('CloudFormation cannot be answered. Check that the subnets have a route to S3');
};

const failureOf = async (work: Promise<void>, deadline: number): Promise<string | undefined> => {
  const timer = new AbortController();
  const late = sleep(deadline - Date.now(), 'Time ran out. Check that the subnets have a route to AWS services', timer);
  return Promise.race([work.then(() => undefined, describeSafely), late]).finally(() => timer.abort());
};

/**
 * The handler of a CloudFormation resource. It always answers, since silence holds a deployment for an hour. A delete
 * does nothing: the cluster outlives the stack, and removing ACLs would open its topics.
 */
export const resourceHandler =
  (reconcile: Reconcile) =>
  async (event: ResourceEvent, context: { getRemainingTimeInMillis(): number }): Promise<void> => {
    if (event.RequestType === 'Delete') return answer(event, undefined);
    const deadline = Date.now() + context.getRemainingTimeInMillis() - ANSWER_RESERVE_MS;
    const failure = await failureOf(
      reconcile(event.ResourceProperties, event.OldResourceProperties, deadline),
      deadline,
    );
    if (failure) logger.error(failure);
    await answer(event, failure);
  };

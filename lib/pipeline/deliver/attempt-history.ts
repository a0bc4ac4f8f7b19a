import { PermanentError } from '../../core/errors.ts';
import { formatReference } from '../../fhir/resource.ts';
import type { Note } from '../../runtime/kafka/stage.ts';
import type { Subscription } from '../subscriptions/subscription.ts';
import { type Attempt, backOffMs, isRejection } from './attempt.ts';
import type { Notification } from './notification.ts';

const MAX_BACK_OFF_MS = 5 * 60_000;
/** It is low because a retry seldom cures a rejection, and the patient's later notifications wait behind it. */
const REJECTIONS_ALLOWED = 5;
const FAILURES_KEPT = 5;

/** One notification's failed attempts so far. */
export interface AttemptHistory {
  readonly attempts: number;
  readonly rejections: number;
  readonly triedAt: number;
  readonly retryAt: number;
  readonly error?: string | undefined;
  /** The last few, each as its time and cause. */
  readonly failures: readonly string[];
}

export const NO_ATTEMPTS: AttemptHistory = { attempts: 0, rejections: 0, triedAt: 0, retryAt: 0, failures: [] };

export const afterFailure = (before: AttemptHistory, attempt: Attempt): AttemptHistory => {
  const now = Date.now();
  return {
    attempts: before.attempts + 1,
    rejections: before.rejections + Number(isRejection(attempt)),
    triedAt: now,
    retryAt: now + Math.max(backOffMs(before.attempts + 1, MAX_BACK_OFF_MS), attempt.retryAfterMs ?? 0),
    error: attempt.error,
    failures: [...before.failures, `${new Date(now).toISOString()} ${attempt.error}`].slice(-FAILURES_KEPT),
  };
};

/**
 * The subscriber may still be working on a request that was cut off. So the attempt is taken to last until its timeout,
 * and nothing for that patient is sent before then.
 */
export const afterCutOff = ({ error }: Attempt, limits: { timeoutMs: number; patienceMs: number }): AttemptHistory => {
  const endsAt = Date.now() + limits.timeoutMs - limits.patienceMs;
  return { ...NO_ATTEMPTS, triedAt: endsAt, retryAt: endsAt, error };
};

/** Whether to give up. `isSingledOut` means that a subscriber which accepts others has just rejected this one. */
export const isExhausted = (
  { attempts, rejections }: AttemptHistory,
  { retryCount }: Subscription,
  isSingledOut: boolean,
): boolean => (retryCount === undefined ? isSingledOut && rejections >= REJECTIONS_ALLOWED : attempts > retryCount);

export const giveUp = (
  id: string,
  { attempts, error }: Pick<AttemptHistory, 'attempts' | 'error'>,
  attempt?: Attempt,
) =>
  new PermanentError(
    attempt && isRejection(attempt) ? 'DELIVERY_REJECTED' : 'DELIVERY_FAILED',
    `Not delivered to ${id} after ${attempts} ${attempts === 1 ? 'attempt' : 'attempts'}. ${error}`,
    { detail: attempt?.answer || undefined },
  );

/** This limit holds even through pauses and changes, since patient data must not stay in the table for ever. */
export const MAX_PARKED_DAYS = 90;

export const isParkedTooLong = (parkedAt: number | undefined): boolean =>
  parkedAt !== undefined && Date.now() - parkedAt > MAX_PARKED_DAYS * 86_400_000;

export const parkedTooLong = (id: string) =>
  new PermanentError('PARKED_TOO_LONG', `Not delivered to ${id} within ${MAX_PARKED_DAYS} days`);

/** What `trace` shows. `history` has the attempts before `attempt`, if one was made. */
export const noteOf = (
  { subscriptionId, event }: Notification,
  outcome: 'delivered' | 'parked',
  { history, attempt, reason }: { history: AttemptHistory; attempt?: Attempt | undefined; reason?: string | undefined },
): Note => ({
  subscription: subscriptionId,
  resource: formatReference(event),
  outcome,
  status: attempt?.status,
  attempt: attempt && history.attempts + 1,
  reason,
  failures: history.failures.length ? history.failures : undefined,
});

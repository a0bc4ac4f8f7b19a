import type { Output } from '../../runtime/kafka/stage.ts';

/** The result of one attempt to deliver a notification. */
export interface Attempt {
  /** Unset on success. It holds no patient data and no secret. */
  readonly error?: string | undefined;
  readonly status?: number | undefined;
  /** The start of a failure's response, which may hold patient data. */
  readonly answer?: string | undefined;
  readonly isTimeout?: boolean | undefined;
  /** `deliver` stopped waiting before the subscriber's timeout was over, so the attempt does not count. */
  readonly isCutOff?: boolean | undefined;
  readonly retryAfterMs?: number | undefined;
  /** For a `message` channel, the records that the stage has yet to produce. */
  readonly outputs?: readonly Output[] | undefined;
}

export interface AttemptLimits {
  readonly timeoutMs: number;
  readonly signal?: AbortSignal | undefined;
}

/** The endpoint says that the notification is at fault, although the fault may be its own. */
export const isRejection = ({ status }: Attempt): boolean => status === 400 || status === 413 || status === 422;

/** Doubles from a second, with jitter that takes off up to half. */
export const backOffMs = (failures: number, maxMs: number): number =>
  Math.round(Math.min(1000 * 2 ** (failures - 1), maxMs) * (1 - Math.random() / 2));

import type { Output } from '../../runtime/kafka/stage.ts';

/** How one try at a delivery went. */
export interface Attempt {
  /** Unset on success. It holds no patient data and no secret. */
  readonly error?: string | undefined;
  readonly status?: number | undefined;
  /** The start of a failure's response, which may hold patient data. */
  readonly answer?: string | undefined;
  readonly isTimeout?: boolean | undefined;
  /** It was not waited for to the end of its timeout, and so does not count. */
  readonly isCutOff?: boolean | undefined;
  readonly retryAfterMs?: number | undefined;
  /** For a `message` channel, what must still be produced. */
  readonly outputs?: readonly Output[] | undefined;
}

export interface AttemptLimits {
  readonly timeoutMs: number;
  readonly signal?: AbortSignal | undefined;
}

/** The endpoint finds fault with the notification, rightly or not. */
export const isRejection = ({ status }: Attempt): boolean => status === 400 || status === 413 || status === 422;

/** Doubles from a second, with jitter that takes off up to half. */
export const backOffMs = (failures: number, maxMs: number): number =>
  Math.round(Math.min(1000 * 2 ** (failures - 1), maxMs) * (1 - Math.random() / 2));

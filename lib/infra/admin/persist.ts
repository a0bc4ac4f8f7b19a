import pRetry from 'p-retry';
import { OutageError, UsageError } from '../../core/errors.ts';
import { logger } from '../../core/telemetry.ts';
import { toOutage } from '../../runtime/kafka/client.ts';

const LONGEST_PAUSE_MS = 10_000;

/** MSK takes up to ten minutes to learn of a secret, and a new security group rule takes a moment too. */
export const persist = async (doing: string, giveUpAt: number, attempt: () => Promise<unknown>): Promise<void> => {
  const tryOnce = async () => {
    try {
      await attempt();
    } catch (error) {
      throw error instanceof UsageError ? error : toOutage(error, doing);
    }
  };
  await pRetry(tryOnce, {
    retries: Infinity,
    minTimeout: 200,
    maxTimeout: LONGEST_PAUSE_MS,
    shouldRetry({ error, retryDelay }) {
      if (!(error instanceof OutageError)) return false;
      const { code, message } = error;
      if (Date.now() + retryDelay > giveUpAt) throw new OutageError(code, `Gave up ${doing}. ${message}`);
      logger.info(`Still ${doing}`, { code, cause: message });
      return true;
    },
  });
};

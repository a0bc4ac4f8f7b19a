import { setTimeout as sleep } from 'node:timers/promises';
import { OutageError, UsageError } from '../../core/errors.ts';
import { logger } from '../../core/telemetry.ts';
import { toOutage } from '../../runtime/kafka/client.ts';

const LONGEST_PAUSE_MS = 10_000;

/** MSK takes up to ten minutes to learn of a secret, and a new security group rule takes a moment too. */
export const persist = async (doing: string, giveUpAt: number, attempt: () => Promise<unknown>): Promise<void> => {
  for (let pause = 200; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    try {
      await attempt();
      return;
    } catch (error) {
      if (error instanceof UsageError) throw error;
      const { code, message } = toOutage(error, doing);
      if (Date.now() + pause > giveUpAt) throw new OutageError(code, `Gave up ${doing}. ${message}`);
      logger.info(`Still ${doing}`, { code, cause: message });
      await sleep(pause);
    }
  }
};

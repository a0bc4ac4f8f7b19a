import { describeSafely } from '../../../core/errors.ts';
import { logger } from '../../../core/telemetry.ts';

/** Lambda's runtime logs the message of an error that nothing caught, such as of a promise that a step let go of. */
export const withholdCrashMessages = (): void => {
  for (const event of ['uncaughtException', 'unhandledRejection'])
    process.removeAllListeners(event).on(event, (error: unknown) => {
      const { stack, message, name } = Object(error);
      // As a plain error, since the messages of our own kinds would be trusted.
      logger.error(`The route's function crashed: ${describeSafely({ stack, message, name })}`);
      process.exit(1);
    });
};

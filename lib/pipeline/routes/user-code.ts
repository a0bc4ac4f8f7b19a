import { describeSafely, OutageError, PermanentError, UsageError } from '../../core/errors.ts';
import { logger } from '../../core/telemetry.ts';
import type { Awaitable } from './definition.ts';

const CODE = /^[A-Z][A-Z_]{0,63}$/;
const HL7_POSITION = /^[A-Z][A-Z0-9]{2}(\[\d+\])?-\d[\d.[\]()]{0,12}$/;

const codeOr = (fallback: string, error: object): string =>
  'code' in error && CODE.test(`${error.code}`) ? `${error.code}` : fallback;

/**
 * The runner logs the code, position and some messages of Wardwire's error classes, trusting that they hold no patient
 * data. One that user code throws might, so this removes whatever could be logged and is free text.
 */
const withoutUserText = (who: string, error: unknown): unknown => {
  if (error instanceof PermanentError) {
    const { message, position = '', detail } = error;
    const isPlain = HL7_POSITION.test(position);
    const archived = isPlain || !position ? message : `${message} (at ${position})`;
    return new PermanentError(codeOr('REFUSED', error), archived, { position: isPlain ? position : undefined, detail });
  }
  if (error instanceof OutageError || error instanceof UsageError)
    return new OutageError(codeOr('OUTAGE', error), `${who} reported an outage`);
  return error;
};

/** Calls a user's function, and makes its errors safe to log. `who` names it in messages, such as "Step 2 (map)". */
export const callUser = async <Result>(who: string, call: () => Awaitable<Result>): Promise<Result> => {
  try {
    return await call();
  } catch (error) {
    throw withoutUserText(who, error);
  }
};

/**
 * Keeps patient data out of the log when user code crashes the process, as by a promise that it never awaits. Lambda's
 * own handlers would log the error's message.
 */
export const withholdCrashMessages = (): void => {
  for (const event of ['uncaughtException', 'unhandledRejection'])
    process.removeAllListeners(event).on(event, (error: unknown) => {
      const { stack, message, name } = Object(error);
      // Pass a plain object, because `describeSafely` would trust and print the message of a Wardwire error class.
      logger.error(`The route's function crashed: ${describeSafely({ stack, message, name })}`);
      process.exit(1);
    });
};

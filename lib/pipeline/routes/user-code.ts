import { OutageError, PermanentError, UsageError } from '../../core/errors.ts';
import type { Awaitable } from './definition.ts';

const CODE = /^[A-Z][A-Z_]{0,63}$/;
const HL7_POSITION = /^[A-Z][A-Z0-9]{2}(\[\d+\])?-\d[\d.[\]()]{0,12}$/;

const codeOr = (fallback: string, error: object): string =>
  'code' in error && CODE.test(`${error.code}`) ? `${error.code}` : fallback;

/** The runner logs parts of our own kinds of error, trusting that they hold no patient data. A user's may. */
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

/** Every call of a user's function goes through here. `who` reads as in "Step 2 (map) reported an outage". */
export const callUser = async <Result>(who: string, call: () => Awaitable<Result>): Promise<Result> => {
  try {
    return await call();
  } catch (error) {
    throw withoutUserText(who, error);
  }
};

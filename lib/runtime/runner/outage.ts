import { getSystemErrorMap } from 'node:util';
import { OutageError, PermanentError, UsageError } from '../../core/errors.ts';

// The system's codes are listed rather than matched by their E, since a route may have a code such as EMPTY_NAME.
const SYSTEM_CODES = new Set(['ENOTFOUND', ...[...getSystemErrorMap().values()].map(([code]) => code)]);
const HTTP_CLIENT_CODE = /^UND_ERR_(?!INVALID_ARG)/;

/** No record is ever blamed for a network's or an AWS service's failure, unless the service found its data invalid. */
export const isOutage = (error: unknown, depth = 0): boolean => {
  if (error instanceof PermanentError) return false;
  if (error instanceof OutageError || error instanceof UsageError) return true;
  const { name, code, cause, $metadata } = Object(error);
  if ($metadata) return name !== 'ValidationException';
  if (SYSTEM_CODES.has(code) || HTTP_CLIENT_CODE.test(code)) return true;
  return cause !== undefined && depth < 5 && isOutage(cause, depth + 1);
};

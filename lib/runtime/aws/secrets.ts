import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import type { z } from 'zod';
import { describeSafely, OutageError } from '../../core/errors.ts';
import { clientOptions } from './client-options.ts';

let client: SecretsManagerClient | undefined;

const read = async <Value>(arn: string, parse: (text: string) => Value): Promise<Value> => {
  client ??= new SecretsManagerClient(clientOptions);
  try {
    const { SecretString = '' } = await client.send(new GetSecretValueCommand({ SecretId: arn }));
    return parse(SecretString);
  } catch (cause) {
    const message = `The secret ${arn} cannot be read, or is not in the form expected (${describeSafely(cause)})`;
    throw new OutageError('SECRET_UNREADABLE', message);
  }
};

export const readSecretText = (arn: string): Promise<string> => read(arn, String);

/** Reads a JSON secret afresh. Callers keep what they build from it, and read again when it stops working. */
export const readSecret = <Shape>(arn: string, schema: z.ZodType<Shape>): Promise<Shape> =>
  read(arn, (text) => schema.parse(JSON.parse(text)));

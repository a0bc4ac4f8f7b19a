import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { PermanentError } from '../../../core/errors.ts';
import { isObject, type JsonObject } from '../../../fhir/json.ts';
import { asResource } from '../../../fhir/resource.ts';
import { callUser } from '../user-code.ts';
import { type Codec, type Encoded, payloadFault } from './codec.ts';
import { readJson, withDigitsOf, writeJson } from './digits.ts';

const check = async (schema: z.ZodType | undefined, value: unknown): Promise<unknown> => {
  if (!schema) return value;
  const { data, error } = await callUser('A schema', () => schema.safeParseAsync(value));
  if (!error) return withDigitsOf(data, value);
  // Only the code goes in the message. Even its path can hold patient data, such as the key of a map.
  const message = `The payload does not fit its schema (${error.issues[0]?.code})`;
  throw new PermanentError('PAYLOAD_INVALID', message, { detail: z.prettifyError(error) });
};

/** The schema is not run again here, since it may have transformed the value into one that it would itself refuse. */
const passOn = (value: unknown, original: Buffer): Encoded =>
  isDeepStrictEqual(value, readJson(original)) ? original : writeJson(value);

export const jsonCodec = (schema: z.ZodType | undefined): Codec => ({
  decode: async ({ value }) => [await check(schema, readJson(value))],
  encode: async (value) => writeJson(await check(schema, value)),
  passOn,
});

export const fhirCodec = (resourceType: string | undefined): Codec => {
  const checkType = (value: unknown) => {
    const resource = asResource(value);
    if (resourceType && resource.resourceType !== resourceType)
      throw payloadFault('PAYLOAD_INVALID', `The resource's type is not ${resourceType}`);
    return resource;
  };
  return {
    decode: ({ value }) => [checkType(readJson(value))],
    encode: (value) => writeJson(checkType(value)),
    passOn,
  };
};

export const smileCodec = (schema: z.ZodType | undefined): Codec => ({
  async decode({ value }) {
    const envelope = readJson(value);
    if (!isObject(envelope) || !(schema ? 'payload' in envelope : isObject(envelope.payload)))
      throw payloadFault('PAYLOAD_INVALID', "The payload is not in Smile CDR's envelope of headers and payload");
    return [await check(schema, envelope.payload)];
  },
  encode: async (value) =>
    writeJson({ headers: { retryCount: 0, customHeaders: {} }, payload: await check(schema, value) }),
  passOn: (payload, original) => passOn({ ...(readJson(original) as JsonObject), payload }, original),
});

// The part of Confluent's schema registry API that reading and writing need.
import { z } from 'zod';
import { describeSafely, OutageError, PermanentError } from '../../../core/errors.ts';
import { readSecret } from '../../../runtime/aws/secrets.ts';
import type { RegistrySettings } from '../settings.ts';

const MEDIA_TYPE = 'application/vnd.schemaregistry.v1+json';
const TIMEOUT_MS = 10_000;
const SCHEMA_NOT_FOUND = 40403;

const Login = z.union([z.object({ username: z.string(), password: z.string() }), z.object({ token: z.string() })]);
const Reference = z.object({ subject: z.string(), version: z.number() });
const StoredSchema = z.object({
  schema: z.string(),
  schemaType: z.string().nullish(),
  references: z.array(Reference).nullish(),
});
const Registered = z.object({ id: z.int32().nonnegative() });
type StoredSchema = z.infer<typeof StoredSchema>;

const HINTS: Readonly<Record<number, string>> = {
  401: 'check its secret',
  403: 'check its secret, and what that user may do',
  404: 'check its URL, and that the schema is registered',
  409: "the schema is not compatible with the subject's earlier versions",
  422: 'it takes the schema for invalid',
};

const authorizationOf = async (secretArn: string): Promise<string> => {
  const login = await readSecret(secretArn, Login);
  return 'token' in login
    ? `Bearer ${login.token}`
    : `Basic ${Buffer.from(`${login.username}:${login.password}`).toString('base64')}`;
};

/** A client for the registry. It caches nothing, not even the secret, because its callers cache their results. */
export const openRegistry = ({ url, secretArn }: RegistrySettings) => {
  const ask = async <Answer>(doing: string, path: string, shape: z.ZodType<Answer>, sent?: object): Promise<Answer> => {
    const headers = {
      accept: `${MEDIA_TYPE}, application/json`,
      ...(sent && { 'content-type': MEDIA_TYPE }),
      ...(secretArn && { authorization: await authorizationOf(secretArn) }),
    };
    const outage = (cause: string) =>
      new OutageError('REGISTRY_UNAVAILABLE', `The schema registry failed while ${doing}: ${cause}`);
    const response = await fetch(`${url.replace(/\/+$/, '')}/${path}`, {
      headers,
      redirect: 'manual',
      signal: AbortSignal.timeout(TIMEOUT_MS),
      ...(sent && { method: 'POST', body: JSON.stringify(sent) }),
    }).catch((error) => Promise.reject(outage(`it did not answer (${describeSafely(error.cause ?? error)})`)));
    const body: unknown = await response.json().catch(() => undefined);
    const { status, ok } = response;
    // A wrong URL answers 404 too, so only this error code shows that the record is at fault.
    if (!sent && Object(body).error_code === SCHEMA_NOT_FOUND)
      throw new PermanentError('AVRO_SCHEMA_UNKNOWN', 'The registry has no schema with the id that the record names');
    if (!ok) throw outage(`HTTP ${status}${HINTS[status] ? `, ${HINTS[status]}` : ''}`);
    const { data, error } = shape.safeParse(body);
    if (error) throw outage('its answer is not that of a registry, so check its URL');
    return data;
  };

  const subjectPath = (subject: string) => `subjects/${encodeURIComponent(subject)}`;

  const withReferences = async (stored: StoredSchema, seen: Set<string>): Promise<string[]> => {
    if ((stored.schemaType ?? 'AVRO') !== 'AVRO')
      throw new PermanentError('AVRO_SCHEMA_UNKNOWN', 'The schema that the record names is not an Avro schema');
    const texts = [];
    for (const { subject, version } of stored.references ?? []) {
      const path = `${subjectPath(subject)}/versions/${version}`;
      if (seen.has(path)) continue;
      seen.add(path);
      texts.push(...(await withReferences(await ask(`reading ${subject}`, path, StoredSchema), seen)));
    }
    return [...texts, stored.schema];
  };

  return {
    /** Returns the texts of the schemas that this one refers to, and then its own. */
    read: async (id: number): Promise<string[]> =>
      withReferences(await ask('reading a schema', `schemas/ids/${id}`, StoredSchema), new Set()),

    register: async (subject: string, schema: string): Promise<number> =>
      (await ask(`registering ${subject}`, `${subjectPath(subject)}/versions`, Registered, { schema })).id,

    find: async (subject: string, schema: string): Promise<number> =>
      (await ask(`looking for ${subject}`, subjectPath(subject), Registered, { schema })).id,
  };
};

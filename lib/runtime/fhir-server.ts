import { z } from 'zod';
import type { Settings } from '../core/settings.ts';
import { type Authenticator, createFhirClient, type FhirClient } from '../fhir/client.ts';
import { basicAuthorization, clientCredentialsSchema, createTokenSource } from '../fhir/oauth.ts';
import { readSecret } from './aws/secrets.ts';

const secretSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('none') }),
  z.object({ type: z.literal('basic'), username: z.string(), password: z.string() }),
  z.object({ type: z.literal('bearer'), token: z.string().trim().min(1) }),
  clientCredentialsSchema.extend({ type: z.literal('oauth') }),
  z.object({
    type: z.literal('sigv4'),
    region: z.string().optional(),
    service: z.string().refine((name) => name !== 'healthlake'),
  }),
]);

type Secret = z.infer<typeof secretSchema>;
type Sign = Authenticator['sign'];

const authorizing =
  (authorization: () => string | Promise<string>): Sign =>
  async ({ headers }) => ({ ...headers, authorization: await authorization() });

const signerOf = async (secret: Secret): Promise<Sign> => {
  switch (secret.type) {
    case 'none':
      return async ({ headers }) => headers;
    case 'basic':
      return authorizing(() => basicAuthorization(secret.username, secret.password));
    case 'bearer':
      return authorizing(() => `Bearer ${secret.token}`);
    case 'oauth': {
      const tokens = createTokenSource(secret);
      return authorizing(async () => `Bearer ${await tokens.token()}`);
    }
    case 'sigv4':
      return (await import('./aws/sigv4.ts')).createSigV4Signer(secret);
  }
};

/** Reads the secret at first use, and again after any refusal, so that it can be rotated at any time. */
const authenticatorOf = (secretArn: string): Authenticator => {
  let signer: Promise<Sign> | undefined;
  let readAt = 0;
  return {
    async sign(request) {
      if (!signer) {
        signer = readSecret(secretArn, secretSchema).then(signerOf);
        readAt = performance.now();
      }
      try {
        return await (await signer)(request);
      } catch (error) {
        signer = undefined;
        throw error;
      }
    },
    refused(sentAt) {
      if (sentAt >= readAt) signer = undefined;
    },
  };
};

export type FhirServerSettings = Partial<Pick<Settings, 'fhirServerUrl' | 'fhirServerSecretArn'>>;

/** The client for the FHIR server of the settings, if they name one. */
export const connectFhirServer = ({
  fhirServerUrl,
  fhirServerSecretArn,
}: FhirServerSettings): FhirClient | undefined =>
  fhirServerUrl
    ? createFhirClient(fhirServerUrl, fhirServerSecretArn ? authenticatorOf(fhirServerSecretArn) : undefined)
    : undefined;

import { type Dispatcher, request } from 'undici';
import { z } from 'zod';
import { describeSafely, OutageError } from '../core/errors.ts';

export const clientCredentialsSchema = z.object({
  tokenUrl: z.url({ protocol: /^https?$/ }),
  clientId: z.string().min(1),
  clientSecret: z.string().min(1),
  scope: z.string().optional(),
  audience: z.string().optional(),
  /** Where the id and secret go: in a Basic header, which every server must accept, or in the form. */
  clientAuthentication: z.enum(['basic', 'post']).optional(),
});

export type ClientCredentials = z.infer<typeof clientCredentialsSchema>;

const grantSchema = z.object({
  access_token: z.string().regex(/^[!-~]+$/),
  expires_in: z.coerce.number().positive().catch(300),
});

const TIMEOUT_MS = 10_000;
const MAX_GRANT_BYTES = 100_000;
/** The part of a token's life after which it is renewed. */
const USABLE_LIFE = 0.8;

export const basicAuthorization = (username: string, password: string): string =>
  `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;

const requestGrant = async (credentials: ClientCredentials, dispatcher?: Dispatcher) => {
  const { tokenUrl, clientId, clientSecret, scope, audience, clientAuthentication } = credentials;
  const isPosted = clientAuthentication === 'post';
  const { statusCode, body } = await request(tokenUrl, {
    method: 'POST',
    dispatcher,
    signal: AbortSignal.timeout(TIMEOUT_MS),
    headers: {
      accept: 'application/json',
      'content-type': 'application/x-www-form-urlencoded',
      ...(!isPosted && {
        authorization: basicAuthorization(encodeURIComponent(clientId), encodeURIComponent(clientSecret)),
      }),
    },
    body: new URLSearchParams({
      grant_type: 'client_credentials',
      ...(scope && { scope }),
      ...(audience && { audience }),
      ...(isPosted && { client_id: clientId, client_secret: clientSecret }),
    }).toString(),
  });
  let answer = '';
  for await (const chunk of body) {
    answer += chunk;
    if (answer.length > MAX_GRANT_BYTES) break;
  }
  if (statusCode !== 200) throw new OutageError('OAUTH_FAILED', `HTTP ${statusCode}`);
  return grantSchema.parse(JSON.parse(answer));
};

export interface TokenSource {
  /** A valid access token. Callers that ask at once share one request. */
  token(): Promise<string>;
  /** Drops the token, after it was refused. */
  forget(): void;
}

/** OAuth 2 client credentials (RFC 6749, 4.4). Every failure is an `OutageError`. */
export const createTokenSource = (credentials: ClientCredentials, dispatcher?: Dispatcher): TokenSource => {
  let token: Promise<string> | undefined;
  let renewAt = 0;
  const renew = async (): Promise<string> => {
    renewAt = Number.POSITIVE_INFINITY;
    try {
      const grant = await requestGrant(credentials, dispatcher);
      renewAt = Date.now() + grant.expires_in * 1000 * USABLE_LIFE;
      return grant.access_token;
    } catch (cause) {
      renewAt = 0;
      throw new OutageError('OAUTH_FAILED', `The token endpoint gave no access token (${describeSafely(cause)})`);
    }
  };
  return {
    token() {
      if (!token || Date.now() >= renewAt) token = renew();
      return token;
    },
    forget() {
      token = undefined;
    },
  };
};

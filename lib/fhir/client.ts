import { Agent, request } from 'undici';
import { describeSafely, OutageError, PermanentError } from '../core/errors.ts';

interface FhirRequest {
  readonly method: 'GET' | 'POST';
  readonly url: URL;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string | undefined;
}

export interface Authenticator {
  /** The request's headers, with those that authenticate it. */
  sign(request: FhirRequest): Promise<Record<string, string>>;
  /** Called when the server refused a request that was sent at `sentAt`, since a secret may have been rotated. */
  refused(sentAt: number): void;
}

export interface FhirResponse {
  readonly status: number;
  readonly text: string;
}

export interface SendOptions {
  /** Makes it a POST. */
  readonly body?: string;
  readonly contentType?: string;
  /** Statuses beside 2xx that the caller handles itself. */
  readonly expect?: readonly number[];
  readonly signal?: AbortSignal | undefined;
}

export interface FhirClient {
  /**
   * `path` is relative to the base URL, or a link that the server gave. A 400, 413 or 422 is a `PermanentError` that holds the server's answer as its
   * `detail`. Trouble that no record can cause is an `OutageError`, and the rest a `FhirServerFault`.
   */
  send(path: string | URL, options?: SendOptions): Promise<FhirResponse>;
}

/** A failure that may pass, or may be this record's doing: the runner finds out which. */
export class FhirServerFault extends Error {
  override readonly name = 'FhirServerFault';
  readonly code: string;
  /** The server's answer, which may hold patient data. */
  readonly detail: string | undefined;

  constructor(code: string, status: number, detail?: string) {
    super(`The FHIR server answered HTTP ${status}`);
    this.code = code;
    this.detail = detail;
  }
}

/** For each invocation. Further requests wait their turn. */
const MAX_CONNECTIONS = 128;
const TIMEOUT_MS = 60_000;
const MAX_RESPONSE_BYTES = 256 * 2 ** 20;
const HINTS: Readonly<Record<number, string>> = {
  401: 'check its secret',
  403: 'check its secret, and what that client may do',
  404: 'check its URL',
  405: 'check its URL',
  429: 'it asks for fewer requests',
};

export const failureOf = ({ status, text }: FhirResponse): Error => {
  if (status === 400 || status === 413 || status === 422)
    return new PermanentError('FHIR_REJECTED', `The FHIR server rejected it with HTTP ${status}`, { detail: text });
  if (status === 409 || status === 412) return new FhirServerFault('FHIR_CONFLICT', status, text);
  // Such as for a resource type that the server does not have.
  if (status === 404 && text.includes('"OperationOutcome"')) return new FhirServerFault('FHIR_NOT_FOUND', status, text);
  if (status === 500) return new FhirServerFault('FHIR_SERVER_ERROR', status, text);
  const hint = status < 400 ? 'redirects are not followed, so check its URL' : HINTS[status];
  return new OutageError('FHIR_UNAVAILABLE', `The FHIR server answered HTTP ${status}${hint ? `: ${hint}` : ''}`);
};

export const createFhirClient = (baseUrl: string, authenticator?: Authenticator): FhirClient => {
  const base = baseUrl.replace(/\/+$/, '');
  const dispatcher = new Agent({
    connections: MAX_CONNECTIONS,
    headersTimeout: TIMEOUT_MS,
    bodyTimeout: TIMEOUT_MS,
    maxResponseSize: MAX_RESPONSE_BYTES,
  });

  // A server behind a proxy may link to a host that is not ours to call, or to hand credentials to.
  const urlOf = (target: string | URL): URL =>
    typeof target === 'string'
      ? new URL(target ? `${base}/${target}` : base)
      : Object.assign(new URL(base), { pathname: target.pathname, search: target.search });

  const exchange = async (unsigned: FhirRequest, signal: AbortSignal | undefined): Promise<FhirResponse> => {
    const { url, method, body } = unsigned;
    const headers = (await authenticator?.sign(unsigned)) ?? unsigned.headers;
    const sentAt = performance.now();
    try {
      const response = await request(url, { method, headers, body, signal, dispatcher });
      if (response.statusCode === 401 || response.statusCode === 403) authenticator?.refused(sentAt);
      return { status: response.statusCode, text: await response.body.text() };
    } catch (cause) {
      throw new OutageError('FHIR_UNREACHABLE', `The FHIR server did not answer (${describeSafely(cause)})`);
    }
  };

  return {
    async send(path, { body, contentType = 'application/fhir+json', expect, signal } = {}) {
      const unsigned: FhirRequest = {
        method: body === undefined ? 'GET' : 'POST',
        url: urlOf(path),
        headers: {
          accept: 'application/fhir+json',
          // HAPI otherwise answers a search from a cache for a minute.
          'cache-control': 'no-cache',
          // A server that ignored a search parameter would answer with other patients.
          prefer: 'handling=strict, return=representation',
          ...(body !== undefined && { 'content-type': contentType }),
        },
        body,
      };
      let response = await exchange(unsigned, signal);
      if (authenticator && response.status === 401) response = await exchange(unsigned, signal);
      if (response.status < 300 || expect?.includes(response.status)) return response;
      throw failureOf(response);
    },
  };
};

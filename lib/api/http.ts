import { gunzipSync, gzipSync } from 'node:zlib';
import type { z } from 'zod';
import { describeSafely, OutageError, PermanentError, UsageError } from '../core/errors.ts';
import { parseJson } from '../fhir/json.ts';

/** API Gateway's payload 2.0, as far as it is used. */
export interface HttpEvent {
  readonly rawPath: string;
  readonly rawQueryString?: string;
  readonly headers?: Readonly<Record<string, string | undefined>>;
  readonly body?: string;
  readonly isBase64Encoded?: boolean;
  readonly requestContext: {
    readonly requestId?: string;
    readonly domainName?: string;
    readonly http: { readonly method: string };
    readonly authorizer?: { readonly iam?: { readonly userArn?: string } };
  };
}

export interface HttpAnswer {
  readonly statusCode: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string;
  readonly isBase64Encoded?: boolean;
}

/** The longest text that `read/preview` takes. Its bundle is several times larger, and must fit in one response. */
export const MAX_PREVIEW_LENGTH = 1_000_000;

const MAX_DECOMPRESSED_BYTES = 32 * 1024 * 1024;
const MAX_ANSWER_BYTES = 6_000_000;
const COMPRESSED_FROM_LENGTH = 16_000;
const UNDECODED = '\uFFFD';

const ISSUE_TYPES = {
  400: 'invalid',
  403: 'forbidden',
  404: 'not-found',
  405: 'not-supported',
  409: 'conflict',
  412: 'conflict',
  413: 'too-long',
  415: 'not-supported',
  422: 'processing',
  500: 'exception',
  503: 'transient',
} as const;

/** An error that is answered with a particular HTTP status. */
export class HttpError extends Error {
  override readonly name = 'HttpError';
  readonly status: keyof typeof ISSUE_TYPES;

  constructor(status: keyof typeof ISSUE_TYPES, message: string) {
    super(message);
    this.status = status;
  }
}

export const answer = (statusCode: number, body: unknown, headers: Record<string, string> = {}): HttpAnswer => ({
  statusCode,
  headers: { 'content-type': 'application/json', 'cache-control': 'no-store', ...headers },
  body: body === undefined ? '' : JSON.stringify(body),
});

export const fhirAnswer = (statusCode: number, body: unknown, headers: Record<string, string> = {}): HttpAnswer =>
  answer(statusCode, body, { 'content-type': 'application/fhir+json', ...headers });

const httpStatusOf = (error: unknown): keyof typeof ISSUE_TYPES => {
  if (error instanceof UsageError) return 400;
  if (error instanceof PermanentError) return error.code.startsWith('JSON_') ? 400 : 422;
  return error instanceof OutageError ? 503 : 500;
};

/** Any error as the status and the words that a caller may see. */
export const toHttpError = (error: unknown): HttpError =>
  error instanceof HttpError ? error : new HttpError(httpStatusOf(error), describeSafely(error));

/** Every route refuses with an OperationOutcome. */
export const refusal = (error: unknown): HttpAnswer => {
  const { status, message } = toHttpError(error);
  const issue = { severity: 'error', code: ISSUE_TYPES[status], diagnostics: message };
  return fhirAnswer(status, { resourceType: 'OperationOutcome', issue: [issue] });
};

/** Reads a JSON body as an operation's input. An empty body stands for `{}`. */
export const parseInput = <Input>(schema: z.ZodType<Input>, body: Buffer): Input => {
  const { data, error } = schema.safeParse(body.length ? parseJson(body) : {});
  if (!error) return data;
  const faults = error.issues
    .slice(0, 5)
    .map(({ path, message }) => [path.join('.'), message].filter(Boolean).join(': '));
  throw new HttpError(400, faults.join('; '));
};

export const bodyOf = ({ body = '', isBase64Encoded, headers = {} }: HttpEvent): Buffer => {
  // API Gateway decodes a body with a text content type as UTF-8, and replaces any bytes that are not.
  if (!isBase64Encoded && body.includes(UNDECODED))
    throw new HttpError(415, 'The body is not in UTF-8. Send it as application/octet-stream, which keeps its bytes');
  const bytes = Buffer.from(body, isBase64Encoded ? 'base64' : 'utf8');
  const encoding = headers['content-encoding']?.toLowerCase() ?? 'identity';
  if (encoding === 'identity') return bytes;
  if (encoding !== 'gzip') throw new HttpError(415, 'The only Content-Encoding understood is gzip');
  try {
    return gunzipSync(bytes, { maxOutputLength: MAX_DECOMPRESSED_BYTES });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE')
      throw new HttpError(413, 'The body unpacks to more than 32 MB');
    throw new HttpError(400, 'The body is not valid gzip');
  }
};

/** Compresses a large response if the caller accepts gzip, and refuses one that Lambda could not return. */
export const compressToFit = (plain: HttpAnswer, { headers = {} }: HttpEvent): HttpAnswer => {
  if (plain.body.length < COMPRESSED_FROM_LENGTH) return plain;
  const sent = /\bgzip\b/.test(headers['accept-encoding'] ?? '')
    ? {
        statusCode: plain.statusCode,
        headers: { ...plain.headers, 'content-encoding': 'gzip' },
        body: gzipSync(plain.body, { level: 1 }).toString('base64'),
        isBase64Encoded: true,
      }
    : plain;
  if (Buffer.byteLength(JSON.stringify(sent)) <= MAX_ANSWER_BYTES) return sent;
  throw new HttpError(413, 'The answer would pass 6 MB. Ask for less, or send Accept-Encoding: gzip');
};

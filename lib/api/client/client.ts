import { gzipSync } from 'node:zlib';
import type { OperationOutcome } from 'fhir/r4.d.ts';
import pRetry from 'p-retry';
import type { z } from 'zod';
import { OutageError, PermanentError, UsageError } from '../../core/errors.ts';
import { createSigV4Signer } from '../../runtime/aws/sigv4.ts';
import type { Span } from '../../runtime/kafka/span.ts';
import type { Operations } from '../operations/index.ts';
import type { Endpoint } from './dev-endpoint.ts';

const RETRIES = 3;
const TIMEOUT_MS = 120_000;
const COMPRESSED_FROM_LENGTH = 16_000;

export type OperationName = keyof Operations;
export type Input<Name extends OperationName> = z.input<Operations[Name]['input']>;
export type Output<Name extends OperationName> = Awaited<ReturnType<Operations[Name]['run']>>;

/**
 * Rejects with a `UsageError` for a wrong request or a missing permission, a `PermanentError` for input that was
 * refused, and an `OutageError` once retries have failed. Whatever it is asked is safe to repeat.
 */
export interface ApiClient {
  call<Name extends OperationName>(name: Name, input: Input<Name>): Promise<Output<Name>>;
  /** `path` is such as `Subscription/lab`. */
  fhir<Resource>(method: 'GET' | 'PUT' | 'DELETE', path: string, resource?: unknown): Promise<Resource>;
}

const reasonIn = (text: string): string => {
  try {
    const { issue, message } = JSON.parse(text) as Partial<OperationOutcome> & { message?: string };
    return issue?.[0]?.diagnostics ?? message ?? text;
  } catch {
    return text.slice(0, 200);
  }
};

const errorOf = (status: number, text: string, isChange: boolean): Error => {
  const reason = reasonIn(text);
  if (status === 403)
    return new UsageError(
      `The API refuses these credentials (${reason}). They must be current, and have the policy that the stack's output ` +
        `${isChange ? 'ChangePolicyArn' : 'ReadPolicyArn'} names`,
    );
  if (status === 400) return new UsageError(reason);
  if (status === 429 || status >= 500)
    return new OutageError('API_UNAVAILABLE', `The API answers ${status}: ${reason}`);
  return new PermanentError(`API_${status}`, reason);
};

/** Returns the response's body as text. Outages are retried. */
export const fetchText = async (url: URL, prepare: () => Promise<RequestInit>, isChange: boolean): Promise<string> => {
  const tryOnce = async () => {
    const request = { ...(await prepare()), redirect: 'error', signal: AbortSignal.timeout(TIMEOUT_MS) } as const;
    const { ok, status, text } = await fetch(url, request)
      .then(async (answer) => ({ ok: answer.ok, status: answer.status, text: await answer.text() }))
      .catch((error) => {
        throw new OutageError('API_UNAVAILABLE', `${url.origin} does not answer (${error.cause?.code ?? error.name})`);
      });
    if (!ok) throw errorOf(status, text, isChange);
    return text;
  };
  return pRetry(tryOnce, {
    retries: RETRIES,
    minTimeout: 250,
    shouldRetry: ({ error }) => error instanceof OutageError,
  });
};

/** Without `credentials`, it signs with the user's own, found as the AWS CLI finds them. */
export const createClient = (
  { url: base, ...scope }: Pick<Endpoint, 'url' | 'region'> & Partial<Endpoint>,
  beforeChange?: () => void,
): ApiClient => {
  const sign = createSigV4Signer({ ...scope, service: 'execute-api' });

  const request = async (method: string, path: string, input: unknown, isChange: boolean) => {
    if (isChange) beforeChange?.();
    const url = new URL(path, base);
    const json = JSON.stringify(input);
    const isCompressed = json?.length >= COMPRESSED_FROM_LENGTH;
    const body = isCompressed ? gzipSync(json, { level: 1 }) : json;
    // API Gateway leaves a compressed body intact only if its content type is binary.
    const headers: Record<string, string> = isCompressed
      ? { 'content-type': 'application/octet-stream', 'content-encoding': 'gzip' }
      : { 'content-type': 'application/json' };
    const prepare = async () => ({ method, body, headers: await sign({ method, url, headers, body }) });
    const text = await fetchText(url, prepare, isChange);
    return text ? JSON.parse(text) : undefined;
  };

  return {
    call: (name, input) => request('POST', `/${name}`, input, name.startsWith('change/')),
    fhir: (method, path, resource) => request(method, `/fhir/${path}`, resource, method !== 'GET'),
  };
};

/** Asks again with each answer's cursor, until nothing is left to read. */
export const followCursor = async <Page extends { cursor: Span[] }>(
  ask: (cursor?: Span[]) => Promise<Page>,
): Promise<Page[]> => {
  const pages = [await ask()];
  for (let left = pages[0]?.cursor; left?.length; left = pages.at(-1)?.cursor) pages.push(await ask(left));
  return pages;
};

/** Collects the items of a listing in which each page's `next` says where the following page starts. */
export const allPages = async <Item>(
  ask: (after: Item | undefined) => Promise<{ page: Item[]; next: Item | undefined }>,
): Promise<Item[]> => {
  const answers = [await ask(undefined)];
  for (let after = answers[0]?.next; after; after = answers.at(-1)?.next) answers.push(await ask(after));
  return answers.flatMap(({ page }) => page);
};

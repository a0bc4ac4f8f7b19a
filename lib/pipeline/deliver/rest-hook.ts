import type { Readable } from 'node:stream';
import type { Dispatcher } from 'undici';
import { describeSafely, OutageError } from '../../core/errors.ts';
import { createTokenSource, type TokenSource } from '../../fhir/oauth.ts';
import { createAddressGuard } from '../../runtime/http/address-guard.ts';
import type { RestHook } from '../subscriptions/channel.ts';
import { HIDDEN } from '../subscriptions/secrets.ts';
import type { Attempt, AttemptLimits } from './attempt.ts';
import { createGuardedAgent } from './connections.ts';
import type { NotificationContent } from './notification.ts';
import { requestOf } from './request.ts';

const KEPT_ANSWER_BYTES = 2000;
/** A connection can be used again only if the answer is read to its end. Past this size, a new one is cheaper. */
const READ_ANSWER_BYTES = 256_000;
/** Only the status counts, so a body that takes longer than this is cut off. */
const READ_ANSWER_MS = 300;
const MAX_RETRY_AFTER_MS = 3_600_000;
/** What a kept-alive connection gives when the other side has closed it meanwhile. */
const STALE_CONNECTION = /^(UND_ERR_SOCKET|ECONNRESET|EPIPE)$/;

const codeOf = (error: unknown): string => /^[A-Z][A-Z0-9_]{2,60}$/.exec(Object(error).code)?.[0] ?? '';

const retryAfterMsOf = (header: unknown): number | undefined => {
  if (typeof header !== 'string') return undefined;
  const ms = /^\d+$/.test(header.trim()) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return ms > 0 ? Math.min(ms, MAX_RETRY_AFTER_MS) : undefined;
};

/** Reads the start of a response's body. Only the status counts, so a body that breaks off is no failure. */
const startOf = async (body: Readable): Promise<string> => {
  let start = '';
  let bytes = 0;
  const timer = setTimeout(() => body.destroy(), READ_ANSWER_MS);
  try {
    for await (const chunk of body) {
      if (bytes < KEPT_ANSWER_BYTES) start += chunk.toString('utf8', 0, KEPT_ANSWER_BYTES - bytes);
      bytes += chunk.length;
      if (bytes > READ_ANSWER_BYTES) break;
    }
  } catch {}
  clearTimeout(timer);
  return start;
};

const judge = async (
  method: string,
  { statusCode: status, headers, body }: Dispatcher.ResponseData,
): Promise<Attempt> => {
  const isAlreadyGone = method === 'DELETE' && (status === 404 || status === 410);
  const answer = await startOf(body);
  if (status < 300 || isAlreadyGone) return { status };
  return {
    status,
    error: `The endpoint answered HTTP ${status}${status < 400 ? ', and redirects are not followed' : ''}`,
    answer,
    retryAfterMs: retryAfterMsOf(headers['retry-after']),
  };
};

/** An error page may echo the request's headers, and the answer is archived. */
const withoutSecrets = (attempt: Attempt, headerValues: readonly (string | undefined)[]): Attempt => {
  const secrets = headerValues.flatMap((value) => value?.split(' ') ?? []).filter(({ length }) => length > 3);
  return { ...attempt, answer: secrets.reduce((text, secret) => text?.replaceAll(secret, HIDDEN), attempt.answer) };
};

/** Gives the function that makes one attempt. It never throws. */
export const createRestHookSender = (allowedEndpoints: readonly string[]) => {
  const guard = createAddressGuard(allowedEndpoints);
  const shared = createGuardedAgent(guard);
  // Idle connections close by themselves, so the agent of a subscription that has changed needs no closing.
  const clients = new WeakMap<RestHook, { agent: Dispatcher; tokens: TokenSource | undefined }>();

  const clientOf = (hook: RestHook) => {
    const known = clients.get(hook);
    if (known) return known;
    const agent = hook.tls ? createGuardedAgent(guard, hook.tls) : shared;
    const client = { agent, tokens: hook.oauth && createTokenSource(hook.oauth, agent) };
    clients.set(hook, client);
    return client;
  };

  const exchange = async (
    hook: RestHook,
    content: NotificationContent,
    signal: AbortSignal,
    isRepeat = false,
  ): Promise<Attempt> => {
    const { agent, tokens } = clientOf(hook);
    const authorization = tokens ? ['authorization', `Bearer ${await tokens.token()}`] : [];
    const request = requestOf(hook, content);
    try {
      const response = await agent.request({ ...request, headers: [...request.headers, ...authorization], signal });
      const attempt = await judge(request.method, response);
      if (!tokens || attempt.status !== 401 || isRepeat)
        return attempt.answer
          ? withoutSecrets(attempt, [...hook.headers.map(([, value]) => value), authorization[1]])
          : attempt;
      tokens.forget();
    } catch (error) {
      if (isRepeat || !STALE_CONNECTION.test(codeOf(error))) throw error;
    }
    return exchange(hook, content, signal, true);
  };

  return async (
    hook: RestHook,
    content: NotificationContent,
    { timeoutMs, signal }: AttemptLimits,
  ): Promise<Attempt> => {
    const controller = new AbortController();
    // The signal interrupts neither a handshake nor the wait for a token, so the exchange races against this promise.
    // When those end later, the aborted signal keeps the request from being sent.
    const aborted = Promise.withResolvers<never>();
    const abort = () => {
      controller.abort();
      // Reject a moment later, so that a status which has already arrived still counts.
      setImmediate(aborted.reject);
    };
    const timer = setTimeout(abort, timeoutMs);
    signal?.addEventListener('abort', abort);
    try {
      return await Promise.race([exchange(hook, content, controller.signal), aborted.promise]);
    } catch (error) {
      const code = codeOf(error);
      const isTimeout = controller.signal.aborted || code === 'UND_ERR_CONNECT_TIMEOUT';
      if (error instanceof OutageError) return { error: error.message, isTimeout };
      if (isTimeout) return { error: 'The endpoint did not answer in time', isTimeout };
      return { error: `The endpoint cannot be reached (${code || describeSafely(error)})` };
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
    }
  };
};

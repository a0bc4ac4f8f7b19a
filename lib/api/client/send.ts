import pRetry from 'p-retry';
import { OutageError } from '../../core/errors.ts';
import { pausing } from '../../core/retry.ts';
import { type ApiClient, fetchText, type Output } from './client.ts';

/** The body is base64-encoded twice, by us and by API Gateway. At this size it fits Lambda's 6 MB even uncompressed. */
const REQUEST_BYTES = 3_000_000;
const REQUEST_MESSAGES = 5000;
const RETRY_MS = 1000;

export interface Outgoing {
  readonly bytes: Buffer;
}

const upload = async (client: ApiClient, bytes: Buffer): Promise<Output<'change/send'>> => {
  const { url, upload } = await client.call('change/start-upload', { bytes: bytes.length });
  await fetchText(new URL(url), async () => ({ method: 'PUT', body: bytes as Buffer<ArrayBuffer> }), true);
  return client.call('change/send-upload', { upload });
};

const sendBatch = (client: ApiClient, batch: readonly Outgoing[]): Promise<Output<'change/send'>> =>
  batch[0] && batch[0].bytes.length > REQUEST_BYTES
    ? upload(client, batch[0].bytes)
    : client.call('change/send', { messages: batch.map(({ bytes }) => bytes.toString('base64')) });

export interface SendOptions {
  /** Called when a request has failed despite the client's own retries. Return true to try it again. */
  readonly keepsTrying?: ((outage: OutageError, waitedMs: number) => boolean) | undefined;
  /** Called as soon as sending has failed for good, so that the caller can close a source that is waiting for input. */
  readonly onFailure?: (() => void) | undefined;
}

const sendPatiently = async (client: ApiClient, batch: readonly Outgoing[], { keepsTrying }: SendOptions) => {
  const startedAt = Date.now();
  return pRetry(() => sendBatch(client, batch), {
    ...pausing(RETRY_MS),
    retries: Infinity,
    shouldRetry: ({ error }) => error instanceof OutageError && Boolean(keepsTrying?.(error, Date.now() - startedAt)),
  });
};

/**
 * Sends messages in order, one request at a time, and calls `onAnswer` for each. Without a `refusal`, Kafka has the
 * message. Each request takes whatever was read during the previous one, so no message waits for a batch to fill.
 */
export const sendMessages = async <Message extends Outgoing>(
  client: ApiClient,
  messages: AsyncIterable<Message> | Iterable<Message>,
  onAnswer: (message: Message, refusal: string | undefined) => void,
  options: SendOptions = {},
): Promise<void> => {
  let queued: { batch: Message[]; size: number } | undefined;
  let [previous, last] = [Promise.resolve(), Promise.resolve()];

  const enqueue = () => {
    const next = { batch: [] as Message[], size: 0 };
    previous = last;
    last = previous.then(async () => {
      if (queued === next) queued = undefined;
      const { refused } = await sendPatiently(client, next.batch, options);
      const refusals = new Map(refused.map(({ index, reason }) => [index, reason]));
      for (const [index, message] of next.batch.entries()) onAnswer(message, refusals.get(index));
    });
    // The error itself is thrown where `last` is next awaited.
    last.catch(() => options.onFailure?.());
    return next;
  };

  try {
    for await (const message of messages) {
      const { length } = message.bytes;
      if (queued && (queued.size + length > REQUEST_BYTES || queued.batch.length === REQUEST_MESSAGES)) {
        await previous;
        queued = undefined;
      }
      queued ??= enqueue();
      queued.batch.push(message);
      queued.size += length;
    }
  } finally {
    await last;
  }
};

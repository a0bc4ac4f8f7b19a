import pRetry from 'p-retry';
import { OutageError } from '../../core/errors.ts';
import { pausing } from '../../core/retry.ts';
import { type ApiClient, fetchText, type Output } from './client.ts';

/** In base64 twice over, this stays within Lambda's 6 MB even where it does not compress. */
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
  /** Asked after each outage that the client's own retries did not outlast, with the time since the request began. */
  readonly keepsTrying?: ((outage: OutageError, waitedMs: number) => boolean) | undefined;
  /** Told at once that nothing more will be sent. A source that is waiting for input must then end. */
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
 * Sends messages in their order, one request at a time, and tells `onAnswer` of each: Kafka has it, unless a `refusal`
 * is given. A request takes what was read while the one before it was open, so a slow source waits for nothing.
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
    // Its failure is thrown where it is next awaited.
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

import type { Converter, MessageSummary } from '../../convert/converter.ts';
import { PermanentError } from '../../core/errors.ts';
import { HEADER, HEADERS_VERSION } from '../../core/headers.ts';
import type { OutgoingRecord } from '../../runtime/kafka/record.ts';

type Summarizer = Pick<Converter, 'summarize' | 'senderOf'>;

/** Who a message is from and about, as far as that can be read. */
export type MessageIdentity = Partial<MessageSummary>;

export interface Ingested extends MessageIdentity {
  readonly record: OutgoingRecord;
  /** Set where at most the sender could be read, and says why. */
  readonly error?: PermanentError;
}

/** Unlike a value, a key cannot move to S3, so Kafka would refuse a huge one for ever. */
const MAX_KEY_LENGTH = 1000;

const FEED_KEY_PREFIX = 'feed:';

/** The key of a message that concerns no patient, so that it keeps its order within its feed. */
export const feedKeyOf = (feed: string): string => FEED_KEY_PREFIX + feed;

export const isFeedKey = (key: string | undefined): boolean => key?.startsWith(FEED_KEY_PREFIX) === true;

const summarize = (converter: Summarizer, message: Buffer | string): Omit<Ingested, 'record'> => {
  try {
    const summary = converter.summarize(message);
    return { ...summary, key: summary.key?.slice(0, MAX_KEY_LENGTH) };
  } catch (error) {
    if (error instanceof PermanentError) return { error };
    throw error;
  }
};

/**
 * Reads a message's sender and patient. One in the wrong charset is read again as Latin-1: it will fail later, but its
 * ids are nearly always ASCII, so it can still go to its patient's partition.
 */
export const identifyMessage = (converter: Summarizer, bytes: Buffer | string): Omit<Ingested, 'record'> => {
  const read = summarize(converter, bytes);
  const best = read.error?.code === 'HL7_BAD_CHARSET' ? summarize(converter, bytes.toString('latin1')) : read;
  return best.error ? { ...best, ...converter.senderOf(bytes) } : best;
};

/**
 * Makes a message's record, as every sender of ours does. It is keyed by its patient. Those with none that can be read
 * share a key by feed, so that they keep their order until a fix lets them be replayed.
 */
export const ingest = (converter: Summarizer, topic: string, bytes: Buffer): Ingested => {
  const identity = identifyMessage(converter, bytes);
  const key = identity.key ?? feedKeyOf(identity.feed?.slice(0, MAX_KEY_LENGTH) ?? '');
  return { ...identity, record: { topic, key, value: bytes, headers: { [HEADER.version]: HEADERS_VERSION } } };
};

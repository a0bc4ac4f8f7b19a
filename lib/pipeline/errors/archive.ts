import type { Bucket } from '../../runtime/aws/bucket.ts';
import { errorIdOf, type Failure } from '../../runtime/kafka/error-record.ts';
import type { Envelope } from '../../runtime/kafka/record.ts';

/** One object of the archive. `key`, `value` and the headers' values are the original bytes, in base64. */
export interface ArchivedError extends Failure, Envelope {
  readonly id: string;
  readonly value: string;
}

/** The fields that are in an object's key, so that errors can be counted and grouped without reading the objects. */
export type ErrorName = Pick<ArchivedError, 'id' | 'failedAt' | 'stage' | 'code'>;

export interface ErrorSummary extends ErrorName {
  readonly isReplayed: boolean;
}

export interface Archive {
  write(failure: Failure & Envelope, value: Buffer, signal?: AbortSignal): Promise<void>;
  /** Oldest first, from a time or after an error. A repeated batch may have archived a failure twice. */
  names(from?: Date | ErrorName): AsyncIterable<ErrorName>;
  /** The ids of the errors that were replayed, sorted. */
  replayedIds(after?: string): AsyncIterable<string>;
  /** The whole archive. */
  list(): Promise<ErrorSummary[]>;
  read(name: ErrorName): Promise<ArchivedError | undefined>;
  markReplayed(id: string, caller: string): Promise<void>;
}

const RECORDS = 'errors/records/';
const REPLAYED = 'errors/replayed/';

const objectKeyOf = ({ failedAt, stage, code, id }: ErrorName) => `${RECORDS}${failedAt}/${stage}/${code}/${id}.json`;

/** Each error once, with whether it was replayed. */
export const summarizeErrors = (names: readonly ErrorName[], replayedIds: readonly string[]): ErrorSummary[] => {
  const replayed = new Set(replayedIds);
  const found = new Map<string, ErrorSummary>();
  for (const name of names) if (!found.has(name.id)) found.set(name.id, { ...name, isReplayed: replayed.has(name.id) });
  return [...found.values()];
};

export const openArchive = (bucket: Bucket): Archive => ({
  write(failure, value, signal) {
    const archived: ArchivedError = {
      id: errorIdOf(failure.stage, failure.source),
      ...failure,
      value: value.toString('base64'),
    };
    return bucket.put(objectKeyOf(archived), JSON.stringify(archived), signal);
  },

  async *names(from) {
    const start = from && ('id' in from ? objectKeyOf(from) : RECORDS + from.toISOString());
    for await (const name of bucket.list(RECORDS, start)) {
      const [failedAt = '', stage = '', code = '', id = ''] = name.slice(RECORDS.length, -'.json'.length).split('/');
      yield { id, failedAt, stage, code };
    }
  },

  async *replayedIds(after) {
    for await (const name of bucket.list(REPLAYED, after && REPLAYED + after)) yield name.slice(REPLAYED.length);
  },

  async list() {
    return summarizeErrors(await Array.fromAsync(this.names()), await Array.fromAsync(this.replayedIds()));
  },

  async read(name) {
    const stored = await bucket.get(objectKeyOf(name));
    return stored && JSON.parse(stored.toString());
  },

  markReplayed: (id, caller) =>
    bucket.put(REPLAYED + id, JSON.stringify({ version: 1, at: new Date().toISOString(), caller })),
});

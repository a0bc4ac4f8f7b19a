import { describeSafely, PermanentError } from '../../core/errors.ts';
import { HEADER, HEADERS_VERSION } from '../../core/headers.ts';
import { count, logger } from '../../core/telemetry.ts';
import type { Bucket } from '../aws/bucket.ts';
import { type AuditEntry, toAuditRecords } from '../kafka/audit.ts';
import { errorIdOf, toErrorRecord } from '../kafka/error-record.ts';
import { arrivalTimeOf, originOf } from '../kafka/event.ts';
import type { Producer } from '../kafka/producer.ts';
import { envelopeSize, MAX_ENVELOPE_BYTES, type OutgoingRecord } from '../kafka/record.ts';
import { formatPosition } from '../kafka/span.ts';
import type { Handled, Outcome, StageRecord } from '../kafka/stage.ts';
import { isOutage } from './outage.ts';

/** Where a stage's records go. */
export interface Destinations {
  readonly producer: Pick<Producer, 'send'>;
  readonly errorTopic: string;
  readonly auditTopic: string;
}

const FLUSH_BYTES = 2_000_000;
// The copies of a fan-out share their value, so they cost little memory however large it is.
const SHARED_VALUE_BYTES = 1000;
const MAX_AUDITED_KEY = 1000;

/** Turns outcomes into output, error and audit records, and sends them in the order written. Calls must not overlap. */
export class OutputWriter {
  readonly #stage: string;
  readonly #bucket: Bucket;
  readonly #destinations: Destinations;
  readonly #signal: AbortSignal;
  #records: OutgoingRecord[] = [];
  #bytes = 0;

  constructor(stage: string, bucket: Bucket, destinations: Destinations, signal: AbortSignal) {
    this.#stage = stage;
    this.#bucket = bucket;
    this.#destinations = destinations;
    this.#signal = signal;
  }

  get isFull(): boolean {
    return this.#bytes >= FLUSH_BYTES;
  }

  /**
   * Queues an outcome's records, which are safe only after the next `flush`. Invalid outputs turn it into a failure.
   */
  async write(outcome: Outcome): Promise<{ outcome: Outcome; entry: AuditEntry }> {
    const { record, handled } = outcome;
    let { failure } = outcome;
    try {
      if (handled) return { outcome, entry: await this.#writeOutputs(record, handled) };
    } catch (error) {
      if (isOutage(error)) throw error;
      const message = `Its outputs could not be built: ${describeSafely(error)}`;
      failure = error instanceof PermanentError ? error : new PermanentError('OUTPUT_INVALID', message);
    }
    return {
      outcome: { record, failure: failure as PermanentError },
      entry: await this.#writeFailure(record, failure as PermanentError),
    };
  }

  async flush(): Promise<void> {
    const records = this.#records;
    [this.#records, this.#bytes] = [[], 0];
    if (records.length) await this.#destinations.producer.send(records, this.#signal);
  }

  async audit(topic: string, partition: number, entries: readonly AuditEntry[]): Promise<void> {
    const { producer, auditTopic } = this.#destinations;
    const records = [...toAuditRecords(auditTopic, { stage: this.#stage, topic, partition, entries })];
    if (records.length) await producer.send(records, this.#signal);
    const failed = entries.filter(({ result }) => result === 'failed').length;
    count('RecordsHandled', entries.length - failed);
    count('RecordsFailed', failed);
  }

  async #writeOutputs(record: StageRecord, { outputs = [], note, ...handled }: Handled): Promise<AuditEntry> {
    const origin = originOf(record);
    const eventId = record.eventId ?? handled.eventId ?? origin;
    const ours = {
      [HEADER.version]: HEADERS_VERSION,
      [HEADER.eventId]: eventId,
      [HEADER.origin]: origin,
      [HEADER.arrived]: `${arrivalTimeOf(record)}`,
    };
    let firstKey: OutgoingRecord['key'];
    let written = 0;
    for (const { topic, partition, value, isTombstone, key = record.key, headers } of outputs) {
      if (this.isFull) await this.flush();
      const output = { topic, partition, value, isTombstone, key, headers: headers ? { ...ours, ...headers } : ours };
      const envelope = envelopeSize(output);
      if (envelope > MAX_ENVELOPE_BYTES)
        throw new PermanentError('KEY_TOO_LARGE', `An output's key and headers exceed ${MAX_ENVELOPE_BYTES} bytes`);
      this.#queue(output, envelope);
      if (!written++) firstKey = key;
    }
    const { offset, timestamp } = record;
    const key = (firstKey ?? record.key)?.toString().slice(0, MAX_AUDITED_KEY);
    return { offset, timestamp, eventId, key, origin, result: 'handled', outputs: written, note };
  }

  async #writeFailure(record: StageRecord, failure: PermanentError): Promise<AuditEntry> {
    const [stage, { offset, timestamp, eventId }, { code, position }] = [this.#stage, record, failure];
    const { errorTopic } = this.#destinations;
    const output = await toErrorRecord(record, failure, {
      stage,
      errorTopic,
      bucket: this.#bucket,
      signal: this.#signal,
    });
    this.#queue(output, envelopeSize(output));
    const errorId = errorIdOf(stage, record);
    // The error's message is not logged, because a route's author may have put patient data in it.
    logger.warn('A record goes to the error topic', { code, position, errorId, record: formatPosition(record) });
    const key = record.key?.toString().slice(0, MAX_AUDITED_KEY);
    return { offset, timestamp, eventId, key, origin: originOf(record), result: 'failed', code, errorId };
  }

  #queue(output: OutgoingRecord, envelope: number): void {
    // Throws on a value that is no text or bytes, before kafkajs can quote the record in an error.
    this.#bytes +=
      envelope + (output.value === this.#records.at(-1)?.value ? SHARED_VALUE_BYTES : Buffer.byteLength(output.value));
    this.#records.push(output);
  }
}

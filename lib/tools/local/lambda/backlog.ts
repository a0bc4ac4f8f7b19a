import type { KafkaMessage } from 'kafkajs';

export const MAX_PAYLOAD_BYTES = 6 * 2 ** 20;

export interface Taken {
  /** The `records` of a Lambda event, as JSON. */
  readonly records: string;
  readonly bytes: number;
  /** For each partition in it, the offset to commit. */
  readonly ends: ReadonlyMap<number, number>;
}

interface Queue {
  records: { readonly json: string; readonly offset: number; readonly arrived: number }[];
  bytes: number;
  isTaken: boolean;
}

/** Room for the event's other fields, and for each partition's name. */
const RECORDS_BYTES = MAX_PAYLOAD_BYTES - 16_384;

const asAscii = (json: string) =>
  json.replace(/[\u0080-\uffff]/g, (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** As Lambda writes a record: no field for a missing key or value, and header bytes as signed numbers. */
const render = (topic: string, partition: number, { offset, timestamp, key, value, headers }: KafkaMessage): string => {
  const listed: string[] = [];
  for (const name in headers)
    for (const bytes of [headers[name]].flat() as (Buffer | null)[]) {
      const signed = bytes ? new Int8Array(bytes.buffer, bytes.byteOffset, bytes.length).join() : '';
      listed.push(`{${asAscii(JSON.stringify(name))}:[${signed}]}`);
    }
  const place = `"topic":"${topic}","partition":${partition},"offset":${offset},"timestamp":${timestamp}`;
  const content = `${key ? `"key":"${key.toString('base64')}",` : ''}${value ? `"value":"${value.toString('base64')}",` : ''}`;
  return `{${place},"timestampType":"CREATE_TIME",${content}"headers":[${listed}]}`;
};

/** Records that are fetched and wait for an invocation. A partition is in one batch at a time. */
export class Backlog {
  readonly #topic: string;
  readonly #batchSize: number;
  readonly #queues = new Map<number, Queue>();

  constructor(topic: string, batchSize: number) {
    this.#topic = topic;
    this.#batchSize = batchSize;
  }

  get size(): number {
    return this.#queues.values().reduce((sum, { records }) => sum + records.length, 0);
  }

  add(partition: number, messages: readonly KafkaMessage[]): void {
    const queue = this.#queues.get(partition) ?? { records: [], bytes: 0, isTaken: false };
    this.#queues.set(partition, queue);
    const arrived = Date.now();
    for (const message of messages) {
      const offset = Number(message.offset);
      const json = render(this.#topic, partition, message);
      queue.records.push({ json, offset, arrived });
      queue.bytes += json.length;
    }
  }

  hasRoom(partition: number): boolean {
    return (this.#queues.get(partition)?.bytes ?? 0) < MAX_PAYLOAD_BYTES;
  }

  /** When a batch is due: now if it is full, never if it is empty, else when its oldest record's window ends. */
  dueAt(windowMs: number): number {
    const queues = this.#free().map(([, queue]) => queue);
    const isFull =
      queues.reduce((sum, { records }) => sum + records.length, 0) >= this.#batchSize ||
      queues.reduce((sum, { bytes }) => sum + bytes, 0) >= RECORDS_BYTES;
    return isFull ? 0 : Math.min(...queues.map(({ records }) => (records[0]?.arrived ?? 0) + windowMs));
  }

  /** The partitions take turns at being first, so that a busy one starves no other. */
  take(): Taken {
    const parts: string[] = [];
    const ends = new Map<number, number>();
    let [count, bytes] = [0, 0];
    for (const [partition, queue] of this.#free()) {
      const chosen: string[] = [];
      for (const { json, offset } of queue.records) {
        if (count === this.#batchSize || (count && bytes + json.length >= RECORDS_BYTES)) break;
        chosen.push(json);
        ends.set(partition, offset + 1);
        count++;
        bytes += json.length + 1;
        queue.bytes -= json.length;
      }
      if (!chosen.length) break;
      queue.records = queue.records.slice(chosen.length);
      queue.isTaken = true;
      parts.push(`"${this.#topic}-${partition}":[${chosen}]`);
      this.#queues.delete(partition);
      this.#queues.set(partition, queue);
    }
    return { records: `{${parts}}`, bytes, ends };
  }

  release({ ends }: Taken): void {
    for (const [partition, queue] of this.#queues) if (ends.has(partition)) queue.isTaken = false;
  }

  #free(): [number, Queue][] {
    return [...this.#queues].filter(([, { records, isTaken }]) => records.length && !isTaken);
  }
}

import type { Converter } from '../../convert/converter.ts';
import { HEADER } from '../../core/headers.ts';
import { ingest } from '../../pipeline/ingest/ingest.ts';
import type { OutgoingRecord } from '../../runtime/kafka/record.ts';
import type { Operator } from './operator.ts';

interface Message {
  readonly bytes: Buffer;
  readonly where?: string;
}

const BATCH_BYTES = 4_000_000;

/** Sends messages in their order, keyed as the listener keys them, and gives their count. */
export const sendMessages = async (
  { settings, producer }: Operator,
  converter: Converter,
  messages: AsyncIterable<Message> | Iterable<Message>,
): Promise<number> => {
  const batch: OutgoingRecord[] = [];
  let [count, size] = [0, 0];
  for await (const { bytes, where } of messages) {
    const { record } = ingest(converter, settings.topics.hl7v2, bytes);
    batch.push({ ...record, headers: { ...record.headers, [HEADER.localSource]: where } });
    count++;
    size += bytes.length;
    if (size < BATCH_BYTES) continue;
    await producer.send(batch.splice(0));
    size = 0;
  }
  await producer.send(batch);
  return count;
};

import type { OutgoingRecord } from './record.ts';
import { parsePosition } from './span.ts';
import type { Note } from './stage.ts';

export interface AuditEntry {
  readonly offset: number;
  readonly timestamp: number;
  /** Unset where the record failed before it had one. */
  readonly eventId?: string | undefined;
  /** The key of the record's first output, else its own. */
  readonly key?: string | undefined;
  readonly origin: string;
  readonly result: 'handled' | 'failed';
  /** How many records it produced. */
  readonly outputs?: number | undefined;
  readonly code?: string | undefined;
  /** Its id in the archive. */
  readonly errorId?: string | undefined;
  readonly note?: Note | undefined;
}

/** What a stage did with some records of one partition. After a crash an entry can appear twice. */
export interface AuditRecord {
  readonly version: 1;
  readonly stage: string;
  readonly topic: string;
  readonly partition: number;
  /** In milliseconds since 1970. */
  readonly at: number;
  readonly entries: readonly AuditEntry[];
}

// Keeps a record small enough to stay out of S3.
const ENTRIES_A_RECORD = 1000;

/** This partition holds each event's first step, so a search for a patient or a control id reads no other. */
export const FIRST_STEPS_PARTITION = 0;

/** The audit partition for the later steps of events that entered the pipeline in `originPartition`. */
export const laterStepsPartition = (originPartition: number, partitionCount: number): number =>
  partitionCount > 1 ? 1 + (originPartition % (partitionCount - 1)) : FIRST_STEPS_PARTITION;

export function* toAuditRecords(
  auditTopic: string,
  { stage, topic, partition, entries }: Omit<AuditRecord, 'version' | 'at'>,
): Generator<OutgoingRecord> {
  const byOrigin = Map.groupBy(entries, (entry) => {
    const origin = parsePosition(entry.origin);
    return origin?.topic === topic ? undefined : origin?.partition;
  });
  for (const [originPartition, group] of byOrigin) {
    const choosePartition = (count: number) =>
      originPartition === undefined ? FIRST_STEPS_PARTITION : laterStepsPartition(originPartition, count);
    for (let start = 0; start < group.length; start += ENTRIES_A_RECORD) {
      const some = group.slice(start, start + ENTRIES_A_RECORD);
      const record: AuditRecord = { version: 1, stage, topic, partition, at: Date.now(), entries: some };
      yield { topic: auditTopic, choosePartition, value: JSON.stringify(record) };
    }
  }
}

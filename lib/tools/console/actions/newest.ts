import type { ApiClient } from '../../../api/client/client.ts';
import { type FoundMessage, followMessages } from '../../../api/client/trace.ts';
import type { Step } from '../../../api/operations/trace.ts';
import type { RecordView } from '../../../api/records.ts';
import { formatPosition } from '../../../runtime/kafka/span.ts';
import { latestOf } from './progress.ts';

/** Each read overlaps the one before by this much, since an audit record gets its time before it reaches Kafka. */
const OVERLAP_MS = 15_000;

export const sightingOf = ({ origin, timestamp }: RecordView): FoundMessage => ({ origin, time: timestamp });

/** Gives the newest messages with their steps. Each call reads only the audit that has come since the one before. */
export const watchNewest = (client: ApiClient, last: number) => {
  let known = { steps: new Map<string, Step[]>(), readUntil: 0 };
  /** The pipeline's clock is at least this far ahead of this process's, since no step is seen before it happens. */
  let clockOffset = Number.NEGATIVE_INFINITY;

  return async () => {
    const [before, start] = [known, performance.now()];
    const tail = await client.call('read/tail', { topic: 'hl7v2', last, maxBytes: 0 });
    // A replayed copy keeps the origin of its message, whose first steps are older. So a new copy makes this read the
    // audit from the start.
    const records = [...new Map(tail.records.map((record) => [record.origin, record])).values()];
    const hasNewCopy = records.some((each) => each.origin !== formatPosition(each) && !before.steps.has(each.origin));
    const added = await followMessages(client, records.map(sightingOf), hasNewCopy ? 0 : before.readUntil);
    for (const { at } of [...added.values()].flat()) clockOffset = Math.max(clockOffset, at - performance.now());
    const stepsOf = (origin: string) => latestOf([...(before.steps.get(origin) ?? []), ...(added.get(origin) ?? [])]);
    const steps = new Map(records.map(({ origin }) => [origin, stepsOf(origin)]));
    known = { steps, readUntil: Math.max(0, Math.floor(start + clockOffset - OVERLAP_MS)) };
    return { records, steps };
  };
};

import { describeSafely, PermanentError } from '../../core/errors.ts';
import { HEADER } from '../../core/headers.ts';
import { count, logger } from '../../core/telemetry.ts';
import { isChartEvent } from '../../fhir/event.ts';
import type { Stage, StageRecord } from '../../runtime/kafka/stage.ts';
import type { createFeedLog } from '../ingest/feed-log.ts';
import { type BundleStoreOptions, createBundleStore, type Stored } from './bundle-store.ts';
import type { Input } from './job.ts';

interface StoreStageOptions extends BundleStoreOptions {
  readonly feedLog: Pick<ReturnType<typeof createFeedLog>, 'countLate'>;
}

const toInput = (record: StageRecord): Input => {
  const { value: json, key, eventId, headers } = record;
  // A route can write several bundles for one record, all under that record's event id.
  const mayShareId = headers[HEADER.arrived] !== undefined && headers[HEADER.feed] === undefined;
  return { json, record, key, eventId, mayShareId, asksForNewestState: isChartEvent(record) };
};

export const createStoreStage = ({ feedLog, ...options }: StoreStageOptions): Stage => {
  const bundles = createBundleStore(options);
  return {
    open(batch) {
      const store = bundles.open(batch);
      /** The outcomes, by offset, of records that were already stored together with an earlier record. */
      const done = new Map<number, Stored | PermanentError>();
      const late = new Map<string, number>();

      const countLate = ({ headers }: StageRecord) => {
        count('LateMessages', 1, { feed: headers[HEADER.configuredFeed]?.toString() ?? 'other' });
        const feed = headers[HEADER.feed]?.toString();
        if (feed) late.set(feed, (late.get(feed) ?? 0) + 1);
      };

      return {
        async handle(record, following) {
          if (!done.has(record.offset)) {
            const records = [record, ...following()];
            for (const [index, stored] of (await store(records.map(toInput))).entries())
              done.set((records[index] as StageRecord).offset, stored);
          }
          const stored = done.get(record.offset);
          done.delete(record.offset);
          if (stored instanceof PermanentError) throw stored;
          if (stored?.isLate) countLate(record);
          return { note: isChartEvent(record) ? { ...stored?.note, outcome: 'resent' } : stored?.note };
        },
        // The count of late messages only feeds `status`, so a failure to write it must not fail the batch.
        close: () =>
          feedLog
            .countLate(late)
            .catch((error) => logger.warn(`Late messages were not counted: ${describeSafely(error)}`)),
      };
    },
  };
};

import { describeSafely, OutageError } from '../../core/errors.ts';
import { count, logger } from '../../core/telemetry.ts';
import type { Bucket } from '../../runtime/aws/bucket.ts';
import { readErrorRecord } from '../../runtime/kafka/error-record.ts';
import type { Stage } from '../../runtime/kafka/stage.ts';
import type { Archive } from './archive.ts';

export interface ForwardErrorsOptions {
  readonly environment: string;
  readonly archive: Archive;
  readonly bucket: Bucket;
  readonly alert: (subject: string, text: string, signal: AbortSignal) => Promise<unknown>;
}

const MAX_ALERT_LINES = 50;

const summarize = (causes: readonly string[]): string => {
  const counted = [...Map.groupBy(causes, (cause) => cause)].sort(([, a], [, b]) => b.length - a.length);
  const lines = counted.slice(0, MAX_ALERT_LINES).map(([cause, { length }]) => `${length} x ${cause}`);
  return `${lines.join('\n')}\n\nSee them with \`wardwire errors list\`, and send them again with \`wardwire replay\`.`;
};

export const createForwardErrorsStage = ({ environment, archive, bucket, alert }: ForwardErrorsOptions): Stage => {
  let nextKey = 0;
  return {
    // Errors can be archived in any order, so each record gets a key of its own.
    orderingKeyOf: () => String(nextKey++),
    open: ({ signal }) => ({
      async handle(record) {
        const failure = await readErrorRecord(record, bucket, signal);
        await archive.write(failure, record.value, signal).catch((cause) => {
          throw new OutageError('ARCHIVE_UNAVAILABLE', `The archive cannot be written (${describeSafely(cause)})`);
        });
        return { note: { cause: `${failure.code} in ${failure.stage}` } };
      },
      async close(outcomes) {
        if (!outcomes.length) return;
        count('ErrorsArchived', outcomes.length);
        const subject = `Wardwire ${environment}: ${outcomes.length} failed ${outcomes.length === 1 ? 'record' : 'records'}`;
        try {
          await alert(subject, summarize(outcomes.map(({ handled }) => String(handled?.note?.cause))), signal);
        } catch (error) {
          count('AlertsFailed');
          logger.error(`The errors are archived, but the alert failed: ${describeSafely(error)}`);
        }
      },
    }),
  };
};

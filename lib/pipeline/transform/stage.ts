import { isAscii } from 'node:buffer';
import { hash } from 'node:crypto';
import type { Converter, Sender } from '../../convert/converter.ts';
import { describeSafely, PermanentError } from '../../core/errors.ts';
import { HEADER } from '../../core/headers.ts';
import { count, logger } from '../../core/telemetry.ts';
import type { Stage, StageRecord } from '../../runtime/kafka/stage.ts';
import type { createFeedLog } from '../ingest/feed-log.ts';
import { feedKeyOf, identifyMessage } from '../ingest/ingest.ts';

export interface TransformOptions {
  readonly converter: Converter;
  readonly bundlesTopic: string;
  readonly feedLog: Pick<ReturnType<typeof createFeedLog>, 'note'>;
}

const REMEMBERED_PATIENTS = 10_000;

/** Counts records whose Kafka key is missing or changes for one patient, since their order is then not assured. */
const watchKeys = () => {
  const lastKeys = new Map<string, string>();
  return (patient: string, record: StageRecord): void => {
    const key = record.key?.toString();
    if (key === patient) return;
    if (!key || (lastKeys.get(patient) ?? key) !== key) count('InputNotKeyedByPatient');
    if (lastKeys.size >= REMEMBERED_PATIENTS) lastKeys.clear();
    // A copy, since a slice of the message would keep all of it in memory.
    if (key) lastKeys.set(structuredClone(patient), key);
  };
};

/** Every failure of conversion is permanent: it calls no service, so a repeat would only hold up the partition. */
const blame = (error: unknown): PermanentError =>
  error instanceof PermanentError
    ? error
    : new PermanentError('CONVERSION_FAILED', `The converter failed on it: ${describeSafely(error)}`, {
        detail: error instanceof Error ? error.stack : String(error),
      });

const senderOf = (converter: Converter, refused: Buffer): Partial<Sender> => {
  try {
    return identifyMessage(converter, refused);
  } catch {
    // The converter bug that failed the message can also prevent reading its sender.
    return {};
  }
};

/** The id comes from the bytes and not the decoded text, so it stays the same when a feed's charset is corrected. */
const idOfBytes = (message: Buffer): string =>
  hash(
    'sha256',
    message
      .toString('latin1')
      .replace(/^\xEF\xBB\xBF|[^!-\xFF]+/g, ' ')
      .trim(),
  ).slice(0, 32);

export const createTransformStage = ({ converter, bundlesTopic, feedLog }: TransformOptions): Stage => {
  const checkKey = watchKeys();
  return {
    open() {
      const lastHeard = new Map<string, number>();
      const hear = (record: StageRecord, { feed, configuredFeed }: Partial<Sender>) => {
        if (feed === undefined || record.headers[HEADER.replayStage]) return;
        lastHeard.set(feed, Math.max(record.timestamp, lastHeard.get(feed) ?? 0));
        if (configuredFeed) count('FeedMessages', 1, { feed: configuredFeed });
      };
      const convert = (record: StageRecord) => {
        try {
          return converter.convert(record.value);
        } catch (error) {
          // A refused message counts too, so that a feed whose messages all fail is not reported as silent.
          hear(record, senderOf(converter, record.value));
          throw blame(error);
        }
      };
      return {
        handle(record) {
          const result = convert(record);
          const { key, controlId, type, feed, configuredFeed } = result;
          hear(record, result);
          if (key && !record.headers[HEADER.replayStage]) checkKey(key, record);
          if (result.status === 'ignored') {
            count('MessagesIgnored');
            return { note: { controlId, type, feed, ignored: true } };
          }
          const warnings = result.warnings.length;
          if (warnings) count('ConversionWarnings', warnings);
          return {
            eventId: isAscii(record.value) ? result.eventId : idOfBytes(record.value),
            // A message about no patient, such as a staff file, keeps its order within its feed.
            outputs: [
              {
                topic: bundlesTopic,
                key: key ?? record.key ?? feedKeyOf(feed),
                value: Buffer.from(result.json),
                headers: {
                  [HEADER.feed]: feed,
                  [HEADER.configuredFeed]: configuredFeed,
                  [HEADER.reprocess]: record.headers[HEADER.reprocess],
                  [HEADER.converted]: `${record.timestamp}`,
                },
              },
            ],
            note: { controlId, type, feed, warnings },
          };
        },
        // Only `wardwire status` reads the feed log, so a failure to write it must not hold up the messages.
        close: () =>
          feedLog
            .note(lastHeard)
            .catch((error) => logger.warn(`A feed's time was not noted: ${describeSafely(error)}`)),
      };
    },
  };
};

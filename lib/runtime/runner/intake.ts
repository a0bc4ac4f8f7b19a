// Prepares a record from Lambda's event for its stage.
import { PermanentError } from '../../core/errors.ts';
import { HEADER, HEADERS_VERSION } from '../../core/headers.ts';
import type { Bucket } from '../aws/bucket.ts';
import { fetchBody, parsePointer } from '../kafka/bodies.ts';
import type { StageRecord } from '../kafka/stage.ts';

/** The bytes that a record's value takes once a large body is fetched. */
export const weightOf = ({ value, headers }: StageRecord): number =>
  value.length + (parsePointer(headers[HEADER.body])?.bytes ?? 0);

/** Fetches a large body from S3, and gives the record with that body instead of the pointer to it. */
export const withBody = async (record: StageRecord, bucket: Bucket, signal: AbortSignal): Promise<StageRecord> => {
  const { [HEADER.body]: pointer = '', ...others } = record.headers;
  return {
    ...record,
    value: await fetchBody(bucket, pointer, signal),
    headers: Object.assign(Object.create(null), others),
    repeatedHeaders: record.repeatedHeaders?.filter(([name]) => name !== HEADER.body),
  };
};

export const hasKnownVersion = ({ headers }: StageRecord): boolean =>
  (headers[HEADER.version]?.toString() ?? HEADERS_VERSION) === HEADERS_VERSION;

export const checkVersion = (record: StageRecord): void => {
  if (!hasKnownVersion(record))
    throw new PermanentError('VERSION_UNKNOWN', 'A later release wrote this record. Upgrade, then replay it');
};

/** Every stage that reads a topic sees a replayed record, but only the stage that it names may handle it. */
export const isMeantFor = (stage: string, { headers }: StageRecord): boolean =>
  (headers[HEADER.replayStage]?.toString() ?? stage) === stage;

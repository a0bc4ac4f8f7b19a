import { openReplayClaim } from '../lib/api/resend/claim.ts';
import { createApi } from '../lib/api/router.ts';
import { createTopicReader } from '../lib/api/topics/reader.ts';
import { topicExists } from '../lib/api/topics/scan.ts';
import { createUploadSigner } from '../lib/api/uploads.ts';
import { openArchive } from '../lib/archive/archive.ts';
import { unlessScheduled } from '../lib/aws/scheduled.ts';
import { openTable } from '../lib/aws/table.ts';
import config from '../lib/config/bundled.ts';
import { createConverter } from '../lib/convert/converter.ts';
import { createCourier } from '../lib/delivery/courier.ts';
import { createFeedLog } from '../lib/feeds.ts';
import { findKafka, KAFKA_SETTINGS, openSession } from '../lib/kafka/client.ts';
import { sharedBucket, sharedProducer } from '../lib/kafka/resources.ts';
import { giveUpWaiting } from '../lib/kafka/runner/progress.ts';
import { readSettings } from '../lib/settings.ts';
import { openChartTable } from '../lib/store/chart-table.ts';
import { listConflicts } from '../lib/store/conflicts.ts';
import { Items } from '../lib/store/items.ts';
import { createRegistry } from '../lib/subscriptions/registry.ts';
import { logger } from '../lib/telemetry.ts';

const settings = readSettings([
  ...KAFKA_SETTINGS,
  'environment',
  'topics',
  'consumers',
  'table',
  'chartTable',
  'timezone',
  'processingIds',
  'fhirServerUrl',
  'allowedEndpoints',
]);
const table = openTable(settings.table);
const bucket = sharedBucket();
const charts = new Items(openChartTable(openTable(settings.chartTable)), bucket);
const reader = createTopicReader(async () => openSession(await findKafka(settings), settings.producer));

const policy = { ...settings, topicExists: (topic: string) => topicExists(reader, topic) };
const services = {
  settings,
  bucket,
  reader,
  producer: sharedProducer(),
  archive: openArchive(bucket),
  replayClaim: openReplayClaim(table),
  registry: createRegistry(table, policy),
  courier: createCourier(policy),
  converter: createConverter({ config, timezone: settings.timezone, processingIds: settings.processingIds }),
  listFeeds: createFeedLog(table).list,
  listConflicts: () => listConflicts(charts),
  giveUpWaiting: (groupId: string, topic: string) => giveUpWaiting(table, groupId, topic),
  presignUpload: createUploadSigner(bucket.name),
};

// Calls are recorded whatever the log level is set to.
export const handler = unlessScheduled(createApi(services, logger.createChild({ logLevel: 'INFO' })));

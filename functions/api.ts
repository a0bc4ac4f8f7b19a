import { createUploadSigner } from '../lib/api/operations/send.ts';
import { openReplayClaim } from '../lib/api/resend/claim.ts';
import { createApi } from '../lib/api/router.ts';
import { createConverter } from '../lib/convert/converter.ts';
import { readSettings } from '../lib/core/settings.ts';
import { logger } from '../lib/core/telemetry.ts';
import config from '../lib/pipeline/config/bundled.ts';
import { searchParameters } from '../lib/pipeline/config/bundled-search.ts';
import { createChannelSender } from '../lib/pipeline/deliver/channel-sender.ts';
import { openArchive } from '../lib/pipeline/errors/archive.ts';
import { createFeedLog } from '../lib/pipeline/ingest/feed-log.ts';
import { openChartTable } from '../lib/pipeline/store/chart-table.ts';
import { listConflicts } from '../lib/pipeline/store/conflicts.ts';
import { Items } from '../lib/pipeline/store/items.ts';
import { createRegistry } from '../lib/pipeline/subscriptions/registry.ts';
import { readTopics } from '../lib/pipeline/topology/stages.ts';
import { unlessScheduled } from '../lib/runtime/aws/scheduled.ts';
import { openTable } from '../lib/runtime/aws/table.ts';
import { findKafka, KAFKA_SETTINGS, openSession } from '../lib/runtime/kafka/client.ts';
import { createTopicReader } from '../lib/runtime/kafka/reader.ts';
import { sharedBucket, sharedProducer } from '../lib/runtime/kafka/resources.ts';
import { topicExists } from '../lib/runtime/kafka/scan.ts';
import { giveUpWaiting } from '../lib/runtime/runner/progress.ts';

const settings = {
  topics: readTopics(),
  searchParameters,
  ...readSettings([
    ...KAFKA_SETTINGS,
    'environment',
    'consumers',
    'table',
    'chartTable',
    'timezone',
    'processingIds',
    'fhirServerUrl',
    'allowedEndpoints',
  ]),
};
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
  channelSender: createChannelSender(policy),
  converter: createConverter({ config, timezone: settings.timezone, processingIds: settings.processingIds }),
  listFeeds: createFeedLog(table).list,
  listConflicts: () => listConflicts(charts),
  giveUpWaiting: (groupId: string, topic: string) => giveUpWaiting(table, groupId, topic),
  presignUpload: createUploadSigner(bucket.name),
};

// Calls are recorded whatever the log level is set to.
export const handler = unlessScheduled(createApi(services, logger.createChild({ logLevel: 'INFO' })));

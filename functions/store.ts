import { readSettings } from '../lib/core/settings.ts';
import { createFeedLog } from '../lib/pipeline/ingest/feed-log.ts';
import { openChartStorage } from '../lib/pipeline/store/chart-table.ts';
import { createStoreStage } from '../lib/pipeline/store/stage.ts';
import { readTopics } from '../lib/pipeline/topology/stages.ts';
import { openTable } from '../lib/runtime/aws/table.ts';
import { sharedProducer } from '../lib/runtime/kafka/resources.ts';
import { stageHandler } from '../lib/runtime/runner/handler.ts';

const { table, ...settings } = readSettings(['table', 'fhirServerUrl', 'fhirServerSecretArn']);

export const handler = stageHandler(
  createStoreStage({
    ...settings,
    topics: readTopics(),
    charts: openChartStorage(),
    producer: sharedProducer(),
    feedLog: createFeedLog(openTable(table)),
  }),
);

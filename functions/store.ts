import { openTable } from '../lib/aws/table.ts';
import { createFeedLog } from '../lib/feeds.ts';
import { stageHandler } from '../lib/kafka/handler.ts';
import { sharedProducer } from '../lib/kafka/resources.ts';
import { readSettings } from '../lib/settings.ts';
import { createStoreStage } from '../lib/stages/store.ts';
import { openChartStorage } from '../lib/store/storage.ts';

const { table, ...settings } = readSettings(['topics', 'table', 'fhirServerUrl', 'fhirServerSecretArn']);

export const handler = stageHandler(
  createStoreStage({
    ...settings,
    charts: openChartStorage(),
    producer: sharedProducer(),
    feedLog: createFeedLog(openTable(table)),
  }),
);

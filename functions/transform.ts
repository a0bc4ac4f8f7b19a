import { createConverter } from '../lib/convert/converter.ts';
import { readSettings } from '../lib/core/settings.ts';
import config from '../lib/pipeline/config/bundled.ts';
import { createFeedLog } from '../lib/pipeline/ingest/feed-log.ts';
import { createTransformStage } from '../lib/pipeline/transform/stage.ts';
import { openTable } from '../lib/runtime/aws/table.ts';
import { stageHandler } from '../lib/runtime/runner/handler.ts';

const { topics, table, ...options } = readSettings(['topics', 'table', 'timezone', 'processingIds']);

export const handler = stageHandler(
  createTransformStage({
    converter: createConverter({ config, ...options }),
    bundlesTopic: topics.bundles,
    feedLog: createFeedLog(openTable(table)),
  }),
);

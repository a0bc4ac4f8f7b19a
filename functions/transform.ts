import { createConverter } from '../lib/convert/converter.ts';
import { readSettings } from '../lib/core/settings.ts';
import config from '../lib/pipeline/config/bundled.ts';
import { createFeedLog } from '../lib/pipeline/ingest/feed-log.ts';
import { readTopics } from '../lib/pipeline/topology/stages.ts';
import { createTransformStage } from '../lib/pipeline/transform/stage.ts';
import { openTable } from '../lib/runtime/aws/table.ts';
import { stageHandler } from '../lib/runtime/runner/handler.ts';

const { table, ...options } = readSettings(['table', 'timezone', 'processingIds']);

export const handler = stageHandler(
  createTransformStage({
    converter: createConverter({ config, ...options }),
    bundlesTopic: readTopics().bundles,
    feedLog: createFeedLog(openTable(table)),
  }),
);

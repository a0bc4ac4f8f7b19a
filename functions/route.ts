import { readSettings } from '../lib/core/settings.ts';
import config from '../lib/pipeline/config/bundled.ts';
import { routeNamed } from '../lib/pipeline/routes/definition.ts';
import { createRouteStage, onlyPartitions } from '../lib/pipeline/routes/run/stage.ts';
import type { RunSettings } from '../lib/pipeline/routes/settings.ts';
import { withholdCrashMessages } from '../lib/pipeline/routes/user-code.ts';
import { openChartStorage } from '../lib/pipeline/store/chart-table.ts';
import { readTopics } from '../lib/pipeline/topology/stages.ts';
import { sharedProducer } from '../lib/runtime/kafka/resources.ts';
import { stageHandler } from '../lib/runtime/runner/handler.ts';

const { stage, route, ...options } = readSettings([
  'stage',
  'route',
  'timezone',
  'processingIds',
  'fhirServerUrl',
  'fhirServerSecretArn',
]);
const settings: RunSettings = JSON.parse(route);
const { progressAfter, flushAfter, partitions } = settings;

withholdCrashMessages();

const run = stageHandler(
  createRouteStage(routeNamed(config, stage), {
    ...options,
    config,
    settings,
    topics: readTopics(),
    producer: sharedProducer(),
    charts: openChartStorage,
  }),
  { progressAfter, flushAfter },
);

export const handler: typeof run = (event, context) => run(onlyPartitions(event, partitions), context);

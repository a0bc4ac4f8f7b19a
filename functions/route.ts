import config from '../lib/config/bundled.ts';
import { stageHandler } from '../lib/kafka/handler.ts';
import { sharedProducer } from '../lib/kafka/resources.ts';
import { routeNamed } from '../lib/routes/config.ts';
import { withholdCrashMessages } from '../lib/routes/run/crashes.ts';
import { createRouteStage, onlyPartitions } from '../lib/routes/run/stage.ts';
import type { RunSettings } from '../lib/routes/settings.ts';
import { readSettings } from '../lib/settings.ts';
import { openChartStorage } from '../lib/store/storage.ts';

const { stage, route, ...options } = readSettings([
  'stage',
  'route',
  'topics',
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
    producer: sharedProducer(),
    charts: openChartStorage,
  }),
  { progressAfter, flushAfter },
);

export const handler: typeof run = (event, context) => run(onlyPartitions(event, partitions), context);

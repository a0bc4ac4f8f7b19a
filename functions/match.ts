import { readSettings } from '../lib/core/settings.ts';
import { searchParameters } from '../lib/pipeline/config/bundled-search.ts';
import { createMatchStage } from '../lib/pipeline/match/stage.ts';
import { readTopics } from '../lib/pipeline/topology/stages.ts';
import { openTable } from '../lib/runtime/aws/table.ts';
import { stageHandler } from '../lib/runtime/runner/handler.ts';

const settings = readSettings(['table', 'timezone', 'fhirServerUrl', 'fhirServerSecretArn']);

export const handler = stageHandler(
  createMatchStage({ ...settings, searchParameters, topics: readTopics(), table: openTable(settings.table) }),
);

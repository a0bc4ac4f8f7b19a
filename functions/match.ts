import { readSettings } from '../lib/core/settings.ts';
import { createMatchStage } from '../lib/pipeline/match/stage.ts';
import { openTable } from '../lib/runtime/aws/table.ts';
import { stageHandler } from '../lib/runtime/runner/handler.ts';

const settings = readSettings(['table', 'topics', 'timezone', 'fhirServerUrl', 'fhirServerSecretArn']);

export const handler = stageHandler(createMatchStage({ ...settings, table: openTable(settings.table) }));

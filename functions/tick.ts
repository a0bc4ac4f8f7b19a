import { readSettings } from '../lib/core/settings.ts';
import { flushMetrics } from '../lib/core/telemetry.ts';
import { sendTicks } from '../lib/pipeline/deliver/tick.ts';
import { openTable } from '../lib/runtime/aws/table.ts';
import { sharedProducer } from '../lib/runtime/kafka/resources.ts';

const table = openTable(readSettings(['table']).table);

export const handler = (): Promise<void> => sendTicks(table, sharedProducer()).finally(flushMetrics);

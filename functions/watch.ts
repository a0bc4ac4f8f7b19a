import { readSettings } from '../lib/core/settings.ts';
import { flushMetrics } from '../lib/core/telemetry.ts';
import { type Backlog, measureBacklog } from '../lib/infra/admin/backlog.ts';
import { openTable } from '../lib/runtime/aws/table.ts';
import { findKafka, KAFKA_SETTINGS, openSession } from '../lib/runtime/kafka/client.ts';
import { createTopicReader } from '../lib/runtime/kafka/reader.ts';

const settings = readSettings([...KAFKA_SETTINGS, 'consumers', 'retentionDays', 'table']);
const reader = createTopicReader(async () => openSession(await findKafka(settings), settings.producer));
const table = openTable(settings.table);

export const handler = (): Promise<Backlog[]> => measureBacklog({ ...settings, reader, table }).finally(flushMetrics);

import { HEADER } from '../../core/headers.ts';
import { readSettings } from '../../core/settings.ts';
import { openArchive } from '../../pipeline/errors/archive.ts';
import { type Health, readHealth } from '../../pipeline/subscriptions/health.ts';
import { createRegistry } from '../../pipeline/subscriptions/registry.ts';
import { readTopics } from '../../pipeline/topology/stages.ts';
import { openBucket } from '../../runtime/aws/bucket.ts';
import { openTable } from '../../runtime/aws/table.ts';
import { fetchBody } from '../../runtime/kafka/bodies.ts';
import { createProducer } from '../../runtime/kafka/producer.ts';
import { createTopicReader } from '../../runtime/kafka/reader.ts';
import { scanAll } from '../../runtime/kafka/scan.ts';
import { sizeOf } from '../../runtime/kafka/span.ts';
import type { StageRecord } from '../../runtime/kafka/stage.ts';
import type { CustomParameters } from '../../search/definitions.ts';
import type { LocalPipeline } from './pipeline.ts';

export type Operator = ReturnType<typeof operate>;

export interface Backlog {
  /** Records that a function has yet to finish, by its name. */
  readonly lag: ReadonlyMap<string, number>;
  /** Notifications that wait for a retry. */
  readonly parked: number;
  /** By id, those that have something parked or are failing. */
  readonly subscriptions: ReadonlyMap<string, Health>;
  /** Nothing lags, and nothing moved while that was checked. */
  readonly isIdle: boolean;
}

const SETTINGS = [
  'table',
  'chartTable',
  'bucket',
  'compression',
  'timezone',
  'processingIds',
  'allowedEndpoints',
  'fhirServerUrl',
] as const;

const sum = (counts: Iterable<number>) => [...counts].reduce((total, count) => total + count, 0);

/** Reaches into a running pipeline with full rights, by the settings that its functions were given. */
export const operate = (pipeline: LocalPipeline, searchParameters?: CustomParameters) => {
  const { cluster } = pipeline;
  const environments = pipeline.fleet.functions.values().map(({ spec }) => spec.environment);
  const environment = Object.assign({}, ...environments);
  const settings = { ...readSettings(SETTINGS, environment), topics: readTopics(environment) };
  const table = openTable(settings.table);
  const bucket = openBucket(settings.bucket);
  const reader = createTopicReader(async () => cluster.connect());
  const producer = createProducer({ ...settings, bucket, access: async () => cluster.accessFor() });
  const topicExists = async (topic: string) =>
    pipeline.fleet.deployment.ofType('AWS::MSK::Topic').some(({ attributes }) => attributes.Ref === topic);

  const pending = () =>
    Promise.all(
      pipeline.fleet.pollers.map(async ({ spec: { target, groupId, topic } }) => ({
        name: target.spec.name,
        spans: await reader.pending(groupId, topic),
      })),
    );

  return {
    settings,
    table,
    bucket,
    producer,
    topicExists,
    countRecords: async (topic: string) => sizeOf(await reader.spans(topic)),
    archive: openArchive(bucket),
    subscriptions: createRegistry(table, { ...settings, topicExists, searchParameters }),

    /** Visits all of a topic, each partition in order, with large bodies fetched. */
    async scan(topic: string, visit: (record: StageRecord) => void): Promise<void> {
      const withBody = async (record: StageRecord, pointer: Buffer) =>
        visit({ ...record, value: await fetchBody(bucket, pointer) });
      const take = (record: StageRecord) => {
        const pointer = record.headers[HEADER.body];
        return pointer ? withBody(record, pointer) : visit(record);
      };
      await scanAll(reader, await reader.spans(topic), take, () => false);
    },

    async backlog(): Promise<Backlog> {
      const before = await pending();
      const lag = new Map<string, number>();
      for (const { name, spans } of before) lag.set(name, (lag.get(name) ?? 0) + sizeOf(spans));
      const subscriptions = await readHealth(table);
      const parked = sum(subscriptions.values().map((health) => health.parked));
      // The offsets are read twice. Topics are checked one by one, so a record could move from an unchecked topic to a
      // checked one.
      const isIdle = sum(lag.values()) === 0 && JSON.stringify(before) === JSON.stringify(await pending());
      return { lag, parked, subscriptions, isIdle };
    },

    close(): void {
      reader.close();
      producer.close();
    },
  };
};

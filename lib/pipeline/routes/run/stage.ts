import { isUtf8 } from 'node:buffer';
import type { ConversionConfig } from '../../../convert/config.ts';
import { createConverter } from '../../../convert/converter.ts';
import { TRANSPORT_HEADERS } from '../../../core/headers.ts';
import type { Settings } from '../../../core/settings.ts';
import { logger } from '../../../core/telemetry.ts';
import type { FhirServerSettings } from '../../../runtime/fhir-server.ts';
import { type KafkaEvent, listHeaders } from '../../../runtime/kafka/event.ts';
import type { Producer } from '../../../runtime/kafka/producer.ts';
import { groupHeaders } from '../../../runtime/kafka/record.ts';
import { formatPosition } from '../../../runtime/kafka/span.ts';
import { type Handled, type Stage, type StageRecord, StepError } from '../../../runtime/kafka/stage.ts';
import type { Codec, Target } from '../codecs/codec.ts';
import { openCodec } from '../codecs/open.ts';
import type { RouteDefinition } from '../definition.ts';
import { memoize, once } from '../memoize.ts';
import { type RunSettings, topicIn } from '../settings.ts';
import { contextOf, secretReader } from './context.ts';
import type { Item, RouteRun, RunStep, StepServices } from './route-run.ts';
import { prepareStep, split } from './steps.ts';
import { partitionCounter, requirePartitions } from './writer.ts';

export interface RouteStageOptions extends FhirServerSettings, Partial<Pick<Settings, 'timezone' | 'processingIds'>> {
  readonly config: ConversionConfig;
  readonly charts: StepServices['charts'];
  readonly settings: RunSettings;
  readonly topics: StepServices['pipelineTopics'];
  readonly producer: Pick<Producer, 'send' | 'countPartitions'>;
}

const SLOW_RECORD_MS = 10_000;

const warnIfSlow = async <Result>(limitMs: number, record: StageRecord, work: () => Promise<Result>) => {
  if (!limitMs) return work();
  const start = performance.now();
  const warn = once(() => logger.warn(`A record is taking over ${limitMs} ms`, { record: formatPosition(record) }));
  const timer = setTimeout(warn, limitMs);
  try {
    return await work();
  } finally {
    clearTimeout(timer);
    // Synchronous work keeps the timer from firing, so check the time here too.
    if (performance.now() - start > limitMs) warn();
  }
};

/** Decodes a record into the items that enter the first step. */
const itemsOf = async (codec: Codec, run: RouteRun): Promise<Item[]> => {
  const { record, context } = run;
  const values = await codec.decode(record, context.signal);
  // A record with an event id was written by Wardwire, which chose its key. Keep that key, so that order holds across
  // topics.
  const inheritedKey = record.eventId && record.key && isUtf8(record.key) ? record.key.toString() : undefined;
  const items = split(values, { eventId: record.eventId, inheritedKey }, run);
  if (items.length !== 1)
    return items.map((item) => ({ ...item, input: { encode: (target) => codec.encode(item.value(), target) } }));
  const headers = groupHeaders(listHeaders(record).filter(([name]) => !TRANSPORT_HEADERS.has(name)));
  const encode = (target: Target) => codec.passOn?.(values[0], record.value, target) ?? codec.encode(values[0], target);
  return items.map((item) => ({ ...item, input: { encode, headers, isTombstone: context.isTombstone } }));
};

/**
 * Runs the remaining steps depth first: each item reaches the end of the route before the next one starts. `passed` is
 * how many steps the items have passed. Returns the highest number of steps that any item passed.
 */
const runSteps = async (
  items: readonly Item[],
  steps: readonly RunStep[],
  run: RouteRun,
  passed = 0,
): Promise<number> => {
  const step = steps[passed];
  let most = passed;
  if (!step) return most;
  for (const item of items) {
    let next: readonly Item[];
    try {
      next = await step(item, run);
    } catch (error) {
      throw new StepError(passed + 1, error);
    }
    if (next.length) most = Math.max(most, await runSteps(next, steps, run, passed + 1));
  }
  return most;
};

export const createRouteStage = (route: RouteDefinition, options: RouteStageOptions): Stage => {
  const { config, timezone, processingIds, settings, topics, producer, ...server } = options;
  const { partitions, slowRecordMs = SLOW_RECORD_MS } = settings;
  const secret = secretReader(settings.secrets);
  const services: StepServices = {
    topics: settings.topics,
    schemaRegistry: settings.schemaRegistry,
    ...server,
    config,
    producer,
    pipelineTopics: topics,
    countPartitions: partitionCounter(producer),
    converter: once(() => createConverter({ config, timezone, processingIds })),
  };

  // Check all topics before the first record runs. Otherwise a missing topic would fail each record after its earlier
  // steps had run, and every retry would repeat their side effects.
  const prepare = memoize(async () => {
    if (partitions)
      for (const topic of route.topics)
        await requirePartitions(services.countPartitions, topicIn(settings, topic), partitions);
    const opens = [];
    for (const [index, step] of route.steps.entries()) opens.push(await prepareStep(step, index, services));
    return { codec: await openCodec(route.format, services), opens };
  });

  return {
    async open(batch) {
      const { signal } = batch;
      const { codec, opens } = await prepare(undefined);
      const steps = opens.map((open) => open(batch));
      const handle = async (record: StageRecord): Promise<Handled> => {
        const run: RouteRun = { record, context: contextOf(record, { signal, secret }), outputs: [], note: {} };
        const passed = await runSteps(await itemsOf(codec, run), steps, run);
        const lastStep = passed < steps.length ? passed : undefined;
        return { outputs: run.outputs, note: run.note, eventId: run.eventId, lastStep };
      };
      return { handle: (record) => warnIfSlow(slowRecordMs, record, () => handle(record)) };
    },
  };
};

/**
 * A trigger cannot be limited to some partitions. So a route with `partitions` receives them all, and drops the others.
 */
export const onlyPartitions = (event: KafkaEvent, partitions: readonly number[] | undefined): KafkaEvent => {
  if (!partitions) return event;
  const named = Object.entries(event.records).filter(([, [first]]) => first && partitions.includes(first.partition));
  return { ...event, records: Object.fromEntries(named) };
};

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
import { once, remember } from '../remember.ts';
import { type RunSettings, topicIn } from '../settings.ts';
import { contextOf, secretReader } from './context.ts';
import type { Item } from './item.ts';
import type { Journey, RunStep, StepSetting } from './journey.ts';
import { prepareStep, split } from './steps.ts';
import { partitionCounter, requirePartitions } from './writer.ts';

export interface RouteStageOptions extends FhirServerSettings, Partial<Pick<Settings, 'timezone' | 'processingIds'>> {
  readonly config: ConversionConfig;
  readonly charts: StepSetting['charts'];
  readonly settings: RunSettings;
  readonly topics: StepSetting['pipelineTopics'];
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
    // Work that never waits keeps the timer from firing.
    if (performance.now() - start > limitMs) warn();
  }
};

/** The items that a record's values start as. */
const itemsOf = async (codec: Codec, journey: Journey): Promise<Item[]> => {
  const { record, context } = journey;
  const values = await codec.decode(record, context.signal);
  // A stage of ours has chosen the key of what it wrote, and it must stay the same from topic to topic.
  const inheritedKey = record.eventId && record.key && isUtf8(record.key) ? record.key.toString() : undefined;
  const items = split(values, { eventId: record.eventId, inheritedKey }, journey);
  if (items.length !== 1)
    return items.map((item) => ({ ...item, input: { encode: (target) => codec.encode(item.value(), target) } }));
  const headers = groupHeaders(listHeaders(record).filter(([name]) => !TRANSPORT_HEADERS.has(name)));
  const encode = (target: Target) => codec.passOn?.(values[0], record.value, target) ?? codec.encode(values[0], target);
  return items.map((item) => ({ ...item, input: { encode, headers, isTombstone: context.isTombstone } }));
};

/**
 * Takes each item to the route's end before the next one starts. The items have passed `passed` steps, and it gives the
 * most that any went on to pass.
 */
const travel = async (
  items: readonly Item[],
  steps: readonly RunStep[],
  journey: Journey,
  passed = 0,
): Promise<number> => {
  const step = steps[passed];
  let most = passed;
  if (!step) return most;
  for (const item of items) {
    let next: readonly Item[];
    try {
      next = await step(item, journey);
    } catch (error) {
      throw new StepError(passed + 1, error);
    }
    if (next.length) most = Math.max(most, await travel(next, steps, journey, passed + 1));
  }
  return most;
};

export const createRouteStage = (route: RouteDefinition, options: RouteStageOptions): Stage => {
  const { config, timezone, processingIds, settings, topics, producer, ...server } = options;
  const { partitions, slowRecordMs = SLOW_RECORD_MS } = settings;
  const secret = secretReader(settings.secrets);
  const setting: StepSetting = {
    topics: settings.topics,
    schemaRegistry: settings.schemaRegistry,
    ...server,
    config,
    producer,
    pipelineTopics: topics,
    countPartitions: partitionCounter(producer),
    converter: once(() => createConverter({ config, timezone, processingIds })),
  };

  // Every topic is checked before the first record starts, so that a missing one repeats no user's side effect.
  const prepare = remember(async () => {
    if (partitions)
      for (const topic of route.topics)
        await requirePartitions(setting.countPartitions, topicIn(settings, topic), partitions);
    const opens = [];
    for (const [index, step] of route.steps.entries()) opens.push(await prepareStep(step, index, setting));
    return { codec: await openCodec(route.format, setting), opens };
  });

  return {
    async open(batch) {
      const { signal } = batch;
      const { codec, opens } = await prepare(undefined);
      const steps = opens.map((open) => open(batch));
      const handle = async (record: StageRecord): Promise<Handled> => {
        const journey: Journey = { record, context: contextOf(record, { signal, secret }), outputs: [], note: {} };
        const passed = await travel(await itemsOf(codec, journey), steps, journey);
        const lastStep = passed < steps.length ? passed : undefined;
        return { outputs: journey.outputs, note: journey.note, eventId: journey.eventId, lastStep };
      };
      return { handle: (record) => warnIfSlow(slowRecordMs, record, () => handle(record)) };
    },
  };
};

/** Lambda cannot assign partitions, so a route that names some is handed all, and passes over the others. */
export const onlyPartitions = (event: KafkaEvent, partitions: readonly number[] | undefined): KafkaEvent => {
  if (!partitions) return event;
  const named = Object.entries(event.records).filter(([, [first]]) => first && partitions.includes(first.partition));
  return { ...event, records: Object.fromEntries(named) };
};

// The pipeline's own converter, store and matcher, joined by function calls in the place of Kafka.
import type { FhirResource, Subscription } from 'fhir/r4.d.ts';
import { type Converted, createConverter } from '../../convert/converter.ts';
import { PermanentError, UsageError } from '../../core/errors.ts';
import { decodeEvent, type EventRecord, type Operation, resourceOf } from '../../fhir/event.ts';
import { formatReference } from '../../fhir/resource.ts';
import type { Warning } from '../../hl7v2/message.ts';
import { splitMessages } from '../../hl7v2/splitter.ts';
import type { WardwireConfig } from '../../pipeline/config/define.ts';
import { loadConfig } from '../../pipeline/config/load.ts';
import { feedKeyOf } from '../../pipeline/ingest/ingest.ts';
import { createBundleStore } from '../../pipeline/store/bundle-store.ts';
import { readRule } from '../../pipeline/subscriptions/read.ts';
import type { Rule } from '../../pipeline/subscriptions/subscription.ts';
import { matchingRules } from '../../pipeline/subscriptions/subscription.ts';
import type { OutgoingRecord } from '../../runtime/kafka/record.ts';
import { compileSearchParameters } from '../../search/custom.ts';
import { parseCriteria, SubscriptionIndex } from '../../search/index.ts';
import { readSubscriptionsFile } from '../../search/subscriptions-file.ts';
import { allOfType, type Chart, findChart, type ResourceOfType } from './chart.ts';
import { memoryBucket, memoryChartTable } from './storage.ts';

/**
 * What a test runs its messages under.
 *
 * @example
 * await createMemoryPipeline({ config: 'staging.config.ts', timezone: 'America/Chicago', subscriptions: 'labs.json' });
 */
export interface MemoryPipelineOptions {
  /** A configuration, or the path of its file. @default `wardwire.config.ts`, if the working directory has one */
  readonly config?: WardwireConfig | string;
  /** The stack's parameter `Timezone`: the IANA zone of times that carry no offset. */
  readonly timezone?: string;
  /** The path of a file of Subscriptions, or a list in which each needs only an `id` and `criteria`. */
  readonly subscriptions?: string | readonly Partial<Subscription>[];
}

/**
 * A message that a deployed pipeline would send to its error topic.
 *
 * @example
 * assert.deepEqual(errors.map(({ code, position }) => [code, position]), [['HL7_NO_PATIENT_ID', 'PID-3']]);
 */
export interface Refusal {
  /** Its place in what was sent, from 1. */
  readonly number: number;
  readonly code: string;
  readonly message: string;
  readonly position: string | undefined;
}

/**
 * A new version of a resource.
 *
 * @example
 * assert.ok(events.some(({ operation, resource }) => operation === 'update' && resource.resourceType === 'Patient'));
 */
export interface ChartChange {
  readonly operation: Operation;
  /** For a deletion, its last state. */
  readonly resource: FhirResource;
}

/**
 * A notification that a subscription would be sent.
 *
 * @example
 * assert.deepEqual(matches.map(({ subscription }) => subscription), ['high-glucose']);
 */
export interface Match extends ChartChange {
  /** The subscription's id. */
  readonly subscription: string;
}

/**
 * What the messages of one `send` led to, each list in order.
 *
 * @example
 * const { errors, warnings, events, matches } = await pipeline.send(message);
 */
export interface SendResult {
  readonly errors: Refusal[];
  readonly warnings: Warning[];
  readonly events: ChartChange[];
  readonly matches: Match[];
}

/**
 * A pipeline whose charts last from one `send` to the next.
 *
 * @example
 * await pipeline.send(admission);
 * await pipeline.send(discharge);
 * assert.equal(pipeline.chart('12345').all('Encounter')[0]?.status, 'finished');
 */
export interface MemoryPipeline {
  /** Takes any number of messages: text, or a file's bytes, which are read in their feed's character set. */
  send(messages: string | Uint8Array): Promise<SendResult>;
  /** The chart so far, by any of the patient's numbers, alone or as `AUTHORITY|ID`. Throws unless it finds one. */
  chart(number: string): Chart;
  /** The resources of a type so far, whoever they are about. */
  all<Type extends FhirResource['resourceType']>(type: Type): ResourceOfType<Type>[];
}

const indexSubscriptions = async ({ subscriptions = [], timezone }: MemoryPipelineOptions, config: WardwireConfig) => {
  const searchParameters = compileSearchParameters(config.searchParameters);
  const listed =
    typeof subscriptions === 'string'
      ? (await readSubscriptionsFile(subscriptions)).map(({ resource }) => resource)
      : subscriptions;
  const index = new SubscriptionIndex<Rule>();
  for (const subscription of listed) {
    const rule = readRule({ resourceType: 'Subscription', ...subscription });
    index.add(rule.id, parseCriteria(rule.criteria, { timezone, searchParameters }), rule);
  }
  return index;
};

const BATCH_TIMEOUT_MS = 15 * 60_000;

/**
 * Gives a function that stores one bundle as a batch of its own. It can have both events and a refusal, since a refusal
 * of one patient's part leaves the others stored.
 */
const openCharts = () => {
  const produced: OutgoingRecord[] = [];
  const store = createBundleStore({
    charts: { table: memoryChartTable(), bucket: memoryBucket() },
    producer: { send: async (records) => void produced.push(...records) },
    topics: { matching: 'matching' },
  });
  let nextOffset = 0;
  return async ({ json, key, feed, eventId }: Converted) => {
    const [offset, timestamp] = [nextOffset++, Date.now()];
    const place = { topic: 'bundles', partition: 0 };
    const deadline = timestamp + BATCH_TIMEOUT_MS;
    const limits = { deadline, softDeadline: deadline, signal: AbortSignal.timeout(BATCH_TIMEOUT_MS) };
    const batch = { ...place, ...limits, firstOffset: offset, hasRunBefore: async () => false };
    const input = { key: Buffer.from(key ?? feedKeyOf(feed)), eventId };
    const record = { ...place, ...input, offset, timestamp, value: Buffer.from(json), headers: {} };
    const [outcome] = await store.open(batch)([{ ...input, json, record }]);
    const refusal = outcome instanceof PermanentError ? outcome : undefined;
    return { records: produced.splice(0) as EventRecord[], refusal };
  };
};

/**
 * Runs the converter, the chart engine and the matcher in this process, with empty charts. It needs no Kafka, Java or
 * network. It runs no routes and delivers nothing.
 *
 * @example
 * const pipeline = await createMemoryPipeline({ subscriptions: [{ id: 'results', criteria: 'Observation' }] });
 * const { errors, matches } = await pipeline.send(readFileSync('result.hl7'));
 * assert.deepEqual(errors, []);
 * assert.equal(matches.length, 1);
 */
export const createMemoryPipeline = async (options: MemoryPipelineOptions = {}): Promise<MemoryPipeline> => {
  const config = typeof options.config === 'object' ? options.config : (await loadConfig(options.config)).config;
  const converter = createConverter({ config, timezone: options.timezone });
  const subscriptions = await indexSubscriptions(options, config);
  const store = openCharts();
  const resources = new Map<string, FhirResource>();

  const notify = (record: EventRecord, { events, matches }: SendResult): void => {
    const event = decodeEvent(record);
    const content = resourceOf(event);
    const { operation, resourceType, id } = event;
    const resource = (content ?? { resourceType, id }) as FhirResource;
    if (operation === 'delete') resources.delete(formatReference(event));
    else resources.set(formatReference(event), resource);
    events.push({ operation, resource });
    for (const rule of matchingRules(subscriptions, event, content))
      matches.push({ subscription: rule.id, operation, resource });
  };

  const send = async (messages: string | Uint8Array): Promise<SendResult> => {
    const result: SendResult = { errors: [], warnings: [], events: [], matches: [] };
    let number = 0;
    for await (const piece of splitMessages([Buffer.from(messages)])) {
      number++;
      try {
        if (piece.error) throw piece.error;
        const conversion = converter.convert(typeof messages === 'string' ? piece.bytes.toString() : piece.bytes);
        if (conversion.status === 'ignored') continue;
        result.warnings.push(...conversion.warnings);
        const { records, refusal } = await store(conversion);
        for (const record of records) notify(record, result);
        if (refusal) throw refusal;
      } catch (error) {
        if (!(error instanceof PermanentError)) throw error;
        result.errors.push({ number, code: error.code, message: error.message, position: error.position });
      }
    }
    if (!number) throw new UsageError('There is no message in what was sent');
    return result;
  };

  /** Settles when the newest `send` has ended. Those that a test does not wait for must still keep their order. */
  let newest: Promise<unknown> = Promise.resolve();
  return {
    send(messages) {
      const sending = newest.then(() => send(messages));
      newest = sending.catch(() => {});
      return sending;
    },
    chart: (number) => findChart(resources, number),
    all: (type) => allOfType(resources, type),
  };
};

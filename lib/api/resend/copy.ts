import { randomUUID } from 'node:crypto';
import { HEADER, HEADERS_VERSION } from '../../core/headers.ts';
import { decodeEvent, encodeEvent, isChartEvent } from '../../fhir/event.ts';
import { sourceTopicOf } from '../../pipeline/topology/stages.ts';
import { arrivalTimeOf, listHeaders, originOf } from '../../runtime/kafka/event.ts';
import { groupHeaders, type OutgoingRecord } from '../../runtime/kafka/record.ts';
import { formatPosition } from '../../runtime/kafka/span.ts';
import type { StageRecord } from '../../runtime/kafka/stage.ts';
import type { Context } from '../operation.ts';
import { originalOf } from '../records.ts';

const FLUSH_BYTES = 4_000_000;
/** The value of a request for a resource's newest state. Outside consumers of the bundles topic expect a bundle. */
const EMPTY_BUNDLE = JSON.stringify({ resourceType: 'Bundle', type: 'transaction' });

export const carriesEvents = (stage: string): boolean => sourceTopicOf(stage)?.carriesEvents ?? false;

const headersFor = (record: StageRecord, stage: string) => ({
  [HEADER.version]: HEADERS_VERSION,
  [HEADER.origin]: originOf(record),
  [HEADER.arrived]: `${arrivalTimeOf(record)}`,
  [HEADER.replayStage]: stage,
});

/**
 * Copies a record to its own partition, marked so that only `stage` handles it. It keeps its event id and arrival time.
 */
export const copyOf = (record: StageRecord, stage: string, headers?: OutgoingRecord['headers']): OutgoingRecord => ({
  topic: record.topic,
  partition: record.partition,
  key: record.key,
  value: record.value,
  isTombstone: record.isTombstone,
  headers: {
    ...groupHeaders(listHeaders(record)),
    ...headersFor(record, stage),
    [HEADER.replayOf]: formatPosition(originalOf(record) ?? record),
    [HEADER.body]: undefined,
    ...headers,
  },
});

/** A copy of an event that may have been delivered needs a new id, or subscribers would drop it as a repeat. */
export const newEventId = () => ({ [HEADER.eventId]: randomUUID() });

/**
 * Builds the record that replays a failed one. For an event from a chart it is a request that `store` send the
 * resource's newest state, and otherwise a copy.
 */
export const replayOf = ({ settings }: Context, record: StageRecord, stage: string): OutgoingRecord =>
  carriesEvents(stage) && isChartEvent(record)
    ? {
        topic: settings.topics.bundles,
        key: record.key,
        value: EMPTY_BUNDLE,
        headers: { ...encodeEvent(decodeEvent(record)).headers, ...headersFor(record, 'store') },
      }
    : copyOf(record, stage);

/** Sends records in the order added, a few megabytes at a time. */
export const createOutbox = ({ producer, signal }: Context) => {
  const records: OutgoingRecord[] = [];
  let bytes = 0;
  const flush = async () => {
    bytes = 0;
    if (records.length) await producer.send(records.splice(0), signal);
  };
  const add = async (record: OutgoingRecord) => {
    records.push(record);
    bytes += record.value.length;
    if (bytes >= FLUSH_BYTES) await flush();
  };
  return { add, flush };
};

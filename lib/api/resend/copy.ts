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
/** For any outside consumer of the bundles topic, which expects a bundle. */
const EMPTY_BUNDLE = JSON.stringify({ resourceType: 'Bundle', type: 'transaction' });

export const carriesEvents = (stage: string): boolean => sourceTopicOf(stage)?.carriesEvents ?? false;

const headersFor = (record: StageRecord, stage: string) => ({
  [HEADER.version]: HEADERS_VERSION,
  [HEADER.origin]: originOf(record),
  [HEADER.arrived]: `${arrivalTimeOf(record)}`,
  [HEADER.replayStage]: stage,
});

/** The record again, in its own partition and for one stage only. It keeps its event id and its first arrival. */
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

/** One that may have been delivered needs a new event id, or subscribers would drop it as a repeat. */
export const newEventId = () => ({ [HEADER.eventId]: randomUUID() });

/** What replays a failed record. For an event of a chart, `store` is asked to send the resource's newest state. */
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

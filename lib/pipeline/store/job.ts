// Parses a record's bundle into a job: the parts, the identity and the times that the charts need.
import { hash } from 'node:crypto';
import type { Bundle, BundleEntry } from 'fhir/r4.d.ts';
import { type Parts, readParts } from '../../chart/parts.ts';
import type { Message } from '../../chart/statement.ts';
import { BUNDLE_FORMAT, BUNDLE_FORMAT_SYSTEM, ownExtension } from '../../convert/urls.ts';
import { withoutProfile } from '../../convert/us-core/entries.ts';
import { BUNDLE_LIMIT, bundleTooLarge, isTooHeavy, MAX_ENTRIES } from '../../convert/weight.ts';
import { PermanentError } from '../../core/errors.ts';
import { HEADER } from '../../core/headers.ts';
import { type Entry, eventTimeOf, readEntries } from '../../fhir/bundle.ts';
import { eventsOfJson } from '../../fhir/decode.ts';
import type { ResourceEvent } from '../../fhir/event.ts';
import { isObject, objectsIn, parseExactJson } from '../../fhir/json.ts';
import { formatReference } from '../../fhir/resource.ts';
import { arrivalTimeOf, originOf } from '../../runtime/kafka/event.ts';
import { formatPosition, parsePosition } from '../../runtime/kafka/span.ts';
import type { StageRecord } from '../../runtime/kafka/stage.ts';
import { type Attachments, MAX_INLINE_LENGTH, mayHoldPointer } from './attachments.ts';
import type { Cause } from './events.ts';

export interface Input {
  readonly json: Buffer | string;
  /** The record that the bundle came in, or was made from. */
  readonly record: StageRecord;
  /** The Kafka key for the events of any resource that this bundle creates. */
  readonly key: Buffer | string | undefined;
  readonly eventId: string | undefined;
  /** Other bundles may have the same event id, so the content must be part of the message's identity. */
  readonly mayShareId?: boolean;
  /** The record is no bundle, but a replayed notification that asks for its resource's newest state. */
  readonly asksForNewestState?: boolean;
  /** Publish no events for this bundle. */
  readonly isSilent?: boolean;
}

export interface Job extends Input, Parts {
  readonly message: Message;
  readonly cause: Cause;
  /** `quiet` or `tell` if `wardwire reprocess` sent the message, and otherwise undefined. */
  readonly reprocess: string | undefined;
  /**
   * The Kafka timestamp of the HL7 record that this bundle was converted from, or 0. A replay of the bundle keeps it,
   * which shows that the bundle is older than a reprocessing.
   */
  readonly converted: number;
  /** How release 0.1.0 named the record in what it wrote to a FHIR server. */
  readonly position: string;
}

const digest = (parts: readonly unknown[], length = 16): string =>
  hash('sha256', JSON.stringify(parts)).slice(0, length);

const SNAPSHOT = [{ url: ownExtension('snapshot'), valueBoolean: true }];

const toEntry = (event: ResourceEvent): BundleEntry => {
  const url = formatReference(event);
  if (event.operation === 'delete') return { request: { method: 'DELETE', url } };
  const resource = event.json && (parseExactJson(event.json) as BundleEntry['resource']);
  return { extension: SNAPSHOT, resource: resource || undefined, request: { method: 'PUT', url } };
};

/**
 * Input that is not a transaction or a batch, such as a single resource or a search result, is read as whole resources.
 */
const readBundle = (json: Buffer | string): Bundle => {
  const bundle = parseExactJson(json) as Bundle;
  if (isObject(bundle) && bundle.resourceType === 'Bundle' && /^(transaction|batch)$/.test(bundle.type)) return bundle;
  const events = eventsOfJson(json);
  return { resourceType: 'Bundle', type: 'transaction', timestamp: events[0]?.eventTime, entry: events.map(toEntry) };
};

const checkFormat = ({ meta }: Bundle): void => {
  if (objectsIn(meta?.tag).some(({ system, code }) => system === BUNDLE_FORMAT_SYSTEM && Number(code) > BUNDLE_FORMAT))
    throw new PermanentError('VERSION_UNKNOWN', 'A later release wrote this bundle. Upgrade, then replay it');
};

export const readJob = async (
  input: Input,
  attachments: Attachments,
  { hasServer, followsRelease }: { hasServer: boolean; followsRelease: boolean },
): Promise<Job> => {
  const { json, record, eventId, mayShareId } = input;
  const [origin, arrived] = [originOf(record), arrivalTimeOf(record)];
  // A topic that is created again reuses its offsets, so the arrival time is part of the name.
  const name = eventId && eventId !== origin ? eventId : `${origin}@${arrived}`;
  const id = digest(mayShareId ? [name, hash('sha256', json)] : [name]);
  if (isTooHeavy(json)) throw bundleTooLarge(BUNDLE_LIMIT);
  const bundle = readBundle(json);
  if (Array.isArray(bundle.entry) && bundle.entry.length > MAX_ENTRIES)
    throw bundleTooLarge(`${MAX_ENTRIES} resources`);
  checkFormat(bundle);
  if (Array.isArray(bundle.entry) && json.includes('/without-profile')) bundle.entry = withoutProfile(bundle.entry);
  if (json.length > MAX_INLINE_LENGTH || mayHoldPointer(json)) await attachments.offload(bundle);
  // A server would give each repeat of a plain POST a new id. An id derived from the message prevents such duplicates.
  const repeatable = (entry: Entry, index: number): Entry =>
    hasServer && entry.intent === 'create' ? { ...entry, id: digest([id, index], 32), condition: undefined } : entry;
  const parts = readParts(bundle, readEntries(bundle).map(repeatable), followsRelease && !hasServer);
  const { sender, trigger } = parts;
  const eventTime = eventTimeOf(bundle);
  const { partition, offset } = parsePosition(origin) ?? record;
  const time = eventTime === undefined ? undefined : Date.parse(eventTime);
  return {
    ...input,
    ...parts,
    message: { id, time, arrival: [arrived, partition, offset], sender, trigger },
    cause: { origin, arrived, eventTime, trigger },
    reprocess: record.headers[HEADER.reprocess]?.toString(),
    converted: Number(record.headers[HEADER.converted]?.toString()) || 0,
    position: `${formatPosition(record)}@${record.timestamp}`,
  };
};

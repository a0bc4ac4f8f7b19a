// The event for a change to a resource, in two forms: as the journal stores it, and as a record of the matching topic.
import type { Change } from '../../chart/render.ts';
import { type Held, isReceiptKey } from '../../chart/section.ts';
import { HEADER, HEADERS_VERSION } from '../../core/headers.ts';
import { encodeEvent, type Operation } from '../../fhir/event.ts';
import { isSameJson, type JsonObject } from '../../fhir/json.ts';
import { addressOf, type Resource } from '../../fhir/resource.ts';
import type { OutgoingRecord } from '../../runtime/kafka/record.ts';
import type { Attachments } from './attachments.ts';

/** What all the events of one message have in common. */
export interface Cause {
  readonly origin: string;
  readonly arrived: number;
  readonly eventTime?: string | undefined;
  readonly trigger?: string | undefined;
  readonly subscriptionId?: string | undefined;
}

/** A version of a resource that has been written. */
export interface Written extends Pick<Change, 'section' | 'held' | 'before' | 'isMention'> {
  readonly operation: Operation;
  /** The resource with its version. For a deletion it is the last state, or undefined if that is not known. */
  readonly resource: Resource | undefined;
}

export interface ChartEvent {
  readonly cause: Cause;
  readonly operation: Operation;
  readonly resourceType: string;
  readonly id: string;
  readonly version: string;
  readonly resource: Resource | undefined;
  /** The Kafka key, in base64. */
  readonly key: string;
  readonly chart: string | undefined;
  readonly previous?: JsonObject | undefined;
}

export const withVersion = ({ resource, version: versionId, lastUpdated }: Held): Resource => {
  const { resourceType, id, meta, ...content } = resource;
  return { resourceType, id, meta: { ...meta, versionId, lastUpdated }, ...content };
};

/** Lambda's event spends up to five bytes on each byte of a header, so only short previous values are included. */
const MAX_PREVIOUS_LENGTH = 600;

/** The elements that changed, each with its value before: `null` where there was none, and `{}` where it is long. */
const previousOf = (before: Resource, after: Resource): JsonObject => {
  const changed = Object.keys({ ...before, ...after }).filter((name) => !isSameJson(before[name], after[name]));
  const shortened = (value: unknown) => (JSON.stringify(value).length > MAX_PREVIOUS_LENGTH ? {} : value);
  return Object.fromEntries(changed.map((name) => [name, shortened(before[name] ?? null)]));
};

/** `locate` gives the address of a section in the chart table. */
export const toEvent = (written: Written, cause: Cause, locate: (section: string) => string): ChartEvent => {
  const { section, held, before, operation, resource } = written;
  const { resourceType, id } = held.resource;
  return {
    cause,
    operation,
    resourceType,
    id,
    // If the table is lost, version numbers start again at 1. The time keeps the new events' ids apart from the old.
    version: `${held.version}/${held.lastUpdated}`,
    resource,
    key: held.key as string,
    chart: isReceiptKey(section) ? undefined : locate(section),
    previous: before && operation === 'update' ? previousOf(before, held.resource) : undefined,
  };
};

export const toRecord = async (event: ChartEvent, topic: string, attachments: Attachments): Promise<OutgoingRecord> => {
  const { cause, operation, resourceType, id, resource, chart, previous } = event;
  const { value, headers } = encodeEvent({
    resourceType,
    id,
    versionId: resource && operation !== 'delete' ? addressOf(resource).versionId : undefined,
    operation,
    chart,
    eventTime: cause.eventTime,
    subscriptionId: cause.subscriptionId,
    json: resource && (await attachments.toJson(resource)),
  });
  return {
    topic,
    key: Buffer.from(event.key, 'base64'),
    value,
    headers: {
      ...headers,
      [HEADER.version]: HEADERS_VERSION,
      [HEADER.eventId]: `${resourceType}/${id}/${event.version}`,
      [HEADER.origin]: cause.origin,
      [HEADER.arrived]: `${cause.arrived}`,
      [HEADER.trigger]: cause.trigger,
      [HEADER.previous]: previous && JSON.stringify(previous),
    },
  };
};

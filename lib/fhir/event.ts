import { PermanentError } from '../core/errors.ts';
import { HEADER } from '../core/headers.ts';
import { parseJson } from './json.ts';
import { addressOf, asResource, formatAddress, parseAddress, type Resource, type ResourceAddress } from './resource.ts';

const OPERATIONS = ['create', 'update', 'delete'] as const;
export type Operation = (typeof OPERATIONS)[number];

/** Something that happened to one resource. */
export interface ResourceEvent extends ResourceAddress {
  readonly operation: Operation;
  /** When it happened at the source, as a FHIR instant. */
  readonly eventTime?: string | undefined;
  /** The resource, to be passed on as it is; for a deletion, its last state. Unset where it must be read from the server. */
  readonly json?: Buffer | string | undefined;
  /** `json`, where decoding had to parse it anyway. Read it through `resourceOf`. */
  readonly parsed?: Resource | undefined;
  /** The only subscription that the event is meant for. */
  readonly subscriptionId?: string | undefined;
  /** Where the resource is in the charts, so that a replay can send its newest state. */
  readonly chart?: string | undefined;
}

export interface EventRecord {
  readonly value: Buffer | string;
  readonly headers: Readonly<Record<string, Buffer | string | undefined>>;
}

/** The event's resource, for reading. To pass it on use `json`, which keeps decimals' digits. */
export const resourceOf = ({ parsed, json }: ResourceEvent): Resource | undefined =>
  parsed ?? (json === undefined ? undefined : asResource(parseJson(json)));

/** The event of a resource that comes with no word of what happened to it. */
export const eventOfResource = (parsed: Resource, json: Buffer | string): ResourceEvent => {
  const address = addressOf(parsed);
  return { ...address, operation: address.versionId === '1' ? 'create' : 'update', json, parsed };
};

export const encodeEvent = (event: ResourceEvent): EventRecord => ({
  value: event.json ?? '',
  headers: {
    [HEADER.resource]: formatAddress(event),
    [HEADER.operation]: event.operation,
    [HEADER.eventTime]: event.eventTime,
    [HEADER.subscription]: event.subscriptionId,
    [HEADER.chart]: event.chart,
  },
});

export const isEncodedEvent = ({ headers }: Pick<EventRecord, 'headers'>): boolean =>
  headers[HEADER.resource] !== undefined;

/** Whether the event's resource is in a chart, which knows its newest state. */
export const isChartEvent = (record: Pick<EventRecord, 'headers'>): boolean =>
  isEncodedEvent(record) && record.headers[HEADER.chart] !== undefined;

/** Undoes `encodeEvent`, without parsing the resource. */
export const decodeEvent = ({ value, headers }: EventRecord): ResourceEvent => {
  const address = parseAddress(headers[HEADER.resource]?.toString());
  const named = headers[HEADER.operation]?.toString();
  const operation = OPERATIONS.find((each) => each === named);
  if (!address || !operation)
    throw new PermanentError('EVENT_INVALID', `The headers ${HEADER.resource} and ${HEADER.operation} name no event`);
  return {
    resourceType: address.resourceType,
    id: address.id,
    versionId: address.versionId,
    operation,
    eventTime: headers[HEADER.eventTime]?.toString(),
    json: value.length ? value : undefined,
    subscriptionId: headers[HEADER.subscription]?.toString(),
    chart: headers[HEADER.chart]?.toString(),
  };
};

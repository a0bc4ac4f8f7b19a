// Smile CDR's and HAPI's ResourceModifiedJsonMessage: `{headers, payload}`, with the resource as a string inside.
import { PermanentError } from '../core/errors.ts';
import type { Operation, ResourceEvent } from './event.ts';
import { isObject, type JsonObject, parseJson } from './json.ts';
import { addressOf, asResource, formatReference, isId, parseAddress } from './resource.ts';

const OPERATIONS = new Map<unknown, Operation>([
  ['CREATE', 'create'],
  ['UPDATE', 'update'],
  ['DELETE', 'delete'],
  ['MANUALLY_TRIGGERED', 'update'],
]);

const refuse = (field: string, fault: string): never => {
  const position = `payload.${field}`;
  throw new PermanentError('MESSAGE_INVALID', `${position} of the resource message ${fault}`, { position });
};

export const isModifiedMessage = (value: unknown): value is { payload: JsonObject } =>
  isObject(value) && value.resourceType === undefined && isObject(value.payload);

/** Gives nothing for a TRANSACTION, whose resources each have a message of their own. */
export const decodeModifiedMessage = ({ payload: message }: { payload: JsonObject }): ResourceEvent | undefined => {
  const { operationType, payload, payloadId, payloadVersion, subscriptionId } = message;
  if (operationType === 'TRANSACTION') return undefined;
  const operation =
    OPERATIONS.get(operationType) ?? refuse('operationType', `is none of ${[...OPERATIONS.keys()].join(', ')}`);
  if (payload && typeof payload !== 'string') refuse('payload', 'must be the resource as a string');
  if (subscriptionId && typeof subscriptionId !== 'string') refuse('subscriptionId', 'must be a string');

  const json = (payload || undefined) as string | undefined;
  const parsed = json === undefined ? undefined : asResource(parseJson(json), 'payload.payload');
  const named = parseAddress(payloadId);
  const own = parsed?.id === undefined ? undefined : addressOf(parsed);
  const address = own ?? named ?? refuse('payloadId', 'must be Type/id');
  if (named && parsed && (named.resourceType !== parsed.resourceType || named.id !== address.id))
    refuse('payloadId', 'names another resource than the payload');
  const versionId = payloadVersion ? String(payloadVersion) : (named?.versionId ?? own?.versionId);
  if (versionId && !isId(versionId)) refuse('payloadVersion', 'is not a version id');
  return {
    ...address,
    versionId,
    operation,
    json,
    parsed,
    subscriptionId: (subscriptionId as string | undefined)?.replace(/^Subscription\//, '') || undefined,
  };
};

export const encodeModifiedMessage = (event: ResourceEvent, messageKey?: string): string =>
  JSON.stringify({
    headers: { retryCount: 0, customHeaders: {} },
    payload: {
      operationType: event.operation.toUpperCase(),
      payloadId: formatReference(event),
      payloadVersion: event.versionId,
      payload: event.json?.toString(),
      mediaType: 'application/fhir+json',
      partitionId: { allPartitions: true },
      messageKey,
    },
  });

import { OutageError, type PermanentError } from '../core/errors.ts';
import { type FhirClient, FhirServerFault } from './client.ts';
import type { ResourceEvent } from './event.ts';
import { parseExactJson, parseJson } from './json.ts';
import { addressOf, formatAddress, isResource, type Resource, type ResourceAddress } from './resource.ts';

const NOT_FOUND = 404;
const GONE = 410;

/** An answer that is no such resource is the server's fault or its URL's, and never a record's. */
export const parseAnswer = (text: string, resourceType: string, parse = parseExactJson): Resource => {
  try {
    const answer = parse(text);
    if (isResource(answer) && answer.resourceType === resourceType) return answer;
  } catch (error) {
    // This one resource is at fault. All else is reported below.
    if ((error as PermanentError).code === 'JSON_TOO_DEEP') throw error;
  }
  throw new OutageError('FHIR_ANSWER_INVALID', `The FHIR server did not answer with a ${resourceType}: check its URL`);
};

const read = async (client: FhirClient, address: ResourceAddress, signal?: AbortSignal) => {
  const { status, text } = await client.send(formatAddress(address), { expect: [NOT_FOUND, GONE], signal });
  if (status === NOT_FOUND || status === GONE) return { status };
  const parsed = parseAnswer(text, address.resourceType, parseJson);
  return { status, found: { json: text, parsed, versionId: addressOf(parsed).versionId } };
};

/** Where versions are numbered, the one before a deletion holds the last state. */
const withLastState = async (client: FhirClient, event: ResourceEvent, signal?: AbortSignal) => {
  const version = Number(event.versionId);
  if (!Number.isSafeInteger(version) || version < 1) return event;
  // Some senders name the deletion's own version, and others the one that it removed.
  for (const each of [version, version - 1].filter(Boolean)) {
    const { found } = await read(client, { ...event, versionId: String(each) }, signal);
    if (found) return { ...event, ...found, versionId: event.versionId };
  }
  return event;
};

/** Reads the resource of an event that came without it. A failed read throws, so the event is never dropped. */
export const withResource = async (
  client: FhirClient,
  event: ResourceEvent,
  signal?: AbortSignal,
): Promise<ResourceEvent> => {
  if (event.json !== undefined) return event;
  if (event.operation === 'delete') return withLastState(client, event, signal);
  const { status, found } = await read(client, event, signal);
  if (!found) throw new FhirServerFault('FHIR_RESOURCE_MISSING', status);
  return { ...event, ...found };
};

/** The event with its resource's newest version; as it was, if the resource has since been deleted. */
export const withLatestVersion = async (
  client: FhirClient,
  event: ResourceEvent,
  signal?: AbortSignal,
): Promise<ResourceEvent> => {
  if (event.operation === 'delete') return event;
  const { found } = await read(client, { resourceType: event.resourceType, id: event.id }, signal);
  return found ? { ...event, ...found } : withResource(client, event, signal);
};

import { hash } from 'node:crypto';
import type { Bundle, BundleEntry, Identifier } from 'fhir/r4.d.ts';
import { PermanentError } from '../core/errors.ts';
import type { ResourceEvent } from './event.ts';
import { isObject, visitObjects } from './json.ts';
import { asResource, formatReference, identifiersOf, isId, parseAddress, type Resource } from './resource.ts';

/** What an entry asks for. A mention only makes sure that its resource exists. */
type Intent = 'create' | 'update' | 'delete' | 'mention';

export interface Entry {
  readonly intent: Intent;
  readonly resourceType: string;
  /** The same whenever the same entry comes. A server may already know the resource under another. */
  readonly id: string;
  /** The search, without its `?`, by which a conditional request finds the resource. */
  readonly condition: string | undefined;
  /** Unset for a deletion. */
  readonly resource: Resource | undefined;
  readonly source: BundleEntry;
  readonly position: string;
}

const refuse = (position: string, fault: string): never => {
  throw new PermanentError('BUNDLE_INVALID', `${position} ${fault}`, { position });
};

const intentOf = ({ request, resource }: BundleEntry, position: string): Intent | undefined => {
  if (!request) return resource && 'update';
  if (request.method === 'PUT') return 'update';
  if (request.method === 'DELETE') return 'delete';
  if (request.method === 'POST') return request.ifNoneExist ? 'mention' : 'create';
  if (request.method === 'GET' || request.method === 'HEAD') return undefined;
  return refuse(`${position}.request.method`, 'must be PUT, POST or DELETE');
};

const readEntry = (source: BundleEntry, index: number, bundle: Bundle): Entry | undefined => {
  const position = `Bundle.entry[${index}]`;
  if (!isObject(source as unknown)) refuse(position, 'is not an object');
  const { fullUrl = '', request, search } = source;
  const intent = intentOf(source, position);
  if (!intent || search?.mode === 'outcome') return undefined;
  const { url = '', ifNoneExist = '' } = request ?? {};
  if (typeof fullUrl !== 'string' || typeof url !== 'string' || typeof ifNoneExist !== 'string')
    refuse(position, 'has a URL that is not a string');

  const resource = intent === 'delete' ? undefined : asResource(source.resource, `${position}.resource`);
  const query = url.indexOf('?');
  const target = query < 0 ? parseAddress(url) : undefined;
  const { resourceType } =
    resource ?? target ?? asResource({ resourceType: url.slice(0, Math.max(query, 0)) }, `${position}.request.url`);
  if (target && (target.resourceType !== resourceType || (resource?.id ?? target.id) !== target.id))
    refuse(`${position}.request.url`, 'names another resource than the entry holds');
  const condition = (query < 0 ? ifNoneExist.replace(/^[^=]*\?/, '') : url.slice(query + 1)) || undefined;
  if (query >= 0 && !condition) refuse(`${position}.request.url`, 'has an empty condition');
  const id =
    resource?.id ??
    target?.id ??
    (fullUrl.startsWith('urn:uuid:') ? fullUrl.slice('urn:uuid:'.length) : parseAddress(fullUrl)?.id) ??
    hash('sha256', JSON.stringify([resourceType, condition ?? [bundle.identifier, index, resource]])).slice(0, 32);
  if (!isId(id)) refuse(position, 'needs an id of letters, digits, "-" and "."');
  return { intent, resourceType, id, condition, resource, source, position };
};

/** The entries of a bundle of any type that say something about a resource. */
export const readEntries = (bundle: Bundle): Entry[] => {
  const { entry = [] } = bundle;
  if (!Array.isArray(entry)) refuse('Bundle.entry', 'is not a list');
  return entry.map((source, index) => readEntry(source, index, bundle)).filter((each) => each !== undefined);
};

export const eventTimeOf = ({ timestamp }: Bundle): string | undefined => {
  if (timestamp === undefined || (typeof timestamp === 'string' && Date.parse(timestamp))) return timestamp;
  return refuse('Bundle.timestamp', 'is not an instant');
};

/** What references to an entry are to say. */
export interface Target {
  readonly reference: string;
  /** The business identifier, for references that have none. */
  readonly identifier: Identifier | undefined;
  /** The references' own identifier is wrong, as after a merge. */
  readonly overrides?: boolean;
}

/** Rewrites, in place, each reference to one of the `targets`, which are keyed by `fullUrl`. */
const resolveReferences = (resource: Resource, targets: ReadonlyMap<unknown, Target>): void =>
  visitObjects(resource, (object) => {
    const target = typeof object.reference === 'string' && targets.get(object.reference);
    if (!target) return;
    object.reference = target.reference;
    if (target.overrides || (target.identifier && !object.identifier)) object.identifier = target.identifier;
  });

/** The identifier by which the entry's condition finds it, else its first. */
export const businessIdentifierOf = ({ resource, condition }: Entry): Identifier | undefined => {
  const identifiers = identifiersOf(resource);
  const chosen =
    (condition && identifiers.length > 1 && identifiers.find((each) => isAskedFor(each, condition))) || identifiers[0];
  return chosen?.value ? { system: chosen.system, value: chosen.value } : undefined;
};

const escapeToken = (text: string): string => String(text).replace(/[\\|,$]/g, '\\$&');

/** An identifier as the value of a search parameter, before URL encoding. */
export const tokenOf = ({ system = '', value = '' }: Identifier): string =>
  `${escapeToken(system)}|${escapeToken(value)}`;

const ONE_TOKEN = /^((?:[^\\|,]|\\.)*)\|((?:[^\\|,]|\\.)+)$/;
const unescapeToken = (text: string): string => text.replace(/\\(.)/g, '$1');

/** The identifier of a condition that asks for exactly one. */
export const identifierAskedFor = (condition: string | undefined): Identifier | undefined => {
  if (!condition) return undefined;
  const parameters = new URLSearchParams(condition);
  const [, system, value] = (parameters.size === 1 && ONE_TOKEN.exec(parameters.get('identifier') ?? '')) || [];
  return value ? { system: unescapeToken(system ?? '') || undefined, value: unescapeToken(value) } : undefined;
};

const isAskedFor = (identifier: Identifier, condition: string): boolean =>
  new URLSearchParams(condition).get('identifier') === tokenOf(identifier);

/** The events of a bundle where no server has a say. Mentions are no events. It alters the bundle's references. */
export const bundleToEvents = (bundle: Bundle): ResourceEvent[] => {
  const eventTime = eventTimeOf(bundle);
  const entries = readEntries(bundle);
  const targets = new Map<unknown, Target>();
  for (const entry of entries)
    targets.set(entry.source.fullUrl, { reference: formatReference(entry), identifier: businessIdentifierOf(entry) });

  const events: ResourceEvent[] = [];
  for (const { intent, resourceType, id, resource } of entries) {
    if (intent === 'mention') continue;
    if (resource) resolveReferences(resource, targets);
    const json = resource && JSON.stringify(resource.id ? resource : Object.assign({ resourceType, id }, resource));
    const versionId = isId(resource?.meta?.versionId) ? resource.meta.versionId : undefined;
    events.push({ operation: intent, resourceType, id, versionId, eventTime, json });
  }
  // A history lists the newest first.
  return bundle.type === 'history' ? events.reverse() : events;
};

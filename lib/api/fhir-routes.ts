import { randomUUID } from 'node:crypto';
import type { Bundle, CapabilityStatement, Subscription } from 'fhir/r4.d.ts';
import { PermanentError } from '../core/errors.ts';
import { parseJson } from '../fhir/json.ts';
import { asResource, type Resource } from '../fhir/resource.ts';
import { matches, parseCriteria } from '../search/index.ts';
import { bodyOf, fhirAnswer, type HttpAnswer, HttpError, type HttpEvent } from './http.ts';
import type { HttpRoute } from './operation.ts';
import { firstThatFit, orNotFound } from './operations/subscriptions.ts';

const DEFAULT_COUNT = 100;
/**
 * Search parameters that are ignored. FHIR allows that if the `self` link leaves them out:
 * https://hl7.org/fhir/R4/search.html#errors
 */
const IGNORED_PARAMETERS = ['_format', '_pretty', '_sort', '_summary', '_elements', '_total'];

const baseOf = ({ requestContext: { domainName }, headers = {} }: HttpEvent): string =>
  `${domainName ? `https://${domainName}` : `http://${headers.host}`}/fhir`;

const subscriptionIn = (event: HttpEvent): Resource => {
  const resource = asResource(parseJson(bodyOf(event)));
  if (resource.resourceType !== 'Subscription') throw new HttpError(400, 'The body must be a Subscription');
  return resource;
};

const versionHeaders = ({ meta }: Subscription) => ({
  etag: `W/"${meta?.versionId}"`,
  'last-modified': new Date(`${meta?.lastUpdated}`).toUTCString(),
});

const written = (event: HttpEvent, resource: Subscription): HttpAnswer => {
  const version = resource.meta?.versionId;
  const location = `${baseOf(event)}/Subscription/${resource.id}/_history/${version}`;
  const body = event.headers?.prefer?.includes('return=minimal') ? undefined : resource;
  return fhirAnswer(version === '1' ? 201 : 200, body, { ...versionHeaders(resource), location });
};

const takeCount = (query: URLSearchParams, name: string, otherwise: number): number => {
  const text = query.get(name) ?? `${otherwise}`;
  query.delete(name);
  if (!/^\d{1,9}$/.test(text)) throw new HttpError(400, `${name} must be a whole number`);
  return Number(text);
};

const criteriaOf = (query: URLSearchParams) => {
  try {
    return parseCriteria(`Subscription?${query.toString().replaceAll('+', '%20')}`);
  } catch (error) {
    throw error instanceof PermanentError ? new HttpError(400, error.message) : error;
  }
};

const search: HttpRoute = async (event, { registry }, _, access) => {
  const query = new URLSearchParams(event.rawQueryString);
  if (query.get('_summary') === 'count') query.set('_count', '0');
  const count = takeCount(query, '_count', DEFAULT_COUNT);
  const offset = takeCount(query, '_offset', 0);
  for (const name of IGNORED_PARAMETERS) query.delete(name);
  const criteria = criteriaOf(query);
  const found = (await registry.list())
    .map(({ resource }) => resource)
    .filter((each) => matches(criteria, { ...each }));
  const page = firstThatFit(found.slice(offset, offset + count));
  access.subject = page.map(({ id }) => id);
  const type = `${baseOf(event)}/Subscription`;
  const linkTo = (relation: string, from: number) => ({
    relation,
    url: `${type}?${new URLSearchParams([...query, ['_count', `${count}`], ['_offset', `${from}`]])}`,
  });
  const next = offset + page.length;
  const entry = page.map((resource) => ({
    fullUrl: `${type}/${resource.id}`,
    resource,
    search: { mode: 'match' as const },
  }));
  const bundle: Bundle = {
    resourceType: 'Bundle',
    type: 'searchset',
    total: found.length,
    link: [linkTo('self', offset), ...(page.length && next < found.length ? [linkTo('next', next)] : [])],
    entry: entry.length ? entry : undefined,
  };
  return fhirAnswer(200, bundle);
};

const create: HttpRoute = async (event, { registry }, _, access) => {
  // Ignoring this header would create a second subscription, and every notification would arrive twice.
  if (event.headers?.['if-none-exist'] !== undefined)
    throw new HttpError(412, 'If-None-Exist is not supported. PUT the Subscription under an id of your own');
  const { resource } = await registry.put({ ...subscriptionIn(event), id: randomUUID() });
  access.subject = resource.id;
  return written(event, resource);
};

/** Also serves a versioned read of the current version, which a write's `Location` names. Older ones are not kept. */
const read: HttpRoute = async (event, { registry }, id) => {
  const { resource } = orNotFound(await registry.get(id), id);
  const [, version] = event.rawPath.split('/_history/');
  if (version && version !== resource.meta?.versionId) throw new HttpError(404, 'Only the current version is kept');
  return fhirAnswer(200, resource, versionHeaders(resource));
};

const update: HttpRoute = async (event, { registry }, id) => {
  const resource = subscriptionIn(event);
  if (resource.id !== id) throw new HttpError(400, "The body's id must be the one in the URL");
  const ifVersion = event.headers?.['if-match']?.replace(/^W\/|"/g, '');
  const view = await registry.put(resource, ifVersion).catch((error) => {
    throw error.code === 'SUBSCRIPTION_CONFLICT' ? new HttpError(ifVersion ? 412 : 409, error.message) : error;
  });
  return written(event, view.resource);
};

const capabilities: CapabilityStatement = {
  resourceType: 'CapabilityStatement',
  status: 'active',
  date: '2027-01',
  kind: 'instance',
  implementation: { description: 'Wardwire' },
  fhirVersion: '4.0.1',
  format: ['json'],
  rest: [
    {
      mode: 'server',
      resource: [
        {
          type: 'Subscription',
          versioning: 'versioned-update',
          updateCreate: true,
          interaction: (['create', 'read', 'vread', 'update', 'delete', 'search-type'] as const).map((code) => ({
            code,
          })),
        },
      ],
    },
  ],
};

export const FHIR_ROUTES: Readonly<Record<string, HttpRoute>> = {
  'GET /fhir/metadata': async () => fhirAnswer(200, capabilities),
  'GET /fhir/Subscription': search,
  'POST /fhir/Subscription': create,
  'GET /fhir/Subscription/{id}': read,
  'GET /fhir/Subscription/{id}/_history/{version}': read,
  'PUT /fhir/Subscription/{id}': update,
  async 'DELETE /fhir/Subscription/{id}'(_, { registry }, id) {
    await registry.remove(id);
    return fhirAnswer(204, undefined);
  },
};

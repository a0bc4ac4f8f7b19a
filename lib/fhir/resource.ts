import type { Resource as BaseResource, Identifier } from 'fhir/r4.d.ts';
import { PermanentError } from '../core/errors.ts';
import { isObject, type JsonObject } from './json.ts';

/** A resource of any type. Only `resourceType` has been checked. */
export type Resource = BaseResource & JsonObject & { identifier?: Identifier[] | Identifier };

export interface ResourceAddress {
  readonly resourceType: string;
  readonly id: string;
  readonly versionId?: string | undefined;
}

const TYPE = /^[A-Z][A-Za-z]{1,63}$/;
/** Wider than FHIR's rule, as some servers are, but always safe as one segment of a URL's path. */
const ID = /^(?!\.+$)[\w.-]{1,255}$/;
const ADDRESS = /(?:^|\/)([A-Z][A-Za-z]{1,63})\/([^/?]+)(?:\/_history\/([^/?]+))?$/;

export const isId = (value: unknown): value is string => typeof value === 'string' && ID.test(value);

export const isResource = (value: unknown): value is Resource =>
  isObject(value) && typeof value.resourceType === 'string' && TYPE.test(value.resourceType);

export const asResource = (value: unknown, position?: string): Resource => {
  if (isResource(value)) return value;
  const message = `${position ?? 'The JSON'} is not a FHIR resource: it needs a resourceType`;
  throw new PermanentError('FHIR_NOT_A_RESOURCE', message, { position });
};

/** Reads `Type/id`, with or without a base URL before it and `/_history/version` after it. */
export const parseAddress = (text: unknown): ResourceAddress | undefined => {
  const [, resourceType, id, versionId] = (typeof text === 'string' && ADDRESS.exec(text)) || [];
  return resourceType && isId(id) && (!versionId || isId(versionId)) ? { resourceType, id, versionId } : undefined;
};

export const formatReference = ({ resourceType, id }: ResourceAddress): string => `${resourceType}/${id}`;

export const formatAddress = (address: ResourceAddress): string =>
  address.versionId ? `${formatReference(address)}/_history/${address.versionId}` : formatReference(address);

export const addressOf = ({ resourceType, id, meta }: Resource): ResourceAddress => {
  if (!isId(id))
    throw new PermanentError('FHIR_NO_ID', `The ${resourceType} needs an id of letters, digits, "-" and "."`);
  return { resourceType, id, versionId: isId(meta?.versionId) ? meta.versionId : undefined };
};

export const identifiersOf = (resource: Resource | undefined): Identifier[] =>
  [resource?.identifier].flat().filter(isObject);

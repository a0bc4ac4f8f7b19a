import type { Field } from '../../hl7v2/field.ts';
import type { Context } from '../context.ts';
import { table } from '../lists.ts';
import { BASE, pathStep } from '../urls.ts';
import { isOid, isUri } from './code-systems.ts';

export const LOCAL_SYSTEMS = `${BASE}sid/`;
export const SSN = 'http://hl7.org/fhir/sid/us-ssn';
export const NPI = 'http://hl7.org/fhir/sid/us-npi';
export const CLIA = 'urn:oid:2.16.840.1.113883.4.7';

const NATIONAL = table({
  '2.16.840.1.113883.4.1': SSN,
  '2.16.840.1.113883.4.6': NPI,
  '2.16.840.1.113883.2.1.4.1': 'https://fhir.nhs.uk/Id/nhs-number',
  SSA: SSN,
  USSSA: SSN,
  NPI,
  CLIA,
});

/** Names that many sites give their own numbering, and which therefore say nothing of whose it is. */
const GENERIC =
  /^(\d{1,3}|L|LOCAL|MRN?|PI|PID|ID|VN|AN|HOSP|HOSPITAL|HIS|EMR|EHR|LIS|RIS|ADT|EPI|EPIC|CERNER|MEDITECH)$/i;
const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

/** The system of numbers that name no assigning authority. */
export const senderSystem = (context: Context): string => `${LOCAL_SYSTEMS}sender/${context.sender}`;

/** The identifier system of an assigning authority, given as HD's namespace and universal id. */
export const systemOf = (namespace: string | undefined, universalId: string | undefined, context: Context) => {
  const { authorities } = context.feed;
  const configured = authorities.size
    ? (authorities.get(universalId ?? '') ?? authorities.get(namespace ?? ''))
    : undefined;
  if (configured) return configured;
  if (universalId) {
    if (isOid(universalId)) return NATIONAL.get(universalId) ?? `urn:oid:${universalId}`;
    if (UUID.test(universalId)) return `urn:uuid:${universalId.toLowerCase()}`;
    if (isUri(universalId)) return universalId;
    return `${LOCAL_SYSTEMS}id/${pathStep(namespace ?? '-')}/${pathStep(universalId)}`;
  }
  if (!namespace) return undefined;
  if (GENERIC.test(namespace)) return `${senderSystem(context)}/${namespace}`;
  if (isOid(namespace)) return NATIONAL.get(namespace) ?? `urn:oid:${namespace}`;
  return isUri(namespace) ? namespace : (NATIONAL.get(namespace) ?? LOCAL_SYSTEMS + pathStep(namespace));
};

export const toSystem = (hd: Field | undefined, context: Context): string | undefined => {
  // The universal id shows its own type.
  hd?.skip(3);
  return hd && systemOf(hd.get(1), hd.get(2), context);
};

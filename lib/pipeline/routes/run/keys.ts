import type { Bundle } from 'fhir/r4.d.ts';
import type { Converter } from '../../../convert/converter.ts';
import { isObject, objectsIn } from '../../../fhir/json.ts';
import { patientKeyOf } from '../../../fhir/patient-key.ts';
import { isResource, type Resource } from '../../../fhir/resource.ts';
import { Message } from '../../../hl7v2/message.ts';
import { identifyMessage } from '../../ingest/ingest.ts';
import { asBuffer, currentTextOf } from '../codecs/codec.ts';
import type { Item } from './route-run.ts';

const OPENS_AS_HL7 = /^(\uFEFF|\xEF\xBB\xBF)?\s*(MSH|[FB]HS)[^\w\s]/;
const OPENING_LENGTH = 32;

/** The patient key of an HL7 v2 message, the same that the listener and `send` give it. Undefined for other values. */
const patientKeyOfHl7 = (value: unknown, converter: () => Converter): string | undefined => {
  const message = value instanceof Message ? currentTextOf(value) : value;
  if (typeof message === 'string')
    return OPENS_AS_HL7.test(message) ? identifyMessage(converter(), message).key : undefined;
  if (!(message instanceof Uint8Array)) return undefined;
  const bytes = asBuffer(message);
  return OPENS_AS_HL7.test(bytes.toString('latin1', 0, OPENING_LENGTH))
    ? identifyMessage(converter(), bytes).key
    : undefined;
};

const patientKeyOfResource = (resource: Resource): string | undefined => {
  const { resourceType, id } = resource;
  if (resourceType === 'Bundle') {
    const resources = objectsIn((resource as unknown as Bundle).entry).map((entry) => entry.resource as unknown);
    return resources
      .filter(isResource)
      .filter((each) => each.resourceType !== 'Bundle')
      .map(patientKeyOfResource)
      .find(Boolean);
  }
  if (resourceType === 'Patient' && !id) {
    const identifier = objectsIn(resource.identifier as { system?: string; value?: string }[]).find(
      ({ value }) => value,
    );
    return identifier && `${identifier.system ?? ''}|${identifier.value}`;
  }
  const key = patientKeyOf({ resourceType, id: id ?? '' }, resource);
  return resourceType === 'Patient' || !key.startsWith(`${resourceType}/`) ? key : undefined;
};

/** The patient key of a FHIR resource, or of a message that holds one. A bundle gives its first patient's. */
export const patientKeyOfFhir = (value: unknown): string | undefined => {
  const resource = isObject(value) && isResource(value.resource) ? value.resource : value;
  return isResource(resource) ? patientKeyOfResource(resource) : undefined;
};

/**
 * The patient key that comes from HL7 v2. It is preferred to a key made from FHIR, which would put the same patient on
 * another partition.
 */
export const pipelineKeyOf = (item: Item, converter: () => Converter): string | undefined =>
  item.converted?.key ?? patientKeyOfHl7(item.value(), converter) ?? item.inheritedKey;

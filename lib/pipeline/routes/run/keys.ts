import type { Bundle } from 'fhir/r4.d.ts';
import type { Converter } from '../../../convert/converter.ts';
import { isObject, objectsIn } from '../../../fhir/json.ts';
import { patientKeyOf } from '../../../fhir/patient-key.ts';
import { isResource, type Resource } from '../../../fhir/resource.ts';
import { Message } from '../../../hl7v2/message.ts';
import { identifyMessage } from '../../ingest/ingest.ts';
import { asBuffer } from '../codecs/codec.ts';
import { presentTextOf } from '../codecs/message-text.ts';
import type { Item } from './item.ts';

const OPENS_AS_HL7 = /^(\uFEFF|\xEF\xBB\xBF)?\s*(MSH|[FB]HS)[^\w\s]/;
const OPENING_LENGTH = 32;

/** The patient of a value that is an HL7 v2 message, as our own senders name it. */
const keyOfHl7 = (value: unknown, converter: () => Converter): string | undefined => {
  const message = value instanceof Message ? presentTextOf(value) : value;
  if (typeof message === 'string')
    return OPENS_AS_HL7.test(message) ? identifyMessage(converter(), message).key : undefined;
  if (!(message instanceof Uint8Array)) return undefined;
  const bytes = asBuffer(message);
  return OPENS_AS_HL7.test(bytes.toString('latin1', 0, OPENING_LENGTH))
    ? identifyMessage(converter(), bytes).key
    : undefined;
};

const keyOfResource = (resource: Resource): string | undefined => {
  const { resourceType, id } = resource;
  if (resourceType === 'Bundle') {
    const resources = objectsIn((resource as unknown as Bundle).entry).map((entry) => entry.resource as unknown);
    return resources
      .filter(isResource)
      .filter((each) => each.resourceType !== 'Bundle')
      .map(keyOfResource)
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

/** The patient of a value that is a FHIR resource or a message about one. Of a bundle, the first that it names. */
export const keyOfFhir = (value: unknown): string | undefined => {
  const resource = isObject(value) && isResource(value.resource) ? value.resource : value;
  return isResource(resource) ? keyOfResource(resource) : undefined;
};

/** The key that the pipeline gives an item's patient. FHIR's own would put that patient on another partition. */
export const pipelineKeyOf = (item: Item, converter: () => Converter): string | undefined =>
  item.converted?.key ?? keyOfHl7(item.value(), converter) ?? item.inheritedKey;

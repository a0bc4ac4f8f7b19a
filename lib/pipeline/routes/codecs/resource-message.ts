import { isDeepStrictEqual } from 'node:util';
import type { FhirResource } from 'fhir/r4.d.ts';
import { eventsOfRecord } from '../../../fhir/decode.ts';
import { encodeEvent, isEncodedEvent, type ResourceEvent } from '../../../fhir/event.ts';
import { encodeModifiedMessage } from '../../../fhir/modified-message.ts';
import { withResource } from '../../../fhir/read.ts';
import { connectFhirServer } from '../../../runtime/fhir-server.ts';
import type { ResourceMessage } from '../formats.ts';
import type { Codec, CodecServices, Target } from './codec.ts';
import { readJson, writeJson } from './digits.ts';

const toMessage = ({ operation, resourceType, id, versionId, json }: ResourceEvent): ResourceMessage => ({
  operation,
  resourceType,
  id,
  versionId,
  resource: json === undefined ? undefined : (readJson(json) as FhirResource),
});

const encode = (value: unknown, { key }: Target) => {
  const { resource, ...event } = value as ResourceMessage;
  return encodeModifiedMessage({ ...event, json: resource && writeJson(resource) }, key?.toString());
};

export const resourceMessageCodec = (services: CodecServices): Codec => {
  const server = connectFhirServer(services);
  const sources = new WeakMap<object, { event: ResourceEvent; isBare: boolean }>();
  return {
    async decode(record, signal) {
      const messages = [];
      for (const given of eventsOfRecord(record)) {
        const event = server ? await withResource(server, given, signal) : given;
        const message = toMessage(event);
        sources.set(message, { event, isBare: isEncodedEvent(record) });
        messages.push(message);
      }
      return messages;
    },
    encode,
    passOn(value, original, target) {
      const source = sources.get(value as object);
      if (source && isDeepStrictEqual(value, toMessage(source.event))) return original;
      if (!source?.isBare) return encode(value, target);
      // The record's headers are passed on, and they declare a bare resource. So the value must not get an envelope.
      const { resource } = value as ResourceMessage;
      return encodeEvent({ ...source.event, json: resource && writeJson(resource) }).value;
    },
  };
};

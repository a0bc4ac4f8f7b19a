import { isUtf8 } from 'node:buffer';
import { toText } from '../../../fhir/json.ts';
import { Message } from '../../../hl7v2/message.ts';
import type { FormatSpec } from '../formats.ts';
import { asBuffer, type Codec, type CodecServices, type Encoded, payloadFault } from './codec.ts';
import { writeJson } from './digits.ts';
import { fhirCodec, jsonCodec, smileCodec } from './json.ts';

const refuse = (expected: string): never => {
  throw payloadFault('PAYLOAD_INVALID', `The payload is not ${expected}`);
};

const bytesCodec: Codec = {
  // A copy, so that a function which changes it leaves the original for the error topic.
  decode: ({ value }) => [Buffer.from(value)],
  encode: (value) => (value instanceof Uint8Array ? asBuffer(value) : refuse('bytes')),
};

const toUtf8 = (value: unknown): string =>
  typeof value === 'string' && value.isWellFormed() ? value : refuse('text that UTF-8 can hold');

const utf8Codec: Codec = {
  decode: ({ value }) => [isUtf8(value) ? toText(value) : refuse('text in UTF-8')],
  encode: toUtf8,
  passOn: (_, original) => original,
};

/** Encodes a value by its type, for a destination that names no format. */
export const encodePlainly = async (value: unknown): Promise<Encoded> => {
  if (value instanceof Uint8Array) return asBuffer(value);
  if (value instanceof Message) return (await import('./hl7v2.ts')).encodeMessage(value);
  return typeof value === 'string' ? toUtf8(value) : writeJson(value);
};

/** Loads only the libraries that this format needs. */
export const openCodec = async (spec: FormatSpec, services: CodecServices): Promise<Codec> => {
  switch (spec.kind) {
    case 'bytes':
      return bytesCodec;
    case 'text':
      return /^utf-?8$/i.test(spec.encoding) ? utf8Codec : (await import('./text.ts')).textCodec(spec.encoding);
    case 'json':
      return jsonCodec(spec.schema);
    case 'fhir':
      return fhirCodec(spec.resourceType);
    case 'smileMessage':
      return smileCodec(spec.schema);
    case 'hl7v2':
      return (await import('./hl7v2.ts')).hl7v2Codec(services);
    case 'resourceMessage':
      return (await import('./resource-message.ts')).resourceMessageCodec(services);
    case 'avro':
      return (await import('./avro.ts')).avroCodec(spec, services);
  }
};

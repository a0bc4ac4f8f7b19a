// Formats only describe. `codecs/` reads and writes them, so that importing a configuration loads no codec.
import type { FhirResource } from 'fhir/r4.d.ts';
import type { z } from 'zod';
import type { Operation } from '../../fhir/event.ts';
import type { Message } from '../../hl7v2/message.ts';
import type { AvroSchema, AvroValue } from './avro-schema.ts';

export interface AvroOptions {
  /** @default `<topic>-value` */
  readonly subject?: string;
  /** With false, the schema must be in the registry already. @default true */
  readonly register?: boolean;
}

export type FormatSpec =
  | { readonly kind: 'bytes' | 'hl7v2' | 'resourceMessage' }
  | { readonly kind: 'text'; readonly encoding: string }
  | { readonly kind: 'json' | 'smileMessage'; readonly schema: z.ZodType | undefined }
  | { readonly kind: 'fhir'; readonly resourceType: string | undefined }
  | ({ readonly kind: 'avro'; readonly schema: AvroSchema } & AvroOptions);

/** How a record's bytes become a `Read`, and a `Written` becomes bytes. */
export interface Format<Read, Written = Read> {
  readonly spec: FormatSpec;
  /** Only carries the types. */
  readonly types?: { readonly read: Read; readonly write: (value: Written) => void };
}

export const bytes = (): Format<Buffer, Uint8Array> => ({ spec: { kind: 'bytes' } });

/** Text that the encoding cannot hold is refused, never replaced. */
export const text = (encoding = 'UTF-8'): Format<string> => ({ spec: { kind: 'text', encoding } });

/** A parsed HL7 v2 message, read and written in the character set of its feed or MSH-18. */
export const hl7v2 = (): Format<Message> => ({ spec: { kind: 'hl7v2' } });

/** JSON that a zod schema checks, on the way in and on the way out. */
export const json = <Read = unknown, Written = unknown>(schema?: z.ZodType<Read, Written>): Format<Read, Written> => ({
  spec: { kind: 'json', schema },
});

/** A FHIR R4 resource in JSON. Only its type is checked. */
export const fhir = <Type extends FhirResource['resourceType'] = FhirResource['resourceType']>(
  resourceType?: Type,
): Format<Extract<FhirResource, { resourceType: Type }>> => ({ spec: { kind: 'fhir', resourceType } });

/** The `payload` of Smile CDR's `{ headers, payload }` envelope, such as a transaction log event. */
export const smileMessage = <Read = Record<string, unknown>, Written = object>(
  schema?: z.ZodType<Read, Written>,
): Format<Read, Written> => ({ spec: { kind: 'smileMessage', schema } });

export interface ResourceMessage {
  readonly operation: Operation;
  readonly resourceType: string;
  readonly id: string;
  readonly versionId?: string | undefined;
  /** Where the message has none, it is read from the FHIR server, if one is set. */
  readonly resource?: FhirResource | undefined;
}

/** Smile CDR's and HAPI's message about one resource. It also reads all else that the matching topic takes. */
export const resourceMessage = (): Format<ResourceMessage> => ({ spec: { kind: 'resourceMessage' } });

/** Avro in Confluent's framing, through the route's `schemaRegistry`. The type of its values comes from `schema`. */
export const avro = <const Schema extends AvroSchema>(
  schema: Schema,
  options: AvroOptions = {},
): Format<AvroValue<Schema, 'read'>, AvroValue<Schema, 'written'>> => ({ spec: { ...options, kind: 'avro', schema } });

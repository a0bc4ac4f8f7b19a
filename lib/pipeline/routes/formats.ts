// Formats only describe. `codecs/` reads and writes them, so that importing a configuration loads no codec.
import type { FhirResource } from 'fhir/r4.d.ts';
import type { z } from 'zod';
import type { Operation } from '../../fhir/event.ts';
import type { Message } from '../../hl7v2/message.ts';
import type { AvroSchema, AvroValue } from './avro-schema.ts';

/**
 * How `avro` finds its schema in the registry.
 *
 * @example
 * avro(schema, { subject: 'lab-results', register: false });
 */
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

/**
 * How a record's bytes become a `Read`, and a `Written` becomes bytes.
 *
 * @example
 * const latin1: Format<string> = text('ISO-8859-1');
 */
export interface Format<Read, Written = Read> {
  readonly spec: FormatSpec;
  /** Only carries the types. */
  readonly types?: { readonly read: Read; readonly write: (value: Written) => void };
}

/**
 * A record's bytes as they are. It is the default format of `from`.
 *
 * @example
 * from('in', bytes()).filter((value) => value.length > 0).to('out');
 */
export const bytes = (): Format<Buffer, Uint8Array> => ({ spec: { kind: 'bytes' } });

/**
 * Text in an encoding. Text that the encoding cannot hold is refused, never replaced.
 *
 * @example
 * from('legacy', text('windows-1252')).to('modern', text('UTF-8'));
 */
export const text = (encoding = 'UTF-8'): Format<string> => ({ spec: { kind: 'text', encoding } });

/**
 * A parsed HL7 v2 message, read and written in the character set of its feed or MSH-18.
 *
 * @example
 * from('hl7v2', hl7v2()).filter((message) => message.header.get(9) === 'ADT').to('adt');
 */
export const hl7v2 = (): Format<Message> => ({ spec: { kind: 'hl7v2' } });

/**
 * JSON that a zod schema checks, on the way in and on the way out.
 *
 * @example
 * from('orders', json(z.object({ test: z.string() }))).map(({ test }) => test).to('tests');
 */
export const json = <Read = unknown, Written = unknown>(schema?: z.ZodType<Read, Written>): Format<Read, Written> => ({
  spec: { kind: 'json', schema },
});

/**
 * A FHIR R4 resource in JSON. Only its type is checked.
 *
 * @example
 * from('results', fhir('Observation')).filter(({ status }) => status === 'final').to('final-results');
 */
export const fhir = <Type extends FhirResource['resourceType'] = FhirResource['resourceType']>(
  resourceType?: Type,
): Format<Extract<FhirResource, { resourceType: Type }>> => ({ spec: { kind: 'fhir', resourceType } });

/**
 * The `payload` of Smile CDR's `{ headers, payload }` envelope, such as a transaction log event.
 *
 * @example
 * from('crd.events', smileMessage()).log('A transaction log event arrived');
 */
export const smileMessage = <Read = Record<string, unknown>, Written = object>(
  schema?: z.ZodType<Read, Written>,
): Format<Read, Written> => ({ spec: { kind: 'smileMessage', schema } });

/**
 * What happened to one resource, as the format `resourceMessage()` gives it.
 *
 * @example
 * const isDeletion = ({ operation }: ResourceMessage) => operation === 'delete';
 */
export interface ResourceMessage {
  readonly operation: Operation;
  readonly resourceType: string;
  readonly id: string;
  readonly versionId?: string | undefined;
  /** Where the message has none, it is read from the FHIR server, if one is set. */
  readonly resource?: FhirResource | undefined;
}

/**
 * Smile CDR's and HAPI's message about one resource. It also reads all else that the matching topic takes.
 *
 * @example
 * from('matching', resourceMessage()).filter(({ resourceType }) => resourceType === 'Patient').to('patients');
 */
export const resourceMessage = (): Format<ResourceMessage> => ({ spec: { kind: 'resourceMessage' } });

/**
 * Avro in Confluent's framing, through the route's `schemaRegistry`. The type of its values comes from `schema`.
 *
 * @example
 * const result = avro({ type: 'record', name: 'Result', fields: [{ name: 'value', type: 'double' }] });
 * from('results', result).filter(({ value }) => value > 200).to('high').with({ schemaRegistry: { url } });
 */
export const avro = <const Schema extends AvroSchema>(
  schema: Schema,
  options: AvroOptions = {},
): Format<AvroValue<Schema, 'read'>, AvroValue<Schema, 'written'>> => ({ spec: { ...options, kind: 'avro', schema } });

import type { ConversionConfig } from '../../../convert/config.ts';
import { PermanentError } from '../../../core/errors.ts';
import type { Message } from '../../../hl7v2/message.ts';
import type { Segment } from '../../../hl7v2/segment.ts';
import type { FhirServerSettings } from '../../../runtime/fhir-server.ts';
import type { StageRecord } from '../../../runtime/kafka/stage.ts';
import type { Awaitable } from '../definition.ts';
import type { RegistrySettings } from '../settings.ts';

export type Encoded = Buffer | string;

export interface Target {
  readonly topic: string;
  readonly key: Encoded | null;
}

export interface Codec {
  /** Returns one value, except that `resourceMessage` gives one for each resource of a bundle. */
  decode(record: Pick<StageRecord, 'value' | 'headers'>, signal?: AbortSignal): Awaitable<unknown[]>;
  encode(value: unknown, target: Target): Awaitable<Encoded>;
  /**
   * Encodes a value that was decoded from `original`. It returns the original bytes if the value is unchanged, but not
   * if a schema has dropped part of it or a function has changed it. @default encode
   */
  passOn?(value: unknown, original: Buffer, target: Target): Awaitable<Encoded>;
}

/** The configuration and connections that a codec may need. */
export interface CodecServices extends FhirServerSettings {
  readonly config?: ConversionConfig | undefined;
  readonly schemaRegistry?: RegistrySettings | undefined;
}

/** A library's error message can quote the payload. So it goes in `detail`, which is archived but never logged. */
export const payloadFault = (code: string, message: string, cause?: unknown): PermanentError =>
  new PermanentError(code, message, { detail: cause instanceof Error ? cause.message : undefined });

export const asBuffer = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

const lineOf = (segment: Segment): string => {
  const fields = Array.from({ length: segment.size + 1 }, (_, number) => segment.raw(number));
  // MSH-1 is the separator itself.
  if (segment.name === 'MSH') fields.splice(1, 1);
  return fields.join(segment.message.delimiters.field).trimEnd();
};

/** Like `message.text`, but with any changes that steps have made to its fields. */
export const currentTextOf = ({ segments }: Message): string => segments.map(lineOf).join('\r');

import type { ConversionConfig } from '../../../convert/config.ts';
import { PermanentError } from '../../../core/errors.ts';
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
  /** Nearly always one value. */
  decode(record: Pick<StageRecord, 'value' | 'headers'>, signal?: AbortSignal): Awaitable<unknown[]>;
  encode(value: unknown, target: Target): Awaitable<Encoded>;
  /**
   * Writes a value that was decoded from `original`, which a schema may have narrowed and a function changed. Only
   * where it still says all that `original` does may those bytes stand for it. @default encode
   */
  passOn?(value: unknown, original: Buffer, target: Target): Awaitable<Encoded>;
}

/** What codecs may need of their surroundings. */
export interface CodecSetting extends FhirServerSettings {
  readonly config?: ConversionConfig | undefined;
  readonly schemaRegistry?: RegistrySettings | undefined;
}

/** A library's own words can quote the payload, so they go only to the archive. */
export const payloadFault = (code: string, message: string, cause?: unknown): PermanentError =>
  new PermanentError(code, message, { detail: cause instanceof Error ? cause.message : undefined });

export const asBuffer = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

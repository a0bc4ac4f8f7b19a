// Confluent's framing: a zero byte, the schema's id in four bytes, and the datum.
import avsc, { type Schema, type Type } from 'avsc';
// @ts-expect-error avsc publishes no types for its reader of bytes.
import avscUtils from 'avsc/lib/utils.js';
import { UsageError } from '../../../core/errors.ts';
import type { AvroSchema } from '../avro-schema.ts';
import type { FormatSpec } from '../formats.ts';
import { memoize } from '../memoize.ts';
import { type Codec, type CodecServices, payloadFault } from './codec.ts';
import { openRegistry } from './registry.ts';

const PREFIX_BYTES = 5;

export const compileSchema = (schema: AvroSchema, named: Record<string, Type> = {}): Type =>
  avsc.Type.forSchema(schema as Schema, { registry: named, noAnonymousTypes: true });

/**
 * A byte reader for avsc that checks its bounds on every read. avsc's own checks only after decoding, so a few corrupt
 * bytes that declare a billion items would fill the memory.
 */
class BoundedTap {
  pos = PREFIX_BYTES;
  readonly #bytes: Buffer;

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
  }

  get buf(): Buffer {
    if (this.pos > this.#bytes.length || this.pos < PREFIX_BYTES) throw new RangeError('the datum is cut short');
    return this.#bytes;
  }
}
Object.setPrototypeOf(BoundedTap.prototype, avscUtils.Tap.prototype);

interface Resolver {
  _read(tap: BoundedTap): unknown;
}

const readDatum = (resolver: Resolver, bytes: Buffer): unknown => {
  try {
    const tap = new BoundedTap(bytes);
    const datum = resolver._read(tap);
    if (tap.pos !== bytes.length) throw new RangeError('the datum and the record end in different places');
    return datum;
  } catch (cause) {
    throw payloadFault('AVRO_INVALID', 'The payload does not fit the Avro schema that it names', cause);
  }
};

export const avroCodec = (
  { schema, subject, register = true }: Extract<FormatSpec, { kind: 'avro' }>,
  { schemaRegistry }: CodecServices,
): Codec => {
  if (!schemaRegistry) throw new UsageError('avro() needs the setting schemaRegistry');
  const registry = openRegistry(schemaRegistry);
  const type = compileSchema(schema);

  const resolverOf = memoize(async (id: number) => {
    const texts = await registry.read(id);
    try {
      const named = {};
      const written = texts.map((text) => compileSchema(JSON.parse(text), named)).at(-1);
      return type.createResolver(written as Type) as Resolver;
    } catch (cause) {
      throw payloadFault('AVRO_INCOMPATIBLE', `Schema ${id} cannot be read as this route's schema`, cause);
    }
  });

  const prefixOf = memoize(async (name: string) => {
    const prefix = Buffer.alloc(PREFIX_BYTES);
    prefix.writeInt32BE(await registry[register ? 'register' : 'find'](name, JSON.stringify(schema)), 1);
    return prefix;
  });

  const toDatum = (value: unknown): Buffer => {
    try {
      return type.toBuffer(value);
    } catch (cause) {
      throw payloadFault('AVRO_INVALID', 'The value does not fit the Avro schema', cause);
    }
  };

  return {
    async decode({ value }) {
      if (value.length < PREFIX_BYTES || value[0] !== 0 || value.readInt32BE(1) < 0)
        throw payloadFault('AVRO_INVALID', "The payload does not begin with a schema's id, as Confluent's Avro does");
      return [readDatum(await resolverOf(value.readInt32BE(1)), value)];
    },
    async encode(value, { topic }) {
      const datum = toDatum(value);
      return Buffer.concat([await prefixOf(subject ?? `${topic}-value`), datum]);
    },
  };
};

import type { Converter } from '../../../convert/converter.ts';
import { OutageError, PermanentError } from '../../../core/errors.ts';
import type { Producer } from '../../../runtime/kafka/producer.ts';
import type { OutgoingRecord } from '../../../runtime/kafka/record.ts';
import type { CodecServices, Encoded, Target } from '../codecs/codec.ts';
import { encodePlainly, openCodec } from '../codecs/open.ts';
import type { Awaitable, Destination, HeaderTexts } from '../definition.ts';
import { memoize } from '../memoize.ts';
import { type RunSettings, topicIn } from '../settings.ts';
import { callUser } from '../user-code.ts';
import { patientKeyOfFhir, pipelineKeyOf } from './keys.ts';
import type { Item } from './route-run.ts';

const COUNT_KEPT_MS = 60_000;

export type CountPartitions = (topic: string) => Promise<number>;

export const partitionCounter = (producer: Pick<Producer, 'countPartitions'>): CountPartitions =>
  memoize((topic: string) => producer.countPartitions(topic), COUNT_KEPT_MS);

/** Throws an error that says what to correct, unless the topic exists and has these partitions. */
export const requirePartitions = async (count: CountPartitions, topic: string, named: readonly number[] = []) => {
  const partitions = await count(topic);
  const missing = named.find((partition) => partition >= partitions);
  if (missing !== undefined)
    throw new OutageError('PARTITION_MISSING', `${topic} has no partition ${missing}: name one below ${partitions}`);
};

export interface DestinationServices extends CodecServices, Pick<RunSettings, 'topics'> {
  readonly countPartitions: CountPartitions;
  readonly converter: () => Converter;
}

const refuse = (message: string): never => {
  throw new PermanentError('OUTPUT_INVALID', message);
};

const checkHeaders = (headers: HeaderTexts = {}): HeaderTexts =>
  Object.entries(headers).every(
    ([name, text]) => !name.startsWith('wardwire-') && /^(string|undefined)$/.test(typeof text),
  )
    ? headers
    : refuse('A header must be text, under a name that does not begin with wardwire-');

/** Encodes an item for a destination that names no format. */
export const encodeItem = ({ input, converted, value }: Item, target: Target): Awaitable<Encoded> =>
  input?.encode(target) ?? converted?.json ?? encodePlainly(value());

/** Turns items into the records of one destination. It first makes sure that the destination exists. */
export const openWriter = async (destination: Destination, services: DestinationServices) => {
  const topic = topicIn(services, destination.topic);
  const codec = destination.format && (await openCodec(destination.format, services));
  const fixed = typeof destination.partition === 'number' ? [destination.partition] : [];
  await requirePartitions(services.countPartitions, topic, fixed);

  const encode = codec ? (item: Item, target: Target) => codec.encode(item.value(), target) : encodeItem;

  // The producer would retry a missing partition for ever, and block all later records. So refuse the record here.
  const checkPartition = async (partition: unknown): Promise<number> => {
    const partitions = await services.countPartitions(topic);
    return typeof partition === 'number' && Number.isInteger(partition) && partition >= 0 && partition < partitions
      ? partition
      : refuse(`The partition for ${topic} must be a whole number from 0 to ${partitions - 1}`);
  };

  return async (item: Item, context: unknown, fallbackKey?: Encoded): Promise<OutgoingRecord> => {
    const choose = (name: 'key' | 'partition' | 'headers') => {
      const choice = destination[name];
      if (typeof choice !== 'function') return choice;
      return callUser<unknown>(`The ${name} for ${topic}`, () => choice(item.value() as never, context as never));
    };
    const key =
      destination.key === undefined
        ? (pipelineKeyOf(item, services.converter) ?? patientKeyOfFhir(item.value()) ?? fallbackKey ?? null)
        : await choose('key');
    if (key !== null && !((typeof key === 'string' || Buffer.isBuffer(key)) && key.length))
      return refuse(`The key for ${topic} must be text that is not empty, or null`);
    const { partition } = destination;
    return {
      topic,
      key,
      partition: typeof partition === 'function' ? await checkPartition(await choose('partition')) : partition,
      value: item.input?.isTombstone ? '' : await encode(item, { topic, key }),
      isTombstone: item.input?.isTombstone,
      headers: { ...(!codec && item.input?.headers), ...checkHeaders((await choose('headers')) as HeaderTexts) },
    };
  };
};

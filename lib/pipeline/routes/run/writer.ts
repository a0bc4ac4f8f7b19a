import type { Converter } from '../../../convert/converter.ts';
import { OutageError, PermanentError } from '../../../core/errors.ts';
import type { Producer } from '../../../runtime/kafka/producer.ts';
import type { OutgoingRecord } from '../../../runtime/kafka/record.ts';
import type { CodecSetting, Encoded, Target } from '../codecs/codec.ts';
import { encodePlainly, openCodec } from '../codecs/open.ts';
import type { Awaitable, Destination, HeaderTexts } from '../definition.ts';
import { remember } from '../remember.ts';
import { type RunSettings, topicIn } from '../settings.ts';
import { callUser } from '../user-code.ts';
import type { Item } from './item.ts';
import { keyOfFhir, pipelineKeyOf } from './keys.ts';

const COUNT_KEPT_MS = 60_000;

export type CountPartitions = (topic: string) => Promise<number>;

export const partitionCounter = (producer: Pick<Producer, 'countPartitions'>): CountPartitions =>
  remember((topic: string) => producer.countPartitions(topic), COUNT_KEPT_MS);

/** Rejects, with the fix, unless the topic exists and has these partitions. */
export const requirePartitions = async (count: CountPartitions, topic: string, named: readonly number[] = []) => {
  const partitions = await count(topic);
  const missing = named.find((partition) => partition >= partitions);
  if (missing !== undefined)
    throw new OutageError('PARTITION_MISSING', `${topic} has no partition ${missing}: name one below ${partitions}`);
};

export interface WriterSetting extends CodecSetting, Pick<RunSettings, 'topics'> {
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

/** For an item that was given no format. */
export const encodeItem = ({ input, converted, value }: Item, target: Target): Awaitable<Encoded> =>
  input?.encode(target) ?? converted?.json ?? encodePlainly(value());

/** Turns items into the records of one destination. It first makes sure that the destination exists. */
export const openWriter = async (destination: Destination, setting: WriterSetting) => {
  const topic = topicIn(setting, destination.topic);
  const codec = destination.format && (await openCodec(destination.format, setting));
  const fixed = typeof destination.partition === 'number' ? [destination.partition] : [];
  await requirePartitions(setting.countPartitions, topic, fixed);

  const encode = codec ? (item: Item, target: Target) => codec.encode(item.value(), target) : encodeItem;

  // The producer would wait for a partition that does not exist, and with it every later record.
  const checkPartition = async (partition: unknown): Promise<number> => {
    const partitions = await setting.countPartitions(topic);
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
        ? (pipelineKeyOf(item, setting.converter) ?? keyOfFhir(item.value()) ?? fallbackKey ?? null)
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

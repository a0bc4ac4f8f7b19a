// Places in Kafka: one record's position, a span of offsets, and a period of time.
import { z } from 'zod';

const index = z.number().int().nonnegative();

export const topicSchema = z.string().regex(/^[\w.-]{1,249}$/, 'a name has only letters, digits, ".", "_" and "-"');

export const positionSchema = z.object({ topic: topicSchema, partition: index, offset: index });
export type Position = Readonly<z.infer<typeof positionSchema>>;

export const formatPosition = ({ topic, partition, offset }: Position): string => `${topic}:${partition}:${offset}`;

export const parsePosition = (text: string): Position | undefined => {
  const [, topic, partition, offset] = /^([\w.-]+):(\d+):(\d+)$/.exec(text) ?? [];
  return topic ? { topic, partition: Number(partition), offset: Number(offset) } : undefined;
};

/** The offsets of one partition from `from` up to, but without, `to`. Cursors are made of these. */
export const spanSchema = z.object({ topic: topicSchema, partition: index, from: index, to: index });
export type Span = z.infer<typeof spanSchema>;

/** Milliseconds since 1970: from `since` up to, but without, `until`. */
export const periodSchema = z.object({ since: index.optional(), until: index.optional() });
export type Period = z.infer<typeof periodSchema>;

export const isWithin = (time: number, { since = 0, until = Infinity }: Period): boolean =>
  time >= since && time < until;

export const sizeOf = (spans: readonly Span[]): number => spans.reduce((sum, { from, to }) => sum + to - from, 0);

export const isOpen = ({ from, to }: Span): boolean => from < to;

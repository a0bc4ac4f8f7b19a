import type { z } from 'zod';

export interface Position {
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
}

export const formatPosition = ({ topic, partition, offset }: Position): string => `${topic}:${partition}:${offset}`;

export const parsePosition = (text: string): Position | undefined => {
  const [, topic, partition, offset] = /^([\w.-]+):(\d+):(\d+)$/.exec(text) ?? [];
  return topic ? { topic, partition: Number(partition), offset: Number(offset) } : undefined;
};

/** Unset where the header is missing or malformed. */
export const parseJsonHeader = <Shape>(header: Buffer | string | undefined, schema: z.ZodType<Shape>) => {
  if (header === undefined) return undefined;
  try {
    return schema.parse(JSON.parse(header.toString()));
  } catch {
    return undefined;
  }
};

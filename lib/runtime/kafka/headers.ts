import type { z } from 'zod';

/** Our record headers. `docs/formats.md` describes them. */
export const HEADER = {
  version: 'wardwire-version',
  eventId: 'wardwire-event-id',
  origin: 'wardwire-origin',
  arrived: 'wardwire-arrived',
  feed: 'wardwire-feed',
  configuredFeed: 'wardwire-configured-feed',
  reprocess: 'wardwire-reprocess',
  converted: 'wardwire-converted',
  trigger: 'wardwire-trigger',
  previous: 'wardwire-previous',
  body: 'wardwire-body',
  replayStage: 'wardwire-replay-stage',
  replayOf: 'wardwire-replay-of',
  error: 'wardwire-error',
} as const;

export const HEADERS_VERSION = '1';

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

import type { Readable } from 'node:stream';

export interface Report {
  readonly result?: unknown;
  readonly error?: string;
  /** Of the process, over its life so far. */
  readonly peakBytes: number;
  readonly cpuMs: number;
}

const NEWLINE = 10;

/** Each side waits for the other's line, so a line always ends with a chunk. */
export const onMessage = (channel: Readable, take: (message: string) => void): void => {
  const chunks: Buffer[] = [];
  channel.on('data', (chunk: Buffer) => {
    chunks.push(chunk);
    if (chunk.at(-1) === NEWLINE) take(Buffer.concat(chunks.splice(0)).toString());
  });
};

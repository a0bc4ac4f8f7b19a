import type { Readable } from 'node:stream';

export interface Report {
  readonly result?: unknown;
  readonly error?: string;
  /** Of the process, over its life so far. */
  readonly peakBytes: number;
  readonly cpuMs: number;
}

const NEWLINE = 10;

/**
 * Reads one line at a time. Each side waits for the other's answer before it writes again, so a line always ends at the
 * end of a chunk.
 */
export const onMessage = (channel: Readable, take: (message: string) => void): void => {
  const chunks: Buffer[] = [];
  channel.on('data', (chunk: Buffer) => {
    chunks.push(chunk);
    if (chunk.at(-1) === NEWLINE) take(Buffer.concat(chunks.splice(0)).toString());
  });
};

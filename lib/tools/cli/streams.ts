import { once } from 'node:events';
import { createReadStream, open } from 'node:fs';
import { stat } from 'node:fs/promises';
import { Socket } from 'node:net';
import { addAbortSignal, type Readable } from 'node:stream';
import { promisify } from 'node:util';
import { PermanentError, UsageError } from '../../core/errors.ts';
import { splitMessages } from '../../hl7v2/splitter.ts';

/** Unset for a stream. Asked of every file before any work is done, so that a wrong name does nothing. */
export const sizeOf = async (file: string): Promise<number | undefined> => {
  if (file === '-') return undefined;
  const stats = await stat(file).catch((error) => {
    throw new UsageError(`cannot read ${file} (${error.code})`);
  });
  if (stats.isDirectory()) throw new UsageError(`${file} is a directory: name the files in it`);
  return stats.isFile() ? stats.size : undefined;
};

/** A pipe is read as a socket, since a file's read cannot be given up and would keep the process alive. */
const openInput = async (file: string): Promise<Readable> => {
  if (file === '-') return process.stdin;
  if (!(await stat(file)).isFIFO()) return createReadStream(file);
  return new Socket({ fd: await promisify(open)(file, 'r'), writable: false });
};

/** The HL7 messages of each file in turn, `-` being stdin. What cannot be read or split goes to `refuse`. */
export async function* messagesIn(
  files: readonly string[],
  refuse: (where: string, reason: string) => void,
  signal?: AbortSignal,
) {
  for (const file of files) {
    const name = file === '-' ? 'stdin' : file;
    let number = 0;
    try {
      signal?.throwIfAborted();
      const input = await openInput(file);
      for await (const { bytes, error } of splitMessages(signal ? addAbortSignal(signal, input) : input)) {
        const where = error?.position === 'BTS-1' ? name : `${name}, message ${++number}`;
        if (error) refuse(where, error.message);
        else yield { bytes, where };
      }
    } catch (error) {
      const { syscall, code } = error as NodeJS.ErrnoException;
      if (!syscall && !(error instanceof PermanentError)) throw error;
      refuse(name, syscall ? `it cannot be read (${code})` : (error as Error).message);
    }
  }
}

/** Waits for a slow reader, so that output does not pile up in memory. */
export const writeOut = async (text: string): Promise<void> => {
  if (text && !process.stdout.write(text)) await once(process.stdout, 'drain');
};

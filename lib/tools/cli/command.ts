import { type ParseArgsOptionsConfig, parseArgs } from 'node:util';
import { UsageError } from '../../core/errors.ts';

/** 0: all done. 1: some input was refused and the rest done. A `UsageError` gives 2. */
export type ExitCode = 0 | 1;

/** What each command's file exports. */
export interface Command {
  /** Printed for `--help`. */
  readonly help: string;
  run(args: string[]): Promise<ExitCode>;
}

export const parseOptions = <const Options extends ParseArgsOptionsConfig>(args: string[], options: Options) => {
  try {
    return parseArgs({ args, options, allowPositionals: true });
  } catch (error) {
    throw new UsageError((error as Error).message);
  }
};

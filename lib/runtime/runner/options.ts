import type { Bucket } from '../aws/bucket.ts';
import type { GapReader } from './gaps.ts';
import type { Destinations } from './outlet.ts';
import type { ProgressStore } from './progress.ts';

/** What a route may choose. The defaults are the fastest. */
export interface RunnerChoices {
  /** `record` runs records singly, so that a crash repeats at most one. @default 'batch' */
  readonly progressAfter?: 'record' | 'batch' | undefined;
  /** `record` sends each record's outputs in a request of their own. @default 'batch' */
  readonly flushAfter?: 'record' | 'batch' | undefined;
}

export interface RunnerOptions extends RunnerChoices {
  /** The stage's name. */
  readonly name: string;
  readonly concurrency: number;
  readonly progress: ProgressStore;
  readonly bucket: Bucket;
  readonly reader: GapReader;
  /** Unset for the stage at the end of the error path: it never produces, and takes every record as it is. */
  readonly destinations: Destinations | undefined;
}

/** The last part of an invocation, in three steps. */
export interface Deadlines {
  /** No record starts after it. */
  readonly soft: number;
  /** The function's own. */
  readonly hard: number;
  /** Ends the stage's requests. */
  readonly stageSignal: AbortSignal;
  /** Ends the producer's, leaving time to save the progress. */
  readonly producerSignal: AbortSignal;
}

import type { Bucket } from '../aws/bucket.ts';
import type { GapReader } from './gaps.ts';
import type { Destinations } from './output-writer.ts';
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
  /** Unset for a stage with no outputs, error topic or audit. Any error then repeats its batch. */
  readonly destinations: Destinations | undefined;
}

/** An invocation winds down in steps, so that it can save its progress before Lambda's timeout. */
export interface Deadlines {
  /** No record starts after it. */
  readonly soft: number;
  /** The function's timeout. */
  readonly hard: number;
  /** Aborts the stage's requests. */
  readonly stageSignal: AbortSignal;
  /** Aborts the producer's requests, a little later, and leaves time to save the progress. */
  readonly producerSignal: AbortSignal;
}

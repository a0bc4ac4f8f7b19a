import { setMaxListeners } from 'node:events';
import { describeSafely, OutageError } from '../../core/errors.ts';
import { logger } from '../../core/telemetry.ts';
import { decodeRecord, type KafkaEvent } from '../kafka/event.ts';
import type { Stage, StageRecord } from '../kafka/stage.ts';
import { reportSkipped } from './gaps.ts';
import type { Deadlines, RunnerOptions } from './options.ts';
import { PartitionRun } from './partition.ts';

/** Resolves only when Lambda may commit the whole event. `deadline` is in milliseconds since 1970. */
export type Runner = (event: KafkaEvent, deadline: number) => Promise<void>;

const startDeadlines = (deadline: number): Deadlines & { cancel(): void } => {
  const left = deadline - Date.now();
  const before = (share: number, maxMs: number) => left - Math.min(left * share, maxMs);
  const [stage, producer] = [new AbortController(), new AbortController()];
  setMaxListeners(0, stage.signal, producer.signal);
  const timers = [
    setTimeout(() => stage.abort(), before(0.2, 12_000)).unref(),
    setTimeout(() => producer.abort(), before(0.08, 4000)).unref(),
  ];
  return {
    soft: Date.now() + before(0.4, 30_000),
    hard: deadline,
    stageSignal: stage.signal,
    producerSignal: producer.signal,
    cancel: () => timers.forEach(clearTimeout),
  };
};

/** Lambda logs whatever a function throws. So throw a new error, without the original's message or cause. */
const toSafeError = (error: unknown): OutageError =>
  error instanceof OutageError
    ? new OutageError(error.code, error.message)
    : new OutageError('STAGE_FAILED', `The stage failed: ${describeSafely(error)}`);

export const createRunner =
  (stage: Stage, options: RunnerOptions): Runner =>
  async (event, deadline) => {
    const errors: unknown[] = [];
    const note = (error: unknown) => void errors.push(error);
    const deadlines = startDeadlines(deadline);
    const claim = async (records: StageRecord[]) =>
      new PartitionRun(
        stage,
        options,
        deadlines,
        records,
        await options.progress.claim(records[0] as StageRecord, deadline),
      );

    const batches = Object.values(event.records).filter((records) => records.length);
    const claimed = await Promise.all(batches.map((records) => claim(records.map(decodeRecord)).catch(note)));
    const runs = claimed.filter((run) => run !== undefined);

    // After a crash, run the partitions one at a time too, so that the next crash identifies the record.
    if (runs.some(({ lease }) => lease.progress.hasDied)) for (const run of runs) await run.run().catch(note);
    else await Promise.all(runs.map((run) => run.run().catch(note)));

    // Lambda repeats the whole event, so a partition that is done keeps its progress until all are.
    const isDone = !errors.length;
    await Promise.all(runs.map((run) => (isDone ? run.clear() : run.lease.release()).catch(note)));
    // Gaps are read only after the offsets are saved. If a skipped record is so large that reading it crashes the
    // function, the repeat then finds no gap and gets past it.
    const gaps = isDone ? runs.map((run) => run.gaps).filter(({ length }) => length) : [];
    if (gaps.length) await reportSkipped(options.reader, gaps, deadlines.producerSignal);
    deadlines.cancel();
    if (!errors.length) return;
    const safe = errors.map(toSafeError);
    const attempts = Math.max(0, ...runs.map(({ lease }) => lease.progress.attempts));
    for (const message of new Set(safe.map(({ code, message }) => `${code}: ${message}`)))
      logger.error(`The batch will be repeated. ${message}`, { attempts });
    throw safe[0];
  };

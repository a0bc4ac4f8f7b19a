import { OutageError } from '../../core/errors.ts';
import { count, flushMetrics, logger } from '../../core/telemetry.ts';
import type { Span } from '../kafka/span.ts';
import { formatPosition } from '../kafka/span.ts';
import type { Batch, Stage, StageRecord } from '../kafka/stage.ts';
import { findGaps } from './gaps.ts';
import { isMeantFor } from './intake.ts';
import type { Deadlines, RunnerOptions } from './options.ts';
import { OutputWriter } from './output-writer.ts';
import type { Lease } from './progress.ts';
import { Round } from './round.ts';
import { EVERY_STEP } from './streaks.ts';
import { Suspects } from './suspects.ts';

/** Runs the records that a Lambda event holds for one partition, while this invocation has the partition's lease. */
export class PartitionRun {
  readonly lease: Lease;
  /** The offsets that Lambda left out, before and among these records. */
  readonly gaps: Span[];
  readonly #stage: Stage;
  readonly #options: RunnerOptions;
  readonly #deadlines: Deadlines;
  readonly #records: readonly StageRecord[];
  readonly #nextOffset: number;
  readonly #suspects: Suspects;
  /** Whether the stage handled any record successfully in this invocation. */
  #didHandle = false;

  constructor(
    stage: Stage,
    options: RunnerOptions,
    deadlines: Deadlines,
    records: readonly StageRecord[],
    lease: Lease,
  ) {
    this.lease = lease;
    this.#stage = stage;
    this.#options = options;
    this.#deadlines = deadlines;
    this.#records = options.destinations ? records.filter((record) => isMeantFor(options.name, record)) : records;
    const { progress, history, followsCrash } = lease;
    this.gaps = findGaps(records, history.nextOffset);
    this.#nextOffset = (records.at(-1) as StageRecord).offset + 1;
    this.#suspects = new Suspects(progress, history);
    progress.attempts++;
    progress.hasDied ||= followsCrash;
    if (followsCrash && progress.running !== undefined) this.#suspects.noteCrash(progress.running);
    progress.running = undefined;
  }

  /** Resolves when every record is finished. */
  async run(): Promise<void> {
    const { progress } = this.lease;
    const records = this.#unfinished();
    await this.#reviewWait();
    // After a crash, run records one at a time, so that the next crash identifies the record. A stage with no error
    // topic could do nothing with that record, so it carries on as usual.
    const isIsolating = progress.hasDied && this.#options.destinations;
    if (isIsolating || this.#options.progressAfter === 'record') await this.#runSingly(records);
    else if (records.length) await this.#runRound(records);
    const left = this.#unfinished().length;
    if (left)
      throw new OutageError(
        'BATCH_UNFINISHED',
        `Time ran out with ${left} records left. The repeat goes on from there`,
      );
  }

  /** Gives the lease back, once Lambda may commit the event. */
  clear(): Promise<void> {
    this.lease.history.nextOffset = this.#nextOffset;
    return this.lease.clear(this.#didHandle);
  }

  /** Lets successes in other partitions, or an operator, end this partition's wait. Raises the alarm if it goes on. */
  async #reviewWait(): Promise<void> {
    if (!this.#suspects.findWait() && !this.#suspects.isGivingUp) return;
    this.#suspects.noteOtherPartitions(await this.lease.readOtherPartitions());
    const wait = this.#suspects.findWait();
    if (!wait?.isLong) return;
    logger.error('A partition waits, since several records in a row have failed', {
      record: formatPosition({ ...(this.#records[0] as StageRecord), offset: wait.offset }),
      step: wait.step && wait.step !== EVERY_STEP ? wait.step : undefined,
    });
    count('PartitionWaits');
    // Write the metric now, because a step that hangs would keep this invocation from ever ending.
    flushMetrics();
  }

  #unfinished(): StageRecord[] {
    return this.#records.filter(({ offset }) => !this.lease.progress.finished.has(offset));
  }

  #orderingKeyOf(record: StageRecord): string | undefined {
    return this.#stage.orderingKeyOf ? this.#stage.orderingKeyOf(record) : record.key?.toString('latin1');
  }

  async #runSingly(records: readonly StageRecord[]): Promise<void> {
    const { progress } = this.lease;
    try {
      for (const record of records) {
        if (Date.now() >= this.#deadlines.soft) break;
        progress.running = record.offset;
        await this.lease.save();
        await this.#runRound([record]);
        if (!progress.finished.has(record.offset)) break;
      }
    } finally {
      // Otherwise a crash in the next partition would be counted against this partition's last record.
      progress.running = undefined;
      if (records.length) await this.lease.save();
    }
  }

  #newWriter(): OutputWriter | undefined {
    const { name, bucket, destinations } = this.#options;
    return destinations && new OutputWriter(name, bucket, destinations, this.#deadlines.producerSignal);
  }

  #batchFrom({ topic, partition, offset }: StageRecord): Batch {
    return {
      topic,
      partition,
      firstOffset: offset,
      softDeadline: this.#deadlines.soft,
      deadline: this.#deadlines.hard,
      signal: this.#deadlines.stageSignal,
      hasRunBefore: async () => this.lease.hasSucceeded || (await this.lease.readOtherPartitions()).hasSucceeded,
    };
  }

  async #runRound(records: readonly StageRecord[]): Promise<void> {
    const { progress } = this.lease;
    const described = this.#batchFrom(records[0] as StageRecord);
    const keys = records.map((record) => this.#orderingKeyOf(record));
    const batch = await this.#stage.open(described);
    const writer = this.#newWriter();
    const context = { ...this.#options, batch, writer, deadlines: this.#deadlines, suspects: this.#suspects };
    const { outcomes, entries, errors, outage } = await new Round(records, keys, context).run();
    await batch.close?.(outcomes);
    await writer
      ?.audit(described.topic, described.partition, entries)
      .catch((error) => Promise.reject(outage ?? error));
    for (const { record, handled } of outcomes) {
      progress.finished.add(record.offset);
      if (handled) this.#didHandle = true;
    }
    if (outage) throw outage;
    if (errors.length) throw errors[0];
  }
}

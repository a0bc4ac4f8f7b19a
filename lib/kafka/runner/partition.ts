import { OutageError } from '../../errors.ts';
import { HEADER } from '../headers.ts';
import type { Batch, Stage, StageRecord } from '../stage.ts';
import { isMeantFor, withBody } from './intake.ts';
import type { Deadlines, RunnerOptions } from './options.ts';
import { Outlet } from './outlet.ts';
import type { Lease } from './progress.ts';
import { Round } from './round.ts';
import {
  FEW_RECORDS,
  isDueForTrial,
  lacksOnlyWitness,
  NO_WITNESS_MS,
  noteFailure,
  noteSuccesses,
  suspectAt,
} from './suspects.ts';
import { anySucceeds, type Trial, waitingRecords } from './witness.ts';

/** One partition's share of an event, under its lease. */
export class PartitionRun {
  readonly lease: Lease;
  /** Whether the stage took any record in this invocation. */
  didHandle = false;
  readonly #stage: Stage;
  readonly #options: RunnerOptions;
  readonly #deadlines: Deadlines;
  readonly #records: readonly StageRecord[];
  /** The offsets that failed in this invocation, with errors that do not say whose fault they are. */
  readonly #failed = new Set<number>();
  /** When the first of them had last failed before. */
  #failedBeforeAt = 0;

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
    const { progress, followsDeath } = lease;
    progress.attempts++;
    progress.hasDied ||= followsDeath;
    if (followsDeath && progress.running !== undefined) suspectAt(progress.suspects, progress.running).deaths++;
    progress.running = undefined;
  }

  /** Resolves when every record is finished. */
  async run(): Promise<void> {
    const { progress } = this.lease;
    const records = this.#unfinished();
    // Only a stage with an error topic has a use for knowing which record kills it.
    const seeksKiller = progress.hasDied && this.#options.destinations;
    if (seeksKiller || this.#options.progressAfter === 'record') await this.#runSingly(records);
    else if (records.length) await this.#runRound(records);
    const left = this.#unfinished().length;
    if (left)
      throw new OutageError(
        'BATCH_UNFINISHED',
        `Time ran out with ${left} records left. The repeat goes on from there`,
      );
  }

  /** For records that failed with no success beside them. `runs` are those of the whole event, and have all ended. */
  async seekWitness(runs: readonly PartitionRun[]): Promise<void> {
    const suspects = [...this.#failed].map((offset) => suspectAt(this.lease.progress.suspects, offset));
    const suspect = suspects.find(lacksOnlyWitness);
    if (!suspect) return;
    const hasWitness =
      (await this.lease.lastSuccessElsewhere()) > this.#failedBeforeAt ||
      (this.#unfinished().length <= FEW_RECORDS && Date.now() - suspect.firstFailedAt > NO_WITNESS_MS) ||
      (isDueForTrial(suspect) && (await this.#holdTrials(runs)));
    for (const each of suspects) each.hasWitness = hasWitness;
  }

  #unfinished(): StageRecord[] {
    return this.#records.filter(({ offset }) => !this.lease.progress.finished.has(offset));
  }

  #laneOf(record: StageRecord): string | undefined {
    return this.#stage.laneOf ? this.#stage.laneOf(record) : record.key?.toString('latin1');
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
      // Or a death in the next partition would count against this one's last record.
      progress.running = undefined;
      if (records.length) await this.lease.save();
    }
  }

  #newOutlet(): Outlet | undefined {
    const { name, bucket, destinations } = this.#options;
    return destinations && new Outlet(name, bucket, destinations, this.#deadlines.producerSignal);
  }

  #batchFrom({ topic, partition, offset }: StageRecord): Batch {
    return {
      topic,
      partition,
      firstOffset: offset,
      softDeadline: this.#deadlines.soft,
      deadline: this.#deadlines.hard,
      signal: this.#deadlines.stageSignal,
      hasRunBefore: async () => this.lease.hasSucceeded || (await this.lease.lastSuccessElsewhere()) > 0,
      settle: async (outcomes) => {
        const outlet = this.#newOutlet();
        if (!outlet) throw new OutageError('NO_DESTINATIONS', 'This stage cannot produce');
        const entries = [];
        for (const outcome of outcomes) entries.push((await outlet.write(outcome)).entry);
        await outlet.flush();
        await outlet.audit(topic, partition, entries);
      },
    };
  }

  async #runRound(records: readonly StageRecord[]): Promise<void> {
    const { progress } = this.lease;
    const described = this.#batchFrom(records[0] as StageRecord);
    const lanes = records.map((record) => this.#laneOf(record));
    const batch = await this.#stage.open(described);
    const outlet = this.#newOutlet();
    const context = { ...this.#options, batch, outlet, deadlines: this.#deadlines, suspects: progress.suspects };
    const { outcomes, entries, failures, successes, outage } = await new Round(records, lanes, context).run();
    noteSuccesses(progress.suspects, successes);
    await batch.close?.(outcomes);
    await outlet
      ?.audit(described.topic, described.partition, entries)
      .catch((error) => Promise.reject(outage ?? error));
    for (const { record, handled } of outcomes) {
      progress.finished.add(record.offset);
      if (!handled) continue;
      progress.lastHandled = Math.max(record.offset, progress.lastHandled ?? 0);
      this.didHandle = true;
    }
    if (outage) throw outage;
    for (const { offset } of failures) {
      const suspect = suspectAt(progress.suspects, offset);
      this.#failedBeforeAt ||= suspect.lastFailedAt;
      this.#failed.add(offset);
      noteFailure(suspect, successes.length > 0);
    }
    if (failures[0]) throw failures[0].error;
  }

  /** The last finished record is tried where there is one, since its repeat cannot change any order. */
  async #holdTrials(runs: readonly PartitionRun[]): Promise<boolean> {
    const repeats = [...new Set([this, ...runs])].flatMap((run) => {
      const record = run.#records.find(({ offset }) => offset === run.lease.progress.lastHandled);
      return record ? run.#trialOf(record) : [];
    });
    const mayLookAhead = !repeats.length && this.#failed.size <= FEW_RECORDS;
    const ahead = mayLookAhead ? waitingRecords(this.#unfinished(), this.#failed, (each) => this.#laneOf(each)) : [];
    // With the failure counted, a trial that kills the function is not held again at once.
    await this.lease.save();
    return anySucceeds([...repeats, ...ahead.map((record) => this.#trialOf(record))], this.#deadlines.soft);
  }

  #trialOf(record: StageRecord): Trial {
    return async () => {
      const [first = record] = this.#unfinished();
      const batch = await this.#stage.open(this.#batchFrom(first.offset < record.offset ? first : record));
      try {
        const { bucket } = this.#options;
        await batch.handle(
          record.headers[HEADER.body] ? await withBody(record, bucket, this.#deadlines.stageSignal) : record,
          () => [],
        );
        return true;
      } catch {
        return false;
      } finally {
        await batch.close?.([]);
      }
    };
  }
}

// What becomes of a record that kills the function, or whose error does not say whose fault it is.
import { describeSafely, PermanentError } from '../../core/errors.ts';
import type { Elsewhere, History, Progress } from './progress.ts';
import { EVERY_STEP, hasSucceededSince, isOutageFor, join, shorten } from './streaks.ts';

export interface Suspect {
  failures: number;
  /** How often the function died while this record ran alone. */
  deaths: number;
  /** Where it last failed. Unset in an item that release 0.1.0 wrote. */
  step?: number;
}

/** A record that holds its partition up, since it is taken to have met an outage. */
interface Wait {
  readonly offset: number;
  readonly step: number;
  /** It has outlasted the time for which any failure may repeat. */
  readonly isLong: boolean;
}

const FAILURES = 5;
const DEATHS = 3;
/** Counted for the batch and not for each record, so that many bad ones delay their neighbours no more than one. */
const PATIENCE_MS = 60_000;

/** The rule, over one partition's progress and history, which it changes in place. */
export class Suspects {
  readonly #progress: Progress;
  readonly #history: History;

  constructor(progress: Progress, history: History) {
    this.#progress = progress;
    this.#history = history;
  }

  has(offset: number): boolean {
    return this.#progress.suspects.has(offset) && !this.#progress.finished.has(offset);
  }

  noteFailure(offset: number, step: number): void {
    this.#suspectAt(offset, step).failures++;
  }

  noteDeath(offset: number): void {
    this.#suspectAt(offset, EVERY_STEP).deaths++;
  }

  noteSuccess(offset: number, lastStep: number, startedAt: number): void {
    const { streaks, successes } = this.#history;
    successes[lastStep] = startedAt;
    if (this.#progress.suspects.delete(offset)) this.startAgain();
    for (const step of Object.keys(streaks).map(Number))
      if (step <= lastStep) shorten(streaks, step, (other) => this.has(other));
  }

  /** For failures that come and go, or that turn out to be an outage's: those are no record's fault. */
  startAgain(): void {
    this.#progress.failingSince = undefined;
    for (const suspect of this.#progress.suspects.values()) suspect.failures = 0;
  }

  /** Other partitions and the operator are all that can end a wait for records that are really bad. */
  noteElsewhere({ successes, givenUpAt }: Elsewhere): void {
    const { streaks } = this.#history;
    for (const [name, streak] of Object.entries(streaks)) {
      const step = Number(name);
      const succeededSince = (time: number) => successes.some((each) => hasSucceededSince(each, step, time));
      if (streak.givenUpAt && succeededSince(streak.givenUpAt)) {
        // The operator spoke of the records that were failing then, and these may have met a real outage.
        streak.givenUpAt = undefined;
        streak.offsets = streak.offsets.filter((offset) => this.has(offset));
      }
      if (givenUpAt > streak.changedAt) streak.givenUpAt = givenUpAt;
      else if (!streak.givenUpAt && succeededSince(streak.changedAt)) {
        shorten(streaks, step, (other) => this.has(other));
        // An outage may have just ended, and its failures must not count.
        this.startAgain();
      }
    }
  }

  /** Whether records are failing in a streak that an operator has given up. */
  get isGivingUp(): boolean {
    const { streaks } = this.#history;
    return this.#progress.suspects.values().some(({ step = 0 }) => streaks[step]?.givenUpAt);
  }

  findWait(): Wait | undefined {
    for (const [offset, { step = 0 }] of this.#progress.suspects) {
      const streak = this.#history.streaks[step];
      if (this.has(offset) && isOutageFor(streak, offset))
        return { offset, step, isLong: Date.now() - streak.changedAt >= PATIENCE_MS };
    }
    return undefined;
  }

  /** The verdict on a record that is about to run. */
  judgeDeaths(offset: number): PermanentError | undefined {
    const { deaths = 0, step } = this.#blameable(offset) ?? {};
    if (step !== EVERY_STEP || deaths < DEATHS) return undefined;
    const message = `The function crashed, or ran out of time or memory, ${deaths} times while this record ran alone`;
    return new PermanentError('KILLS_FUNCTION', message);
  }

  /** The verdict on a record that has just failed again. */
  judgeFailure(offset: number, error: unknown): PermanentError | undefined {
    const failures = (this.#blameable(offset)?.failures ?? 0) + 1;
    if (failures < FAILURES) return undefined;
    return new PermanentError('KEEPS_FAILING', `It failed ${failures} times: ${describeSafely(error)}`, {
      detail: error instanceof Error ? error.stack : String(error),
    });
  }

  #blameable(offset: number): Suspect | undefined {
    const { suspects, failingSince = Infinity } = this.#progress;
    const suspect = suspects.get(offset);
    if (suspect?.step === undefined || Date.now() - failingSince < PATIENCE_MS) return undefined;
    return isOutageFor(this.#history.streaks[suspect.step], offset) ? undefined : suspect;
  }

  #suspectAt(offset: number, step: number): Suspect {
    const { suspects } = this.#progress;
    const suspect = suspects.get(offset) ?? { failures: 0, deaths: 0 };
    suspects.set(offset, suspect);
    if (suspect.step !== step) join(this.#history.streaks, step, offset);
    suspect.step = step;
    this.#progress.failingSince ??= Date.now();
    return suspect;
  }
}

// Decides what becomes of a record that crashes the function, or whose error is neither permanent nor an outage.
// docs/architecture.md states the rule.
import { describeSafely, PermanentError } from '../../core/errors.ts';
import type { History, OtherPartitions, Progress } from './progress.ts';
import { EVERY_STEP, hasSucceededSince, isOutageFor, joinStreak, shortenStreak } from './streaks.ts';

/** A record that has failed, and is not yet known to be at fault. */
export interface Suspect {
  failures: number;
  /** How often the function crashed or timed out while this record ran alone. */
  deaths: number;
  /** The step at which it last failed. Unset in an item that release 0.1.0 wrote. */
  step?: number;
}

/** A record that holds its partition up, since it is taken to have met an outage. */
interface Wait {
  readonly offset: number;
  readonly step: number;
  /** It has lasted longer than any ordinary failure is repeated, so it deserves an alarm. */
  readonly isLong: boolean;
}

const FAILURES = 5;
const CRASHES = 3;
/** How long a batch must have been failing. It is not counted for each record, or many bad ones would add up. */
const PATIENCE_MS = 60_000;

/** Applies the rule to one partition. It changes the given progress and history in place. */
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

  noteCrash(offset: number): void {
    this.#suspectAt(offset, EVERY_STEP).deaths++;
  }

  noteSuccess(offset: number, lastStep: number, startedAt: number): void {
    const { streaks, successes } = this.#history;
    successes[lastStep] = startedAt;
    if (this.#progress.suspects.delete(offset)) this.resetFailures();
    for (const step of Object.keys(streaks).map(Number))
      if (step <= lastStep) shortenStreak(streaks, step, (other) => this.has(other));
  }

  /** Forgets the failures so far. Call it when they prove to be intermittent or part of an outage. */
  resetFailures(): void {
    this.#progress.failingSince = undefined;
    for (const suspect of this.#progress.suspects.values()) suspect.failures = 0;
  }

  /** Records that are really bad never pass, so only a success in another partition or `give-up` ends their wait. */
  noteOtherPartitions({ successes, givenUpAt }: OtherPartitions): void {
    const { streaks } = this.#history;
    for (const [name, streak] of Object.entries(streaks)) {
      const step = Number(name);
      const succeededSince = (time: number) => successes.some((each) => hasSucceededSince(each, step, time));
      if (streak.givenUpAt && succeededSince(streak.givenUpAt)) {
        // The step has worked since the give-up, so the records that fail now may have met a real outage.
        streak.givenUpAt = undefined;
        streak.offsets = streak.offsets.filter((offset) => this.has(offset));
      }
      if (givenUpAt > streak.changedAt) streak.givenUpAt = givenUpAt;
      else if (!streak.givenUpAt && succeededSince(streak.changedAt)) {
        shortenStreak(streaks, step, (other) => this.has(other));
        // An outage may have just ended, and its failures must not count.
        this.resetFailures();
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

  /** Gives an error if the record, which is about to run, has crashed the function often enough to be given up. */
  judgeCrashes(offset: number): PermanentError | undefined {
    const { deaths = 0, step } = this.#blameable(offset) ?? {};
    if (step !== EVERY_STEP || deaths < CRASHES) return undefined;
    const message = `The function crashed, or ran out of time or memory, ${deaths} times while this record ran alone`;
    return new PermanentError('KILLS_FUNCTION', message);
  }

  /** Gives an error if the record, which has just failed again, has failed often enough to be given up. */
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
    if (suspect.step !== step) joinStreak(this.#history.streaks, step, offset);
    suspect.step = step;
    this.#progress.failingSince ??= Date.now();
    return suspect;
  }
}

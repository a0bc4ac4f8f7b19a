// Tells an outage of a step from a few bad records, by how many have failed there since it last succeeded.

/**
 * A crash can happen in any step, so it is counted under this number. Only a record that passes every step passes it.
 */
export const EVERY_STEP = 9999;

/** A streak of more records than this is an outage. One success takes this many records off a streak. */
const FEW = 3;
/** A streak that an operator has given up can keep growing, so this bounds the size of the progress item. */
const MAX_KEPT = 2000;

/** The records that have failed at one step with no success of it between them. It outlasts their batches. */
interface Streak {
  offsets: number[];
  /** When a record last joined or left. Only a later success or `give-up` counts for the streak. */
  changedAt: number;
  /** When an operator said that the records are at fault. */
  givenUpAt?: number | undefined;
}

/** By step. */
export type Streaks = Record<number, Streak>;

/** For each step that was the last one that a record passed, when the latest round with such a record began. */
export type Successes = Record<number, number>;

export const joinStreak = (streaks: Streaks, step: number, offset: number): void => {
  const { offsets = [], ...streak } = streaks[step] ?? {};
  streaks[step] = { ...streak, offsets: [...new Set([...offsets, offset])].slice(-MAX_KEPT), changedAt: Date.now() };
};

/** Takes a success into account. It may be a fluke in an outage, so a long streak is only shortened. */
export const shortenStreak = (streaks: Streaks, step: number, isFailing: (offset: number) => boolean): void => {
  const offsets = streaks[step]?.offsets.filter(isFailing).slice(FEW) ?? [];
  if (offsets.length) streaks[step] = { offsets, changedAt: Date.now() };
  else delete streaks[step];
};

export const isOutageFor = (streak: Streak | undefined, offset: number): streak is Streak =>
  streak !== undefined && !streak.givenUpAt && streak.offsets.length > FEW && streak.offsets.includes(offset);

export const hasSucceededSince = (successes: Successes, step: number, time: number): boolean =>
  Object.entries(successes).some(([lastStep, at]) => Number(lastStep) >= step && at > time);

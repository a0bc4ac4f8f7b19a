// Tells an outage of a step from a few bad records, by how many have failed there since it last succeeded.

/** The step of a death, which can be anywhere. Only a record that passes every step has passed it. */
export const EVERY_STEP = 9999;

/** More records than this in a streak are an outage. One success, too, speaks for no more than these. */
const FEW = 3;
/** Bounds the progress item, however long an operator has a streak given up. */
const MAX_KEPT = 2000;

/** The records that have failed at one step with no success of it between them. It outlasts their batches. */
interface Streak {
  offsets: number[];
  /** Only what happens after this time says anything about them. */
  changedAt: number;
  /** When an operator said that the records are at fault. */
  givenUpAt?: number | undefined;
}

/** By step. */
export type Streaks = Record<number, Streak>;

/** By the last step that a record passed: when the latest such record was started, at the earliest. */
export type Successes = Record<number, number>;

export const join = (streaks: Streaks, step: number, offset: number): void => {
  const { offsets = [], ...streak } = streaks[step] ?? {};
  streaks[step] = { ...streak, offsets: [...new Set([...offsets, offset])].slice(-MAX_KEPT), changedAt: Date.now() };
};

/** Takes a success into account. It may be a fluke in an outage, so a long streak is only shortened. */
export const shorten = (streaks: Streaks, step: number, isFailing: (offset: number) => boolean): void => {
  const offsets = streaks[step]?.offsets.filter(isFailing).slice(FEW) ?? [];
  if (offsets.length) streaks[step] = { offsets, changedAt: Date.now() };
  else delete streaks[step];
};

export const isOutageFor = (streak: Streak | undefined, offset: number): streak is Streak =>
  streak !== undefined && !streak.givenUpAt && streak.offsets.length > FEW && streak.offsets.includes(offset);

export const hasSucceededSince = (successes: Successes, step: number, time: number): boolean =>
  Object.entries(successes).some(([lastStep, at]) => Number(lastStep) >= step && at > time);

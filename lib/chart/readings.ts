// Under US Core a blood pressure is one Observation. The chart still keeps each half as a result of its own, so that a
// correction or a withdrawal reaches it by the usual rules, and joins the two only for subscribers.
import type { Observation } from 'fhir/r4.d.ts';
import { agree, type Half, isHalf, pairsAmong, type Reading, subIdOf } from '../convert/us-core/blood-pressure.ts';
import { isSameJson } from '../fhir/json.ts';
import { fold } from './fold.ts';
import type { Thing } from './grouping.ts';
import { isCorrection, latest } from './likeness.ts';
import { isProfiled } from './statement.ts';

export type HalfThing = Half & { readonly thing: Thing };

const toHalf = (thing: Thing): HalfThing[] => {
  const { type, id, history } = thing;
  const resource = type === 'Observation' && !history[0].isForeign ? fold(history) : undefined;
  return isHalf(resource) ? [{ id, observation: resource as Observation, thing }] : [];
};

/** Whether a half that is still waiting for its partner could as well be meant by one of these two. */
const isRival = (waiting: Half, a: Half, b: Half): boolean =>
  waiting.observation.effectiveDateTime === a.observation.effectiveDateTime &&
  (subIdOf(a) !== subIdOf(b) || subIdOf(waiting) === subIdOf(a));

/** With no time of day, a new value for one half alone may be of another reading, unless it says that it corrects. */
const mayHaveParted = (a: HalfThing, b: HalfThing): boolean => {
  if (a.observation.effectiveDateTime?.includes('T')) return false;
  const isNewAlone = ({ thing }: HalfThing, other: HalfThing) =>
    !isCorrection(latest(thing.history)) &&
    !isSameJson(latest(thing.history).resource?.valueQuantity, thing.history[0].resource?.valueQuantity) &&
    !other.thing.history.some(({ message }) => message.id === latest(thing.history).message.id);
  return isNewAlone(a, b) || isNewAlone(b, a);
};

/** Halves that first came together stay together, until a correction gives one of them another time or site. */
const pairsFromBirth = (halves: readonly HalfThing[]): Reading<HalfThing>[] => {
  const born = halves.flatMap((now) => {
    const [{ resource }] = now.thing.history;
    return isHalf(resource) ? { id: now.id, observation: resource as Observation, now } : [];
  });
  const pairs: Reading<HalfThing>[] = [];
  const waiting: Half[] = [];
  for (const ofMessage of Map.groupBy(born, ({ now }) => now.thing.history[0].message.id).values()) {
    const alone = new Set(ofMessage);
    for (const [a, b] of pairsAmong(ofMessage)) {
      if (!b || waiting.some((each) => isRival(each, a, b))) continue;
      alone.delete(a);
      alone.delete(b);
      if (agree(a.now, b.now) && !mayHaveParted(a.now, b.now)) pairs.push([a.now, b.now]);
    }
    waiting.push(...alone);
  }
  return pairs;
};

/** Halves of different messages are one reading only where nothing else has their time and their sub-id. */
const laterPairs = (halves: readonly HalfThing[], paired: ReadonlySet<unknown>): Reading<HalfThing>[] => {
  const timed = halves.filter(({ observation }) => observation.effectiveDateTime?.includes('T'));
  return [...Map.groupBy(timed, (half) => `${half.observation.effectiveDateTime} ${subIdOf(half)}`).values()]
    .filter((same) => same.length === 2 && !same.some((half) => paired.has(half)))
    .flatMap(pairsAmong);
};

/** For each half that the profile applies to, its reading. `things` are a section's. */
export const readingsAmong = (things: readonly Thing[]): Map<Thing, Reading<HalfThing>> => {
  const readings = new Map<Thing, Reading<HalfThing>>();
  if (!things.some(({ type, history }) => type === 'Observation' && isProfiled(history))) return readings;
  for (const halves of Map.groupBy(things.flatMap(toHalf), ({ thing }) => thing.parent).values()) {
    const first = pairsFromBirth(halves);
    const pairs = [...first, ...laterPairs(halves, new Set(first.flat()))];
    const paired = new Set(pairs.flat());
    const alone = halves.filter((half) => !paired.has(half)).map((half) => [half] as const);
    for (const reading of [...pairs, ...alone])
      if (reading.some((half) => half && isProfiled(half.thing.history)))
        for (const half of reading) if (half) readings.set(half.thing, reading);
  }
  return readings;
};

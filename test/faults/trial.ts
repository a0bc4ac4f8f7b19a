import { setTimeout as sleep } from 'node:timers/promises';
import { createFeed, seededRandom } from './feed.ts';
import { replay } from './replay.ts';
import { startRig } from './rig.ts';

/** While a fault lasts, a few more messages go this often, so that none strikes an idle pipeline. */
const TRICKLE_MS = 250;
/** A fault waits while more than this lags, or the faults would all be over before most of the feed has moved. */
const MOST_LAG = 200;

const shuffled = (items, random) =>
  items
    .map((item) => ({ item, rank: random() }))
    .sort((one, other) => one.rank - other.rank)
    .map(({ item }) => item);

/** The replay comes in the middle: there are errors by then, and faults are still to meet what it sends. */
const inOrder = (faults, random) => {
  const others = shuffled(
    faults.filter((fault) => fault !== replay),
    random,
  );
  return faults.includes(replay) ? others.toSpliced(Math.ceil(others.length / 2), 0, replay) : others;
};

/**
 * Sends a seeded feed through a new pipeline while `faults` strike in a seeded order, and gives the verdict. Where the
 * faults outlast `messages`, the feed goes on.
 */
export const runTrial = async ({ messages, seed, faults, hasFhirServer, sabotage }) => {
  const random = seededRandom(seed);
  // Faults draw as often as timing has it, so the feed has numbers of its own.
  const feed = createFeed({ size: messages, random: seededRandom(~seed), hasReplay: faults.includes(replay) });
  const started = Date.now();
  const seconds = () => Math.round((Date.now() - started) / 1000);
  const rig = await startRig({ hasFhirServer });
  const send = (count) => rig.send(Array.from({ length: count }, () => feed.next().value));
  const left = () => Math.max(messages - rig.sent.length, 0);
  try {
    await sabotage?.(rig);
    for (const { prepare } of faults) prepare?.(rig);
    for (const [index, { name, strike }] of inOrder(faults, random).entries()) {
      const share = Math.max(left() / (faults.length - index + 1), messages / faults.length / 2);
      await rig.catchUp(Math.max(share, MOST_LAG));
      console.error(`  ${seconds()} s: ${name}`);
      let isOver = false;
      const flow = async () => {
        await send(Math.ceil(share / 2));
        // A small feed trickles more slowly than a message a time, or it would not stay small.
        const pause = TRICKLE_MS * Math.max(1, 100 / share);
        for (let round = 0; !isOver; round++) {
          await send(Math.ceil(share / 100));
          // On a busy machine a fault lasts long, and the feed must not run away from the pipeline meanwhile.
          await sleep(round < 100 ? pause : 4 * pause);
        }
      };
      await Promise.all([flow(), strike(rig, random).finally(() => (isOver = true))]);
    }
    await send(left());
    for (const { finish } of faults) await finish?.(rig);
    return { ...(await rig.judge()), sent: rig.sent.length, seconds: seconds() };
  } finally {
    await rig.stop();
  }
};

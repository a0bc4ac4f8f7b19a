import { waitFor } from '../lib/tools/local/wait.ts';
import { type FeedMessage, generateFeed } from './feed.ts';
import { startNeighbours } from './neighbours/servers.ts';
import { measureLatency, subscribe } from './pipeline/latency.ts';
import { PARTITIONS, startRig } from './pipeline/rig.ts';
import { mappingOf, startPoller } from './pipeline/stages.ts';
import { atMost } from './targets.ts';

/** Well within what two cores carry, so that the figures show waiting and not a lack of processors. */
const RATE = 5;
const SECONDS = 60;
const WARM_UP_SECONDS = 20;

const source = generateFeed(Infinity);
const take = (seconds: number): FeedMessage[] => Array.from({ length: seconds * RATE }, () => source.next().value);

const summarize = (what: string, times: readonly number[]) => {
  const [median = Number.NaN, worst = Number.NaN] = [times[Math.floor(times.length / 2)], times.at(-1)];
  console.log(`${what}: median ${median.toFixed(0)} ms, worst ${worst.toFixed(0)} ms, of ${times.length} reports`);
  return { median, worst };
};

console.log(
  `From ingest to a healthy subscriber, at ${RATE} messages a second for ${SECONDS} s on ${PARTITIONS} partitions, with default settings.`,
);
console.log('Five neighbours then ask for the same reports: two hang, two take 8 s and 0.6 s, and one drips its 200.');

const [rig, neighbours] = await Promise.all([startRig(), startNeighbours()]);
const slow = startPoller(mappingOf(rig, 'deliver-slow'));
try {
  const subscriber = await subscribe(rig);
  await measureLatency(rig, subscriber, take(WARM_UP_SECONDS), RATE);
  const alone = summarize('Alone', await measureLatency(rig, subscriber, take(SECONDS), RATE));
  // The clock runs from their first notification, so the cost of finding them out is in the figures.
  await rig.operator.subscriptions.seed(neighbours.subscriptions);
  const times = await measureLatency(rig, subscriber, take(SECONDS), RATE);
  const beside = summarize('Beside them', times);
  const endedAt = Date.now();
  const haveAll = () => neighbours.haveTaken(times.length);
  await waitFor('the slow neighbours to have all', haveAll, { timeoutMs: 300_000 });
  console.log(
    `The three that answer had everything ${((Date.now() - endedAt) / 1000).toFixed(0)} s after the feed ended`,
  );
  await subscriber.close();

  atMost("the healthy subscriber's median, times its own", beside.median / alone.median, 2);
  atMost("the healthy subscriber's worst, seconds more than its own", (beside.worst - alone.worst) / 1000, 2);
} finally {
  neighbours.close();
  await slow.stop();
  await rig.stop();
}

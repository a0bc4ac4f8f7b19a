import { MAIN_LINE } from '../lib/pipeline/topology/stages.ts';
import { type FeedMessage, generateFeed } from './feed.ts';
import { runCamel } from './pipeline/camel.ts';
import { measureLatency, subscribe } from './pipeline/latency.ts';
import { type Cost, PARTITIONS, startRig } from './pipeline/rig.ts';
import { runStage, type StageCost } from './pipeline/stages.ts';
import { atLeast } from './targets.ts';

const FEED = 2000;
const WARM_UP = 6000;
/** LinuxForHealth would take minutes over the whole warm-up, and over ten times the feed. */
const SLOW_WARM_UP = 4000;
const RATE = 20;
const STEADY_SECONDS = 8;

if (process.platform !== 'linux')
  throw new Error("This benchmark reads the peers' CPU time from /proc, so it needs Linux");

const source = generateFeed(Infinity);
const take = (count: number): FeedMessage[] => Array.from({ length: count }, () => source.next().value);
const [warmUp, feed, tenfold] = [take(WARM_UP), take(FEED), take(10 * FEED)];

const row = (name: string, ...cells: (string | number | undefined)[]) =>
  console.log(
    name.padEnd(24) +
      cells.map((cell = '') => (typeof cell === 'number' ? cell.toFixed(0) : cell).padStart(13)).join(''),
  );

const printCosts = (count: number, costs: Iterable<[string, (Cost & Partial<StageCost>) | undefined]>): void => {
  const each = (seconds: number | undefined) => seconds && (seconds * 1e6) / count;
  console.log();
  row(`${count} messages`, 'records', 'messages/s', 'a CPU-second', 'CPU µs each', 'in function', 'peak MB');
  for (const [name, cost] of costs)
    if (cost)
      row(
        name,
        cost.records ?? count,
        count / cost.wallSeconds,
        count / cost.cpuSeconds,
        each(cost.cpuSeconds),
        each(cost.functionSeconds),
        cost.peakMb,
      );
};

console.log(
  `One broker over SASL_SSL, ${PARTITIONS} partitions, gzip level 1, acks from all replicas, no FHIR server, three subscriptions.`,
);
console.log(
  "Each warmed consumer works off a backlog alone. Our CPU time is the function's plus this process's, which holds the poller and the subscriber.",
);

const rig = await startRig();
try {
  const subscriber = await subscribe(rig);
  const runStages = async (messages: FeedMessage[]) => {
    console.error(`Running the stages on ${messages.length} messages`);
    await rig.send(rig.operator.settings.topics.hl7v2, messages);
    const costs = new Map<string, StageCost>();
    for (const name of MAIN_LINE) costs.set(name, await runStage(rig, name));
    if (costs.get('store')?.records !== messages.length) throw new Error('Not each message gave one bundle');
    subscriber.arrivalsOf(messages);
    return costs;
  };
  await runStages(warmUp);
  const ours = await runStages(feed);
  const oursTenfold = await runStages(tenfold);
  const latencies = new Map<number, number[]>();
  for (const rate of [RATE, 10 * RATE])
    latencies.set(rate, await measureLatency(rig, subscriber, take(rate * STEADY_SECONDS), rate));
  await subscriber.close();
  console.error('Running Camel');
  const [, converting] = await runCamel(rig, 'convert', [warmUp.slice(0, SLOW_WARM_UP), feed]);
  const [, parsing, parsingTenfold] = await runCamel(rig, 'parse', [[...warmUp, ...tenfold], feed, tenfold]);

  printCosts(FEED, [...ours, ['Camel, LinuxForHealth', converting], ["Camel, HAPI's parser", parsing]]);
  printCosts(10 * FEED, [...oursTenfold, ["Camel, HAPI's parser", parsingTenfold]]);
  console.log();
  for (const [rate, times] of latencies) {
    const at = (share: number) => times[Math.ceil(share * times.length) - 1]?.toFixed(0);
    console.log(
      `From ingest to subscriber at ${rate} messages a second: median ${at(0.5)} ms, 99th percentile ${at(0.99)} ms, of ${times.length} reports`,
    );
  }
  const times = (peer: Cost | undefined, own: typeof ours) =>
    Number(peer?.cpuSeconds) / Number(own.get('transform')?.cpuSeconds);
  console.log(
    `transform has ${times(parsingTenfold, oursTenfold).toFixed(2)} times the messages a CPU-second of Camel that only parses (aim 1)`,
  );
  atLeast("transform, times Camel with LinuxForHealth's messages a CPU-second", times(converting, ours), 10);
} finally {
  await rig.stop();
}

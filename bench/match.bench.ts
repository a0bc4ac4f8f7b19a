import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { cacheDirectory } from '../lib/core/paths.ts';
import { parseCriteria, SubscriptionIndex } from '../lib/search/index.ts';
import { MIX, mixedCriteria, observations, unindexedCriteria } from './match/workload.ts';
import { atLeast, atMost } from './targets.ts';
import { measureThroughput } from './throughput.ts';

const SIZES = [10, 1_000, 10_000, 100_000];
const RESOURCES = 2_000;
/** The clock is read once for this many resources, since reading it would be a good part of one match. */
const BATCH = 50;

const measureOurs = (criteria: readonly string[], lines: readonly string[]) => {
  const index = new SubscriptionIndex<string>();
  for (const [n, each] of criteria.entries()) index.add(`s${n}`, parseCriteria(each), each);
  const resources: object[] = lines.map((line) => JSON.parse(line));
  const batches = Array.from({ length: lines.length / BATCH }, (_, n) => resources.slice(n * BATCH, (n + 1) * BATCH));
  const { perCpuSecond, meanSize } = measureThroughput(
    batches,
    (batch) => batch.reduce((count, resource) => count + index.match(resource).length, 0),
    { warmUpSeconds: 1, roundSeconds: 0.4 },
  );
  const first = index.match(resources[0] as object).length;
  return { perCpuSecond: perCpuSecond * BATCH, matches: meanSize / BATCH, firstMatches: first };
};

/** Bundled, as a function is. The median of five. */
const measureColdStart = (size: number): number => {
  const entryPoints = [join(import.meta.dirname, 'match/cold-start.ts')];
  const outfile = join(cacheDirectory, 'bench/match-cold-start.mjs');
  buildSync({ entryPoints, outfile, bundle: true, format: 'esm', platform: 'node' });
  const input = [...observations(1, size), ...mixedCriteria(size)].join('\n');
  const runs = Array.from({ length: 5 }, () => Number(execFileSync(process.execPath, [outfile], { input })));
  return runs.sort((a, b) => a - b)[2] as number;
};

const rate = (value: number) => Number(value.toPrecision(3)).toLocaleString('en-US').padStart(12);
const inMix = (size: number) => [mixedCriteria(size), observations(RESOURCES, size)] as const;

console.log(`Resources matched a CPU second, best of five warm rounds. Subscriptions: ${MIX}.`);
console.log('Criteria and resources are parsed beforehand for all. Neither peer evaluates the ranges of quantities.\n');
const ours = new Map([100, ...SIZES].map((size) => [size, measureOurs(...inMix(size))]));
const unindexed = measureOurs(unindexedCriteria(10_000), observations(RESOURCES, 10_000));
const coldStart = measureColdStart(10_000);

// Loaded only now, so that collecting Medplum's definitions is not charged to us.
const { measureHapi, measureMedplum } = await import('./match/peers.ts');
const leads = new Map<number, number>();
console.log(['subscriptions', 'matches', 'Wardwire', 'HAPI', 'Medplum'].map((name) => name.padStart(12)).join(' '));
for (const size of SIZES) {
  const mine = ours.get(size) as ReturnType<typeof measureOurs>;
  const peers = [await measureHapi(...inMix(size)), measureMedplum(...inMix(size))];
  if (peers.some(({ firstMatches }) => firstMatches !== mine.firstMatches))
    throw new Error(`The matchers disagree: ${[mine, ...peers].map(({ firstMatches }) => firstMatches).join(', ')}`);
  const rates = peers.map(({ perCpuSecond }) => perCpuSecond);
  console.log(` ${[size, mine.matches, mine.perCpuSecond, ...rates].map(rate).join(' ')}`);
  leads.set(size, mine.perCpuSecond / Math.max(...rates));
}
console.log(`\n10,000 subscriptions that no index can serve (:above): ${rate(unindexed.perCpuSecond).trim()}\n`);

for (const [size, lead] of leads) atLeast(`times the faster peer at ${size}`, lead, size === 10_000 ? 100 : 1);
const [few, many] = [100, 100_000].map((size) => ours.get(size)?.perCpuSecond) as [number, number];
atMost('cost at 100000 over cost at 100, for the same matches', few / many, 2);
atMost('seconds that 10000 subscriptions add to a cold start', coldStart, 0.5);

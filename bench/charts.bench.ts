// The store stage under the real runner, on a chart table in memory that counts units as DynamoDB bills them.
import { randomBytes } from 'node:crypto';
import { generateFeed } from './feed.ts';
import { atMost } from './targets.ts';
import { cpuSeconds } from './throughput.ts';

// By URL, since the type checker does not cover the tests.
const fromTests = (path: string) => import(new URL(`../test/${path}`, import.meta.url).href);
const { storePipeline } = await fromTests('pipeline/store/pipeline.ts');
const { toRecord } = await fromTests('pipeline/store/messages.ts');

const BATCH = 500;
const FEED = 10_000;
const RESULTS = 10_000;
const PROBES = 300;
/** The default for `store`. */
const MEMORY_MB = 1769;

type Pipeline = ReturnType<typeof storePipeline>;

/** What each message cost on average. */
const costOf = async (pipeline: Pipeline, messages: readonly (Buffer | string)[], batch = BATCH) => {
  const { units } = pipeline.charts.table;
  const before = { ...units };
  let seconds = 0;
  for (let start = 0; start < messages.length; start += batch) {
    const records = messages.slice(start, start + batch).map((message) => toRecord(message));
    const began = cpuSeconds();
    await pipeline.run(records);
    seconds += cpuSeconds() - began;
    if (pipeline.errors().length) throw new Error(`A message was refused: ${pipeline.errors()[0].message}`);
    pipeline.told = pipeline.sent.splice(0).length;
  }
  const { length } = messages;
  return {
    write: (units.write - before.write) / length,
    read: (units.read - before.read) / length,
    seconds: seconds / length,
  };
};

const describe = ({ write, read, seconds }: Awaited<ReturnType<typeof costOf>>) =>
  `${write.toFixed(2)} write units, ${read.toFixed(2)} read units and ${Math.round(seconds * 1e6)} µs of CPU a message`;

let serial = 0;
const message = (type: string, patient: string, ...segments: string[]) =>
  [
    `MSH|^~\\&|LAB|EAST|WW|HUB|20240601120000+0000||${type}|B${++serial}|P|2.5.1`,
    `PID|1||${patient}^^^EAST^MR||Vale^Ada||19840612|F`,
    ...segments,
  ].join('\r');
const result = (patient: string, obx = `NM|2345-7^Glucose^LN||${serial % 200}|mg/dL^^UCUM`) =>
  message(
    'ORU^R01',
    patient,
    `OBR|1|P${serial}^EAST|F${serial}^LAB|2345-7^Glucose^LN|||20240601110000+0000${'|'.repeat(18)}F`,
    `OBX|1|${obx}|||||F`,
  );
const times = <Item>(length: number, make: (index: number) => Item) =>
  Array.from({ length }, (_, index) => make(index));

const feed = [...generateFeed(FEED)].map(({ bytes }) => bytes);
const busy = await costOf(storePipeline(), feed);
console.log(`${FEED} messages of the feed, in batches of ${BATCH} on one partition: ${describe(busy)}`);
console.log(`Its first 2,000, one to a batch: ${describe(await costOf(storePipeline(), feed.slice(0, 2000), 1))}`);
atMost('write units a message', busy.write, 6);
atMost('read units a message', busy.read, 4);

const pipeline = storePipeline();
await costOf(
  pipeline,
  times(RESULTS, () => result('LONG')),
);
const fresh = await costOf(
  pipeline,
  times(PROBES, (index) => result(`NEW${index}`)),
  1,
);
const long = await costOf(
  pipeline,
  times(PROBES, () => result('LONG')),
  1,
);
console.log(`A result for a new patient: ${describe(fresh)}`);
console.log(`A result for a patient with ${RESULTS}: ${describe(long)}`);
for (const name of ['seconds', 'write', 'read'] as const)
  atMost(
    `a long chart against a new one, in ${name === 'seconds' ? 'time' : `${name} units`}`,
    long[name] / fresh[name],
    1.5,
  );

await costOf(pipeline, [result('SURVIVOR')]);
const merge = await costOf(pipeline, [message('ADT^A40', 'SURVIVOR', 'MRG|LONG^^^EAST^MR')]);
if (pipeline.told < 3 * RESULTS) throw new Error(`The merge gave only ${pipeline.told} events`);
console.log(
  `Merging that patient away: ${merge.seconds.toFixed(1)} s of CPU, ${merge.write} write units and ${merge.read} read units`,
);
const pdf = randomBytes(7_500_000).toString('base64');
const report = await costOf(pipeline, [result('SURVIVOR', `ED|11502-2^Report^LN||^AP^PDF^Base64^${pdf}|`)]);
console.log(`A report of 10 MB: ${report.seconds.toFixed(1)} s of CPU and ${report.write} write units`);
atMost('peak memory in MB, with the table and the events in it', process.resourceUsage().maxRSS / 1024, MEMORY_MB);

import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { createConverter } from '../lib/convert/converter.ts';
import { generateFeed } from './feed.ts';
import { atLeast } from './targets.ts';

// By URL, since the type checker does not cover the tests.
const { storePipeline } = await import(new URL('../test/pipeline/store/pipeline.ts', import.meta.url).href);

const PATIENTS = 200;
const DELAY_MS = 20;
/** The stack's default. */
const CONCURRENCY = 32;

const converter = createConverter({ timezone: 'UTC' });
const records = [...generateFeed(5000)]
  .filter(({ type }) => /^(ADT|OR)/.test(type))
  .flatMap(({ bytes, type }) => {
    const result = converter.convert(bytes);
    return 'json' in result ? { type, key: result.key, value: Buffer.from(result.json) } : [];
  });
const admissions = records.filter(({ type }) => /^ADT\^A0[14]/.test(type)).slice(0, PATIENTS);

const secondsToStore = async (concurrency: number): Promise<number> => {
  const server = new Worker(new URL('store/slow-server.ts', import.meta.url), { workerData: { delayMs: DELAY_MS } });
  const [fhirServerUrl] = await once(server, 'message');
  const harness = storePipeline(fhirServerUrl, { concurrency });
  const start = performance.now();
  await harness.run(admissions.map(({ key, value }) => ({ key, value })));
  const seconds = (performance.now() - start) / 1000;
  await server.terminate();
  const patients = harness
    .outputs()
    .filter(({ value }: { value: string }) => JSON.parse(value).resourceType === 'Patient');
  if (patients.length !== PATIENTS) throw new Error(`${patients.length} of ${PATIENTS} patients were stored`);
  return seconds;
};

console.log(`${PATIENTS} admissions on one partition, through the stage runner and a chart table in memory,`);
console.log(`to an empty stand-in server that takes ${DELAY_MS} ms for each request.`);

const singly = await secondsToStore(1);
const overlapped = await secondsToStore(CONCURRENCY);
console.log(
  `With a server: ${singly.toFixed(2)} s one message at a time, ${overlapped.toFixed(2)} s ${CONCURRENCY} at a time`,
);
atLeast('storing, times as fast as one message at a time', singly / overlapped, 10);

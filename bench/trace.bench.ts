// How long `wardwire trace` takes among 100,000 messages. `node bench/trace.bench.ts 5000` tries fewer.
import { execFile } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { createClient } from '../lib/api/client/client.ts';
import { announceDev } from '../lib/api/client/dev-endpoint.ts';
import { sendMessages } from '../lib/api/client/send.ts';
import type { Trace } from '../lib/api/client/trace.ts';
import { modulePath } from '../lib/core/paths.ts';
import { serve } from '../lib/tools/local/http.ts';
import { operate } from '../lib/tools/local/operator.ts';
import { startPipeline } from '../lib/tools/local/pipeline.ts';
import { waitFor } from '../lib/tools/local/wait.ts';
import { generateFeed } from './feed.ts';
import { atMost } from './targets.ts';

const COUNT = Number(process.argv[2] ?? 100_000);
const TARGET_SECONDS = 2;

console.log(`${COUNT} messages go through the whole local pipeline, and their reports to a subscriber.
Timed: the command from its start to its exit, with no --since, for the oldest, a middle and the newest report.`);

const directory = await mkdtemp(join(tmpdir(), 'wardwire-trace-'));
process.env.WARDWIRE_DEV_FILE = join(directory, 'dev.json');
const subscriber = await serve(async () => ({ status: 200 }));
const pipeline = await startPipeline({ parameters: { Timezone: 'America/New_York' } });
const operator = operate(pipeline);

const timeTrace = async (option: string, id: string): Promise<number> => {
  const usage = pipeline.fleet.functions.get('api')?.usage ?? { cpuMs: 0 };
  const [start, cpuBefore] = [performance.now(), usage.cpuMs];
  const args = [modulePath('lib/tools/cli/main'), 'trace', '--local', '--json', option, id];
  const { stdout } = await promisify(execFile)(process.execPath, args, { maxBuffer: Infinity });
  const seconds = (performance.now() - start) / 1000;
  const traces = stdout
    .trim()
    .split('\n')
    .map((line): Trace => JSON.parse(line));
  if (!traces.some(({ bundle, steps }) => bundle && steps.some(({ stage }) => stage === 'deliver')))
    throw new Error(`The trace of ${id} does not reach the subscriber`);
  console.log(
    `trace ${option} ${id}: ${seconds.toFixed(2)} s, with ${Math.round(usage.cpuMs - cpuBefore)} ms of the function's CPU`,
  );
  return seconds;
};

try {
  announceDev(pipeline.api);
  const client = createClient(pipeline.api);
  await client.fhir('PUT', 'Subscription/reports', {
    resourceType: 'Subscription',
    id: 'reports',
    status: 'requested',
    reason: 'A benchmark',
    criteria: 'DiagnosticReport?',
    channel: { type: 'rest-hook', endpoint: subscriber.url },
  });
  const reports: { controlId: string; patientId: string }[] = [];
  const start = performance.now();
  await sendMessages(client, generateFeed(COUNT), ({ type, controlId, patientId }) => {
    if (type.startsWith('ORU')) reports.push({ controlId, patientId });
  });
  console.log(`Sent through the API in ${((performance.now() - start) / 1000).toFixed(1)} s`);
  await waitFor('the pipeline to drain', async () => (await operator.backlog()).isIdle, { timeoutMs: 1_800_000 });

  const seconds: number[] = [];
  for (const { controlId, patientId } of [0, reports.length >> 1, -1].flatMap((index) => reports.at(index) ?? []))
    seconds.push(await timeTrace('--control-id', controlId), await timeTrace('--patient', patientId));
  atMost(`slowest trace among ${COUNT} messages, in seconds`, Math.max(...seconds), TARGET_SECONDS);
} finally {
  operator.close();
  await pipeline.stop();
  await subscriber.close();
  await rm(directory, { recursive: true });
}

import { createClient } from '../lib/api/client/client.ts';
import { serve } from '../lib/tools/local/http.ts';
import { LocalFunction } from '../lib/tools/local/lambda/function.ts';
import { operate } from '../lib/tools/local/operator.ts';
import { type LocalPipeline, startPipeline } from '../lib/tools/local/pipeline.ts';
import { startChild } from '../lib/tools/local/processes.ts';
import { waitFor } from '../lib/tools/local/wait.ts';
import { generateFeed } from './feed.ts';
import { atMost } from './targets.ts';

const ROUNDS = 9;
const TARGET = 10;
const DURING_DEPLOYMENT_ONLY = ['admin', 'partition-guard'];

console.log(`Each bundled function, from process start to the end of its first invocation: the median of ${ROUNDS}, taking turns with a bare Node.
The event is one that the function got in a real run. The time includes its secrets, its TLS and SCRAM handshakes, and its calls to the AWS stand-ins.`);

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;

const timed = async (work: () => Promise<unknown>): Promise<number> => {
  const start = performance.now();
  await work();
  return performance.now() - start;
};

/** Sends one good and one broken message through, and keeps the first event of each function. */
const recordEvents = async (pipeline: LocalPipeline, endpoint: string): Promise<Map<LocalFunction, string>> => {
  const targets = [...pipeline.fleet.functions.values()].filter(
    ({ spec }) => !DURING_DEPLOYMENT_ONLY.includes(spec.name),
  );
  const events = new Map<LocalFunction, string>();
  for (const target of targets) {
    const invoke = target.invoke.bind(target);
    target.invoke = (event) => {
      if (!events.has(target)) events.set(target, event);
      return invoke(event);
    };
  }
  const operator = operate(pipeline);
  const channel = { type: 'rest-hook', endpoint, payload: 'application/fhir+json' };
  await operator.subscriptions.seed([
    { resourceType: 'Subscription', id: 'all', status: 'requested', reason: 'Timing', criteria: 'Patient', channel },
  ]);
  for (const value of [...generateFeed(1).map(({ bytes }) => bytes), 'not HL7']) {
    await operator.producer.send([{ topic: operator.settings.topics.hl7v2, value }]);
    await waitFor('the pipeline to drain', async () => (await operator.backlog()).isIdle);
  }
  await createClient(pipeline.api).call('read/status', {});
  await waitFor('each function to be invoked', () => events.size === targets.length);
  operator.close();
  return events;
};

const coldStart = async ({ spec }: LocalFunction, event: string): Promise<number> => {
  const fresh = new LocalFunction(spec, () => {});
  return timed(async () => {
    const { error } = await fresh.invoke(event);
    if (error) throw new Error(`${spec.name} failed: ${error}`);
  }).finally(() => fresh.kill());
};

const bareStart = ({ spec }: LocalFunction): Promise<number> =>
  timed(() => startChild([process.execPath, '--eval', ''], { env: spec.environment, onLine: () => {} }).exited);

// The first answer is a failure, so that `deliver-slow` has something to retry.
let requests = 0;
const subscriber = await serve(() => ({ status: requests++ ? 200 : 503 }));
const pipeline = await startPipeline({
  parameters: { Timezone: 'UTC', ForwardErrorsBatchingWindowSeconds: 0 },
  deployment: { partitions: 3 },
});
try {
  const events = await recordEvents(pipeline, subscriber.url);
  await pipeline.fleet.stopWhenIdle();
  for (const [target, event] of events) {
    const rounds = await Array.fromAsync({ length: ROUNDS }, async () => ({
      bare: await bareStart(target),
      cold: await coldStart(target, event),
    }));
    const [bare, cold] = [median(rounds.map((round) => round.bare)), median(rounds.map((round) => round.cold))];
    atMost(`${target.spec.name}, ${cold.toFixed(0)} ms against ${bare.toFixed(0)} ms`, cold / bare, TARGET);
  }
} finally {
  await Promise.all([pipeline.stop(), subscriber.close()]);
}

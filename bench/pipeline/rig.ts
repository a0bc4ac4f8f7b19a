import { createConverter } from '../../lib/convert/index.ts';
import { ingest } from '../../lib/pipeline/ingest/ingest.ts';
import { createTopicReader } from '../../lib/runtime/kafka/reader.ts';
import { sizeOf } from '../../lib/runtime/kafka/span.ts';
import { operate } from '../../lib/tools/local/operator.ts';
import { startPipeline } from '../../lib/tools/local/pipeline.ts';
import { waitFor } from '../../lib/tools/local/wait.ts';
import type { FeedMessage } from '../feed.ts';

export const PARTITIONS = 6;
const SENT_AT_ONCE = 2000;

export type Rig = Awaited<ReturnType<typeof startRig>>;

/** What it took one consumer to work off a backlog. */
export interface Cost {
  readonly wallSeconds: number;
  readonly cpuSeconds: number;
  readonly peakMb: number;
}

/** The deployed app on one broker, with its mappings stopped so that each stage can be run alone. */
export const startRig = async () => {
  const local = await startPipeline({
    deployment: { partitions: PARTITIONS },
    parameters: { Timezone: 'UTC' },
    kafka: { optimize: true },
    onProblem: (name, problem) => console.error(`${name}: ${problem}`),
  });
  await Promise.all(local.fleet.pollers.map((poller) => poller.stop()));
  const operator = operate(local);
  const reader = createTopicReader(async () => local.cluster.connect());
  const converter = createConverter();
  return {
    local,
    operator,
    count: async (topic: string) => sizeOf(await reader.spans(topic)),
    lag: async (groupId: string, topic: string) => sizeOf(await reader.pending(groupId, topic)),

    /** Resolves when the group has committed all of the topic. */
    async caughtUp(groupId: string, topic: string): Promise<void> {
      await waitFor(`${groupId} to catch up`, async () => !(await this.lag(groupId, topic)), { timeoutMs: 600_000 });
    },

    /** Keyed by patient, as the listener sends. */
    async send(topic: string, messages: readonly FeedMessage[]): Promise<void> {
      for (let start = 0; start < messages.length; start += SENT_AT_ONCE)
        await operator.producer.send(
          messages.slice(start, start + SENT_AT_ONCE).map(({ bytes }) => ingest(converter, topic, bytes).record),
        );
    },

    async stop(): Promise<void> {
      reader.close();
      operator.close();
      await local.stop();
    },
  };
};

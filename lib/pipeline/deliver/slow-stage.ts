import { finishAll } from '../../core/concurrency.ts';
import type { Batch, Outcome, Stage } from '../../runtime/kafka/stage.ts';
import { OutputWriter } from '../../runtime/runner/output-writer.ts';
import type { TopicPartition } from '../subscriptions/queue-items.ts';
import { CatchUp } from './catch-up.ts';
import { createDeliveryContexts, type DeliveryOptions } from './context.ts';
import { SendWindow } from './send-window.ts';
import { partitionNamedBy } from './tick.ts';

/** Delivers what `deliver` has parked. Its records are ticks, which only say where to look. */
export const createDeliverSlowStage = (options: DeliveryOptions): Stage => {
  const { bucket, producer, topics } = options;
  const contextOf = createDeliveryContexts(options);
  const destinations = { producer, errorTopic: topics.errors, auditTopic: topics.audit };
  let sendWindow: SendWindow | undefined;

  const catchUp = (batch: Batch, source: TopicPartition) => {
    const context = contextOf(batch, source);
    if (!sendWindow?.working.size) sendWindow = new SendWindow(batch, context.timeoutMs);
    // Outcomes are written in the name of `deliver`, so that traces, errors and replays are the same on both paths.
    const settle = async (outcomes: readonly Outcome[]) => {
      const writer = new OutputWriter('deliver', bucket, destinations, batch.signal);
      const entries = [];
      for (const outcome of outcomes) entries.push((await writer.write(outcome)).entry);
      await writer.flush();
      await writer.audit(source.topic, source.partition, entries);
    };
    return new CatchUp(context, sendWindow, settle).run();
  };

  return {
    open: (batch) => ({
      handle: () => ({}),
      async close(outcomes) {
        const sources = outcomes.flatMap(({ record }) => partitionNamedBy(record) ?? []);
        const distinct = new Map(sources.map((source) => [`${source.topic}:${source.partition}`, source]));
        await finishAll([...distinct.values()].map((source) => catchUp(batch, source)));
      },
    }),
  };
};

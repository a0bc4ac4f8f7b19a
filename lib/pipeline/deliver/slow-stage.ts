import { finishAll } from '../../core/concurrency.ts';
import type { Batch, Outcome, Stage } from '../../runtime/kafka/stage.ts';
import { OutputWriter } from '../../runtime/runner/output-writer.ts';
import type { Place } from '../subscriptions/queue-items.ts';
import { CatchUp } from './catch-up.ts';
import { createDeliveryContexts, type DeliveryOptions } from './context.ts';
import { placeNamedBy } from './tick.ts';
import { Turn } from './turn.ts';

/** Delivers what `deliver` has parked. Its records are ticks, which only say where to look. */
export const createDeliverSlowStage = (options: DeliveryOptions): Stage => {
  const { bucket, producer, topics } = options;
  const contextOf = createDeliveryContexts(options);
  const destinations = { producer, errorTopic: topics.errors, auditTopic: topics.audit };
  let turn: Turn | undefined;

  const catchUp = (batch: Batch, place: Place) => {
    const context = contextOf(batch, place);
    if (!turn?.working.size) turn = new Turn(batch, context.timeoutMs);
    // A notification stays a record of `deliver`, so that traces, errors and replays are the same on both paths.
    const settle = async (outcomes: readonly Outcome[]) => {
      const writer = new OutputWriter('deliver', bucket, destinations, batch.signal);
      const entries = [];
      for (const outcome of outcomes) entries.push((await writer.write(outcome)).entry);
      await writer.flush();
      await writer.audit(place.topic, place.partition, entries);
    };
    return new CatchUp(context, turn, settle).run();
  };

  return {
    open: (batch) => ({
      handle: () => ({}),
      async close(outcomes) {
        const places = outcomes.flatMap(({ record }) => placeNamedBy(record) ?? []);
        const distinct = new Map(places.map((place) => [`${place.topic}:${place.partition}`, place]));
        await finishAll([...distinct.values()].map((place) => catchUp(batch, place)));
      },
    }),
  };
};

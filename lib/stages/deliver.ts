import { createDeliveryContexts, type DeliveryOptions } from '../delivery/context.ts';
import { DeliveryBatch } from '../delivery/delivery-batch.ts';
import type { Stage } from '../kafka/stage.ts';

export const createDeliverStage = (options: DeliveryOptions): Stage => {
  const contextOf = createDeliveryContexts(options);
  return {
    laneOf: ({ key, headers }) => `${headers['wardwire-subscription']} ${key?.toString('latin1') ?? ''}`,
    open: (batch) => DeliveryBatch.open(contextOf(batch, batch)),
  };
};

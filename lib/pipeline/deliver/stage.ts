import { HEADER } from '../../core/headers.ts';
import type { Stage } from '../../runtime/kafka/stage.ts';
import { createDeliveryContexts, type DeliveryOptions } from './context.ts';
import { DeliveryBatch } from './delivery-batch.ts';

export const createDeliverStage = (options: DeliveryOptions): Stage => {
  const contextOf = createDeliveryContexts(options);
  return {
    orderingKeyOf: ({ key, headers }) => `${headers[HEADER.subscription]} ${key?.toString('latin1') ?? ''}`,
    open: (batch) => DeliveryBatch.open(contextOf(batch, batch)),
  };
};

import { connectDelivery } from '../lib/delivery/connect.ts';
import { stageHandler } from '../lib/kafka/handler.ts';
import { createDeliverSlowStage } from '../lib/stages/deliver-slow.ts';

// A tick has no outputs, cannot fail and is not worth auditing.
export const handler = stageHandler(createDeliverSlowStage(connectDelivery()), { neverProduces: true });

import { connectDelivery } from '../lib/pipeline/deliver/connect.ts';
import { createDeliverSlowStage } from '../lib/pipeline/deliver/slow-stage.ts';
import { stageHandler } from '../lib/runtime/runner/handler.ts';

// A tick has no outputs, cannot fail and is not worth auditing.
export const handler = stageHandler(createDeliverSlowStage(connectDelivery()), { neverProduces: true });

import { connectDelivery } from '../lib/pipeline/deliver/connect.ts';
import { createDeliverStage } from '../lib/pipeline/deliver/stage.ts';
import { stageHandler } from '../lib/runtime/runner/handler.ts';

export const handler = stageHandler(createDeliverStage(connectDelivery()));

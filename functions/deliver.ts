import { connectDelivery } from '../lib/delivery/connect.ts';
import { stageHandler } from '../lib/kafka/handler.ts';
import { createDeliverStage } from '../lib/stages/deliver.ts';

export const handler = stageHandler(createDeliverStage(connectDelivery()));

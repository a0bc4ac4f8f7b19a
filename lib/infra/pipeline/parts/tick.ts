import { Duration } from 'aws-cdk-lib';
import { PipelineFunction } from '../pipeline-function.ts';
import type { Platform } from '../platform.ts';

export const addTick = (platform: Platform): PipelineFunction => {
  const tick = new PipelineFunction(platform, 'tick', {
    description: 'Wakes the partitions that have parked deliveries',
    writes: [platform.topics.delivery],
    memoryMb: 512,
    timeoutSeconds: 50,
  });
  tick.grants.queues();
  tick.runEvery(Duration.minutes(1));
  return tick;
};

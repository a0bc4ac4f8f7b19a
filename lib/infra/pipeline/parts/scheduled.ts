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

export const addWatch = (platform: Platform): PipelineFunction => {
  const watch = new PipelineFunction(platform, 'watch', {
    description: 'Measures what waits for each stage, for the alarms and the partition guard',
    settings: { consumers: platform.consumersSetting },
    memoryMb: 512,
    timeoutSeconds: 60,
  });
  for (const { topic, groupId } of platform.consumers) {
    watch.user.allow('DESCRIBE', 'TOPIC', topic);
    watch.user.allow('DESCRIBE', 'GROUP', groupId);
  }
  watch.grants.queues();
  watch.runEvery(Duration.minutes(5));
  return watch;
};

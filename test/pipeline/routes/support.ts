import { OutageError } from '../../../lib/core/errors.ts';
import { planRoutes } from '../../../lib/pipeline/routes/plan/plan.ts';
import { createRouteStage } from '../../../lib/pipeline/routes/run/stage.ts';
import { resolveDeployment } from '../../../lib/pipeline/topology/deployment.ts';
import { memoryBucket } from '../../../lib/tools/testing/storage.ts';
import { meteredChartTable } from '../../support/charts.ts';
import { stageHarness } from '../../support/stage.ts';

/** Plans a route as the stack does, and runs it through the real runner. Each topic has 3 partitions, but `missing`. */
export const routeHarness = (route, { config = {}, runner, ...options } = {}) => {
  const [{ definition, settings }] = planRoutes({ routes: { test: route } }, resolveDeployment());
  const producer = {
    send: async (records) => void harness.sent.push(...records),
    async countPartitions(topic) {
      if (topic === 'missing') throw new OutageError('KAFKA_UNKNOWN_TOPIC_OR_PARTITION', 'Create the topic');
      return 3;
    },
  };
  const stage = createRouteStage(definition, {
    config,
    settings,
    producer,
    charts: () => ({ table: meteredChartTable(), bucket: memoryBucket() }),
    topics: { hl7v2: 'hl7v2.in', matching: 'matching' },
    ...options,
  });
  const harness = stageHarness(stage, runner);
  return harness;
};

/** One invocation. A record may be given as its value alone. */
export const runRoute = async (route, records, options = {}) => {
  const harness = routeHarness(route, options);
  await harness.run(
    records.map((record) => (typeof record === 'string' || Buffer.isBuffer(record) ? { value: record } : record)),
  );
  const outputs = harness.outputs();
  return {
    ...harness,
    outputs,
    values: outputs.map(({ value }) => value),
    keys: outputs.map(({ key }) => key),
    errors: harness.errors(),
  };
};

import middy from '@middy/core';
import { readSettings } from '../../core/settings.ts';
import { count, flushMetrics, logger } from '../../core/telemetry.ts';
import { openTable } from '../aws/table.ts';
import type { KafkaEvent } from '../kafka/event.ts';
import { openReader, sharedBucket, sharedProducer } from '../kafka/resources.ts';
import type { Stage } from '../kafka/stage.ts';
import type { RunnerChoices } from './options.ts';
import { createProgressStore } from './progress.ts';
import { createRunner } from './runner.ts';

export interface HandlerOptions extends RunnerChoices {
  /** @default the pipeline's own */
  readonly errorTopic?: string | undefined;
  /** For a stage that needs no error topic or audit from the runner, such as `forward-errors`. */
  readonly neverProduces?: boolean;
}

export interface LambdaContext {
  readonly awsRequestId: string;
  getRemainingTimeInMillis(): number;
}

const destinationsFor = (errorTopic: string | undefined) => {
  const { topics } = readSettings(['topics']);
  return { producer: sharedProducer(), errorTopic: errorTopic ?? topics.errors, auditTopic: topics.audit };
};

const ageSeconds = ({ records }: KafkaEvent): number =>
  Math.max(0, ...Object.values(records).map(([first]) => (first ? (Date.now() - first.timestamp) / 1000 : 0)));

/** The Lambda handler of a stage. */
export const stageHandler = (
  stage: Stage,
  { errorTopic, neverProduces, ...choices }: HandlerOptions = {},
): ((event: KafkaEvent, context: LambdaContext) => Promise<void>) => {
  const { stage: name, groupId, concurrency, table } = readSettings(['stage', 'groupId', 'concurrency', 'table']);
  const run = createRunner(stage, {
    ...choices,
    name,
    concurrency,
    progress: createProgressStore(openTable(table), groupId),
    bucket: sharedBucket(),
    reader: openReader(),
    destinations: neverProduces ? undefined : destinationsFor(errorTopic),
  });
  // Middy's early timeout is off, because it would return while requests are open. The runner has its own deadlines.
  return middy<KafkaEvent, void, Error, LambdaContext>({ timeoutEarlyInMillis: 0 })
    .use({
      before: ({ event, context }) => {
        logger.appendKeys({ requestId: context.awsRequestId });
        // Written at once, since lag matters most when the invocation never ends.
        count('RecordAgeSeconds', ageSeconds(event));
        flushMetrics();
      },
      after: flushMetrics,
      onError: flushMetrics,
    })
    .handler((event, context) => run(event, Date.now() + context.getRemainingTimeInMillis()));
};

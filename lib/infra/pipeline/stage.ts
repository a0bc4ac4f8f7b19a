import { Token } from 'aws-cdk-lib';
import type { CfnEventSourceMapping } from 'aws-cdk-lib/aws-lambda';
import { groupIdOf } from '../../pipeline/topology/deployment.ts';
import { DEFAULT_TUNING, type Tuning } from '../common/parameters.ts';
import { PipelineFunction, type PipelineFunctionProps } from './pipeline-function.ts';
import type { Platform } from './platform.ts';
import { addTrigger, type Source } from './trigger.ts';

/**
 * What a stage of your own reads and runs.
 *
 * @example
 * const props: StageProps = { description: 'Bills', entry, reads: ['fhir.bundles'], tuning: { batchSize: 50 } };
 */
export interface StageProps extends Omit<PipelineFunctionProps, 'memoryMb' | 'timeoutSeconds'> {
  /** Lambda needs a group for each topic: the first has `groupId`, and each other `<groupId>.<topic>`. */
  readonly reads: readonly string[];
  /** @default from the deployment's `groupIds`, else `<deployment>.<name>` */
  readonly groupId?: string | undefined;
  /** `earliest`, `latest` or an ISO time. @default earliest */
  readonly startingPosition?: string | undefined;
  /** Where its failures go. It is created, and archived by `forward-errors`. @default the deployment's */
  readonly errorTopic?: string | undefined;
  /** False for a stage that writes to no topic, not even errors or audit. @default true */
  readonly produces?: boolean | undefined;
  /** Laid over the defaults that a route has too. */
  readonly tuning?: Partial<Tuning> | undefined;
}

/**
 * A function that Kafka triggers and the stage runner drives: a built-in stage or a route.
 *
 * @example
 * new Stage(platform, 'billing', { description: 'Bills', entry, reads: [platform.topics.bundles] });
 */
export class Stage extends PipelineFunction {
  readonly sources: readonly Source[];
  readonly triggers: readonly CfnEventSourceMapping[];
  readonly tuning: Tuning;

  constructor(platform: Platform, name: string, props: StageProps) {
    const { topics, deployment } = platform;
    const { groupId = groupIdOf(deployment, name), errorTopic = topics.errors, startingPosition = 'earliest' } = props;
    const tuning = { ...DEFAULT_TUNING, ...props.tuning };
    super(platform, name, {
      ...props,
      memoryMb: tuning.memoryMb,
      timeoutSeconds: tuning.timeoutSeconds,
      settings: {
        groupId,
        concurrency: Token.isUnresolved(tuning.concurrency)
          ? Token.asString(tuning.concurrency)
          : `${tuning.concurrency}`,
        topics: JSON.stringify({ ...topics, errors: errorTopic }),
        ...props.settings,
      },
    });
    this.tuning = tuning;
    this.sources = props.reads.map((topic, index) => ({ topic, groupId: index ? `${groupId}.${topic}` : groupId }));
    this.triggers = this.sources.map((source) => addTrigger(platform, this, source, { tuning, startingPosition }));
    platform.stages.push(this);

    this.grants.items(`progress#${groupId}#`, 'Query', 'PutItem', 'UpdateItem');
    this.grants.objects('bodies/', 'GetObject');
    if (props.produces === false) return;
    this.grants.objects('bodies/', 'PutObject');
    this.user.allowWrite(errorTopic, topics.audit);
    platform.data.kafka.addTopic(errorTopic);
    platform.errorTopics.add(errorTopic);
  }
}

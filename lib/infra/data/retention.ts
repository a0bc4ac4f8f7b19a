import { CfnMapping, Stack, Token } from 'aws-cdk-lib';
import { StringParameter } from 'aws-cdk-lib/aws-ssm';
import { Construct } from 'constructs';
import { RESOURCE_PARAMETERS } from '../../core/parameters.ts';
import { MAX_PARKED_DAYS } from '../../pipeline/deliver/attempt-history.ts';
import { DAY_MS, SEGMENT_DAYS } from '../admin/topic-configs.ts';
import { declareParameters } from '../common/parameters.ts';

const TOPIC_DAYS = RESOURCE_PARAMETERS.Retention.retentionDays.values;
export const LONGEST_TOPIC_DAYS = Math.max(...TOPIC_DAYS);

/** A template cannot multiply, so this lists each choice of days with what follows from it. */
const lookUp = (scope: Construct, id: string, choice: string, derive: (days: number) => number) => {
  const mapping = Object.fromEntries(TOPIC_DAYS.map((days) => [days, { value: `${derive(days)}` }]));
  return new CfnMapping(scope, id, { mapping, lazy: false }).findInMap(choice, 'value');
};

/** How long patient data is kept. */
export class Retention extends Construct {
  readonly #topicDays: string;
  #topicMs: string | undefined;
  readonly archiveDays: number;
  /**
   * How long large bodies are kept. A body is written again with each record that points to it, so it need only outlast
   * the topics' retention.
   */
  readonly bodyDays: number;
  /**
   * How long a parked body that a crash left behind is kept. Delivery deletes all others sooner, even after the longest
   * outage.
   */
  readonly parkedDays: number;
  /**
   * The SSM parameter from which the other stack reads the topics' retention. An export would not do, since it cannot
   * change while it is in use.
   */
  readonly parameterName: string;

  constructor(scope: Construct, id: string, deploymentName: string) {
    super(scope, id);
    const { retentionDays, archiveRetentionDays } = declareParameters(Stack.of(this), 'Retention');
    const topicDays = retentionDays.valueAsString;
    this.#topicDays = topicDays;
    this.archiveDays = Token.asNumber(archiveRetentionDays.valueAsString);
    this.bodyDays = Token.asNumber(lookUp(this, 'BodyDays', topicDays, (count) => count + SEGMENT_DAYS + 1));
    this.parkedDays = Token.asNumber(lookUp(this, 'ParkedDays', topicDays, (count) => MAX_PARKED_DAYS + count));
    this.parameterName = `/wardwire/${deploymentName}/retention-days`;
    new StringParameter(this, 'Days', { parameterName: this.parameterName, stringValue: topicDays });
  }

  /** Made on demand, since self-managed Kafka has no topic in this stack. */
  get topicMs(): string {
    this.#topicMs ??= lookUp(this, 'TopicMs', this.#topicDays, (count) => count * DAY_MS);
    return this.#topicMs;
  }
}

import { CfnMapping, Stack, Token } from 'aws-cdk-lib';
import { StringParameter } from 'aws-cdk-lib/aws-ssm';
import { Construct } from 'constructs';
import { MAX_PARKED_DAYS } from '../../pipeline/deliver/retention.ts';
import { DAY_MS, SEGMENT_DAYS } from '../admin/topic-configs.ts';
import { ParameterGroup } from '../parameters.ts';

// A template cannot multiply, so each choice is listed with what follows from it.
const TOPIC_DAYS = [3, 7, 14, 30, 60, 90];
const ARCHIVE_DAYS = [90, 180, 365, 730, 1095, 2190, 3650];
export const LONGEST_TOPIC_DAYS = Math.max(...TOPIC_DAYS);

const lookUp = (scope: Construct, id: string, choices: number[], choice: string, derive: (days: number) => number) => {
  const mapping = Object.fromEntries(choices.map((days) => [days, { value: `${derive(days)}` }]));
  return new CfnMapping(scope, id, { mapping, lazy: false }).findInMap(choice, 'value');
};

/** How long patient data is kept. */
export class Retention extends Construct {
  readonly #topicDays: string;
  #topicMs: string | undefined;
  readonly archiveDays: number;
  /** Each new pointer writes its body again, so a body need only outlast a topic's retention. */
  readonly bodyDays: number;
  /** For what a crash leaves behind. Delivery removes the rest sooner, even after the longest outage. */
  readonly parkedDays: number;
  /** Where the other stack reads the topics' retention. An export could never change while in use. */
  readonly parameterName: string;

  constructor(scope: Construct, id: string, deploymentName: string) {
    super(scope, id);
    const group = new ParameterGroup(Stack.of(this), 'Retention');
    const days = (name: string, description: string, choices: number[], usual: number) =>
      group.text(name, description, { default: `${usual}`, allowedValues: choices.map(String) });
    const topicDays = days(
      'RetentionDays',
      'Days that topics keep records, and so the longest outage that loses nothing',
      TOPIC_DAYS,
      14,
    );
    const archiveDays = days(
      'ArchiveRetentionDays',
      'Days that the archive keeps records which failed',
      ARCHIVE_DAYS,
      365,
    );

    this.#topicDays = topicDays;
    this.archiveDays = Token.asNumber(archiveDays);
    this.bodyDays = Token.asNumber(
      lookUp(this, 'BodyDays', TOPIC_DAYS, topicDays, (count) => count + SEGMENT_DAYS + 1),
    );
    this.parkedDays = Token.asNumber(
      lookUp(this, 'ParkedDays', TOPIC_DAYS, topicDays, (count) => MAX_PARKED_DAYS + count),
    );
    this.parameterName = `/wardwire/${deploymentName}/retention-days`;
    new StringParameter(this, 'Days', { parameterName: this.parameterName, stringValue: topicDays });
  }

  /** Made on demand, since self-managed Kafka has no topic in this stack. */
  get topicMs(): string {
    this.#topicMs ??= lookUp(this, 'TopicMs', TOPIC_DAYS, this.#topicDays, (count) => count * DAY_MS);
    return this.#topicMs;
  }
}

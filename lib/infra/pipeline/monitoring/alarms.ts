import { Alarm, type AlarmProps, ComparisonOperator, TreatMissingData } from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { Construct } from 'constructs';
import type { Platform } from '../platform.ts';

export interface AlarmSpec
  extends Pick<AlarmProps, 'metric' | 'datapointsToAlarm' | 'comparisonOperator' | 'treatMissingData'> {
  /** What is wrong, as the alert will say it. */
  readonly meaning: string;
  /** The stage or feed, where there is one alarm of this kind for each. */
  readonly subject?: string | undefined;
  /** The alarm fires above it. @default 0 */
  readonly threshold?: number;
  /** @default 1 */
  readonly evaluationPeriods?: number;
}

/** The deployment's alarms. Each tells the alert topic when it fires and when it clears. */
export class Alarms extends Construct {
  readonly all: Alarm[] = [];
  readonly #platform: Platform;

  constructor(platform: Platform) {
    super(platform.stack, 'Alarms');
    this.#platform = platform;
  }

  /** `kind` is also the alarm's heading in the runbook. */
  add(kind: string, { meaning, subject, ...props }: AlarmSpec): Alarm {
    const { deployment, data } = this.#platform;
    const name = subject ? `${kind}/${subject}` : kind;
    const alarm = new Alarm(this, name, {
      alarmName: `${deployment.name}/${name}`,
      alarmDescription: `${meaning} See "${kind}" in Wardwire's docs/runbook.md.`,
      threshold: 0,
      evaluationPeriods: 1,
      comparisonOperator: ComparisonOperator.GREATER_THAN_THRESHOLD,
      treatMissingData: TreatMissingData.NOT_BREACHING,
      ...props,
    });
    alarm.addAlarmAction(new SnsAction(data.alerts));
    alarm.addOkAction(new SnsAction(data.alerts));
    this.all.push(alarm);
    return alarm;
  }
}

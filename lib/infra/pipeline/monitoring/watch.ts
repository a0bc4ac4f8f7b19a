import { CfnCondition, Duration, Fn } from 'aws-cdk-lib';
import { ComparisonOperator, MathExpression, TreatMissingData } from 'aws-cdk-lib/aws-cloudwatch';
import { CfnSubscription } from 'aws-cdk-lib/aws-sns';
import { declareParameters } from '../../common/parameters.ts';
import type { Platform } from '../platform.ts';
import type { Stage } from '../stage.ts';
import { anyStage, MINUTE, ownMetric, recordAge, waitingRecords, worstBroker } from './metrics.ts';

const DISK_PERCENT = 80;

const sendAlertsByEmail = ({ stack, data }: Platform, endpoint: string): void => {
  const subscription = new CfnSubscription(stack, 'AlertSubscription', {
    topicArn: data.alerts.topicArn,
    protocol: 'email',
    endpoint,
  });
  subscription.cfnOptions.condition = new CfnCondition(stack, 'HasAlertEmail', {
    expression: Fn.conditionNot(Fn.conditionEquals(endpoint, '')),
  });
};

const watchStage = (platform: Platform, stage: Stage, lagSeconds: number): void => {
  const { alarms } = platform;
  alarms.add('lag', {
    subject: stage.name,
    meaning: `Records wait too long for ${stage.name}.`,
    metric: recordAge(platform, stage),
    threshold: lagSeconds,
    evaluationPeriods: 2,
  });
  alarms.add('lag-near-retention', {
    subject: stage.name,
    meaning: `Records have waited for ${stage.name} for half of their retention, at whose end they are lost.`,
    metric: ownMetric(platform, 'watch', 'RecordsNearExpiry', {
      statistic: 'Maximum',
      dimensionsMap: { stage: stage.name },
    }),
    // A missing measurement does not clear the alarm, since the records may still be waiting.
    treatMissingData: TreatMissingData.IGNORE,
  });
  for (const source of stage.sources)
    alarms.add('trigger-stopped', {
      subject: `${stage.name}/${source.topic}`,
      meaning: `Records wait on ${source.topic}, and ${stage.name} is not being invoked.`,
      metric: new MathExpression({
        expression: 'IF(FILL(invocations, 0) == 0, waiting, 0)',
        usingMetrics: {
          invocations: stage.lambda.metricInvocations(),
          waiting: waitingRecords(platform, stage, source),
        },
        label: 'Records that nothing reads',
      }),
      evaluationPeriods: 4,
    });
};

const watchFeeds = (platform: Platform, silenceMinutes: number): void => {
  const feeds = Object.keys(platform.config.feeds ?? {}).filter((feed) => feed !== '*');
  for (const feed of [undefined, ...feeds])
    platform.alarms.add('feed-silent', {
      subject: feed,
      meaning: `No message has come from ${feed ?? 'any feed'}.`,
      metric: ownMetric(platform, 'transform', feed ? 'FeedMessages' : 'RecordsHandled', {
        period: MINUTE,
        dimensionsMap: feed ? { feed } : {},
      }),
      comparisonOperator: ComparisonOperator.LESS_THAN_OR_EQUAL_TO_THRESHOLD,
      treatMissingData: TreatMissingData.BREACHING,
      evaluationPeriods: silenceMinutes,
    });
  platform.alarms.add('input-not-keyed', {
    meaning: "A sender does not key its messages by patient, so a patient's order is not assured.",
    metric: ownMetric(platform, 'transform', 'InputNotKeyedByPatient'),
  });
};

const watchFailures = (platform: Platform): void => {
  const { alarms, functions } = platform;
  // A failure of admin fails the deployment that called it.
  for (const { name, lambda } of functions.filter((candidate) => candidate.name !== 'admin'))
    alarms.add('function-failing', {
      subject: name,
      meaning: `${name} keeps failing.`,
      metric: lambda.metricErrors(),
      evaluationPeriods: 3,
      datapointsToAlarm: 2,
    });
  alarms.add('partition-waits', {
    meaning: 'Several records in a row have failed at one step, so their partition waits.',
    // A step that hangs is counted once for each timeout, which can be 14 minutes.
    metric: anyStage(platform, 'PartitionWaits', Duration.minutes(15)),
  });
  alarms.add('record-skipped', {
    meaning: 'Lambda passed over a record that is too large for an event.',
    metric: anyStage(platform, 'RecordsSkipped'),
  });
  alarms.add('errors', {
    meaning: 'Records failed, and were archived.',
    metric: ownMetric(platform, 'forward-errors', 'ErrorsArchived'),
  });
  alarms.add('subscription-unreadable', {
    meaning: 'A stored subscription matches nothing, because its criteria are no longer accepted.',
    metric: ownMetric(platform, 'match', 'UnreadableSubscriptions'),
  });
  alarms.add('parked', {
    meaning: 'Notifications have waited for a subscriber for a quarter of an hour.',
    metric: ownMetric(platform, 'tick', 'ParkedBacklog', { statistic: 'Maximum' }),
    evaluationPeriods: 3,
  });
};

const watchBrokers = ({ alarms }: Platform, clusterArn: string): void => {
  alarms.add('disk', {
    meaning: `A broker's disk is over ${DISK_PERCENT}% full.`,
    metric: worstBroker(clusterArn, 'KafkaDataLogsDiskUsed'),
    threshold: DISK_PERCENT,
  });
  alarms.add('under-replicated', {
    meaning: 'Partitions have lacked a copy for half an hour, which is longer than patching takes.',
    metric: worstBroker(clusterArn, 'UnderReplicatedPartitions'),
    evaluationPeriods: 6,
  });
};

export const watchPipeline = (platform: Platform): void => {
  const { alertEmail, lagAlarmSeconds, feedSilenceMinutes } = declareParameters(platform.stack, 'Alerts');
  sendAlertsByEmail(platform, alertEmail.valueAsString);
  for (const stage of platform.stages) watchStage(platform, stage, lagAlarmSeconds.valueAsNumber);
  watchFeeds(platform, feedSilenceMinutes.valueAsNumber);
  watchFailures(platform);
  const { clusterArn } = platform.data.kafka;
  if (clusterArn) watchBrokers(platform, clusterArn);
};

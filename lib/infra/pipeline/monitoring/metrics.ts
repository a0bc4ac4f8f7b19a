import { Duration, Fn } from 'aws-cdk-lib';
import { type IMetric, MathExpression, Metric, type MetricOptions } from 'aws-cdk-lib/aws-cloudwatch';
import { METRIC_NAMESPACE, type MetricName } from '../../../core/metric-names.ts';
import type { Platform } from '../platform.ts';
import type { Stage } from '../stage.ts';
import type { Source } from '../trigger.ts';

export const MINUTE = Duration.minutes(1);

/** A metric that one of our functions emits, by default summed over five minutes. */
export const ownMetric = (
  { deployment }: Platform,
  service: string,
  metricName: MetricName,
  options: MetricOptions = {},
): Metric =>
  new Metric({
    namespace: METRIC_NAMESPACE,
    metricName,
    statistic: 'Sum',
    ...options,
    dimensionsMap: { environment: deployment.name, service, ...options.dimensionsMap },
  });

/** Summed over every stage by a query, since an alarm for each would leave a stack room for fewer routes. */
export const anyStage = ({ deployment }: Platform, metricName: MetricName, period?: Duration): IMetric =>
  new MathExpression({
    label: metricName,
    expression: `SELECT SUM(${metricName}) FROM SCHEMA("${METRIC_NAMESPACE}", environment, service) WHERE environment = '${deployment.name}'`,
    period,
  });

/** How long the oldest record that a stage was handed had waited. */
export const recordAge = (platform: Platform, { name }: Stage): Metric =>
  ownMetric(platform, name, 'RecordAgeSeconds', { statistic: 'Maximum' });

const clusterNameOf = (clusterArn: string) => Fn.select(1, Fn.split('/', clusterArn));

/** Records that wait, which `watch` knows even when Lambda has stopped polling. */
export const waitingRecords = (platform: Platform, { name }: Stage, { topic }: Source): Metric =>
  ownMetric(platform, 'watch', 'RecordsWaiting', { statistic: 'Maximum', dimensionsMap: { stage: name, topic } });

/** The highest value among the brokers. It is a query, since a parameter sets how many brokers there are. */
export const worstBroker = (clusterArn: string, metricName: string): IMetric =>
  new MathExpression({
    label: metricName,
    expression: `SELECT MAX(${metricName}) FROM SCHEMA("AWS/Kafka", "Broker ID", "Cluster Name") WHERE "Cluster Name" = '${clusterNameOf(clusterArn)}'`,
  });

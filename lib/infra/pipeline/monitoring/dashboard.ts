import { Aws } from 'aws-cdk-lib';
import { AlarmStatusWidget, Dashboard, GraphWidget, type IMetric, type Metric } from 'aws-cdk-lib/aws-cloudwatch';
import type { MetricName } from '../../../core/metric-names.ts';
import type { Platform } from '../platform.ts';
import type { Stage } from '../stage.ts';
import { ownMetric, recordAge, waitingRecords, worstBroker } from './metrics.ts';

const ALARMS_PER_WIDGET = 100;

const graph = (title: string, left: IMetric[]) =>
  new GraphWidget({ title, left, width: 8, leftYAxis: { min: 0, showUnits: false } });

export const addDashboard = (platform: Platform): Dashboard => {
  const { stack, stages, deployment, alarms, data } = platform;
  const byStage = (title: string, metricOf: (stage: Stage) => Metric) =>
    graph(
      title,
      stages.map((stage) => metricOf(stage).with({ label: stage.name })),
    );
  const counts = (service: string, ...names: MetricName[]) => names.map((name) => ownMetric(platform, service, name));
  const { clusterArn } = data.kafka;

  // Dashboards share one namespace across Regions.
  const dashboard = new Dashboard(stack, 'Dashboard', { dashboardName: `${deployment.name}-${Aws.REGION}` });
  for (let start = 0; start < alarms.all.length; start += ALARMS_PER_WIDGET)
    dashboard.addWidgets(
      new AlarmStatusWidget({
        title: 'Alarms',
        alarms: alarms.all.slice(start, start + ALARMS_PER_WIDGET),
        width: 24,
        height: 6,
      }),
    );
  dashboard.addWidgets(
    byStage('Records handled', ({ name }) => ownMetric(platform, name, 'RecordsHandled')),
    byStage('Seconds that records waited', (stage) => recordAge(platform, stage)),
    graph(
      'Records waiting',
      stages.flatMap((stage) =>
        stage.sources.map((source) =>
          waitingRecords(platform, stage, source).with({ label: `${stage.name}: ${source.topic}` }),
        ),
      ),
    ),
    byStage('Records that failed', ({ name }) => ownMetric(platform, name, 'RecordsFailed')),
    byStage('Batches that were repeated', ({ lambda }) => lambda.metricErrors()),
    byStage('Repeats of partitions that wait', ({ name }) => ownMetric(platform, name, 'PartitionWaits')),
    byStage('Records that Lambda passed over', ({ name }) => ownMetric(platform, name, 'RecordsSkipped')),
    byStage('Milliseconds a batch, 99th percentile', ({ lambda }) => lambda.metricDuration({ statistic: 'p99' })),
    graph('Conversion', counts('transform', 'MessagesIgnored', 'ConversionWarnings', 'InputNotKeyedByPatient')),
    graph('Delivery', [
      ...counts('match', 'Matches'),
      ...counts('deliver', 'Delivered', 'DeliveryFailures', 'NotificationsParked'),
      ...counts('deliver-slow', 'Delivered', 'DeliveryFailures').map((metric) =>
        metric.with({ label: `${metric.metricName}, after parking` }),
      ),
    ]),
    graph('Parked', [ownMetric(platform, 'tick', 'ParkedBacklog', { statistic: 'Maximum' })]),
  );
  if (clusterArn)
    dashboard.addWidgets(
      graph('Fullest disk, percent', [worstBroker(clusterArn, 'KafkaDataLogsDiskUsed')]),
      graph('Under-replicated partitions', [worstBroker(clusterArn, 'UnderReplicatedPartitions')]),
      graph('Busiest processor, percent', [worstBroker(clusterArn, 'CpuUser')]),
    );
  return dashboard;
};

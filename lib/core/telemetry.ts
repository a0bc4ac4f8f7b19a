import { Logger } from '@aws-lambda-powertools/logger';
import { Metrics } from '@aws-lambda-powertools/metrics';
import { METRIC_NAMESPACE, type MetricName } from './metric-names.ts';
import { variableOf } from './settings.ts';

// These variables may be unset, since the library and the CLI load this file too, outside any Lambda function.
const service = process.env[variableOf('stage')] ?? 'wardwire';
const environment = process.env[variableOf('environment')] ?? 'none';
const logLevel = (process.env[variableOf('logLevel')] || 'INFO') as 'INFO';

/** Never hand it a record, a key, a secret or a foreign error: pass those errors through `describeSafely`. */
export const logger = new Logger({ serviceName: service, logLevel, persistentKeys: { environment } });

const metrics = new Metrics({ namespace: METRIC_NAMESPACE, serviceName: service, defaultDimensions: { environment } });

type Dimensions = Readonly<Record<string, string>>;
const totals = new Map<string, { name: MetricName; value: number; dimensions: Dimensions }>();

/** Adds to a metric, whose total is written at the next flush. Dimensions must come from a small, closed set. */
export const count = (name: MetricName, value = 1, dimensions: Dimensions = {}): void => {
  const id = name + Object.values(dimensions).join();
  const total = totals.get(id);
  if (total) total.value += value;
  else totals.set(id, { name, value, dimensions });
};

export const flushMetrics = (): void => {
  for (const { name, value, dimensions } of totals.values()) {
    const metric = metrics.singleMetric();
    for (const [dimension, label] of Object.entries(dimensions)) metric.addDimension(dimension, label);
    metric.addMetric(name, 'Count', value);
  }
  totals.clear();
};

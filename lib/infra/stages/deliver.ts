import type { Platform } from '../platform.ts';
import { Stage } from '../stage.ts';
import { TUNING_BOUNDS } from '../tuning.ts';

/** Adds `deliver`, and `deliver-slow`, which has the same Kafka user, rights and parameters. */
export const addDeliver = (platform: Platform): void => {
  const { topics, parameters, deployment } = platform;
  const { allowedEndpoints, deliveryRetryHours, deliveryTimeoutSeconds, deliveryPatienceSeconds } = parameters;
  const { endpointConcurrency, fhirServerUrl, fhirServerSecretArn } = parameters;
  const both = {
    user: 'deliver',
    writes: [...deployment.topics.subscribers, topics.slow],
    callsOutside: true,
    settings: {
      allowedEndpoints,
      deliveryRetryHours,
      deliveryTimeoutSeconds,
      deliveryPatienceSeconds,
      endpointConcurrency,
      partitions: `${deployment.partitions}`,
      fhirServerUrl,
      fhirServerSecretArn,
    },
  };
  const deliver = new Stage(platform, 'deliver', {
    ...both,
    description: 'Delivers notifications to subscribers, in order for each patient',
    reads: [topics.delivery],
    // A whole batch at once, so that records which wait for a busy endpoint take no place from the others.
    tuning: { concurrency: 500 },
  });
  const slow = new Stage(platform, 'deliver-slow', {
    ...both,
    description: 'Delivers what was parked for slow and failing subscribers',
    reads: [topics.slow],
    // One turn answers all the ticks that came during the last.
    tuning: { ...deliver.tuning, batchSize: TUNING_BOUNDS.batchSize.max, batchingWindowSeconds: 0 },
  });
  for (const { grants } of [deliver, slow]) {
    grants.items('subscription', 'GetItem', 'Query');
    grants.items('parked#', 'Query', 'GetItem', 'PutItem', 'DeleteItem', 'BatchWriteItem');
    grants.objects('parked/', 'GetObject', 'PutObject', 'DeleteObject');
    grants.fhirServer();
  }
};

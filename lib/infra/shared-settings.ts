import type { Stack } from 'aws-cdk-lib';
import type { SettingName } from '../core/settings.ts';
import { LONGEST } from './limits.ts';
import { ParameterGroup } from './parameters.ts';

export type SettingValues = Partial<Record<SettingName, string>>;

/** The parameters that more than one function reads, under the names of the settings that carry them. */
export const settingParameters = (stack: Stack, retentionParameterName: string) => {
  const feeds = new ParameterGroup(stack, 'Feeds');
  const timezone = feeds.text('Timezone', 'The IANA zone of times that carry no offset, such as America/Chicago', {
    allowedPattern:
      'UTC|(Africa|America|Antarctica|Arctic|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc|US|Canada)(/[A-Za-z0-9_+-]+){1,2}',
    constraintDescription: 'must be an IANA zone, such as America/Chicago or UTC',
  });
  const processingIds = feeds.text(
    'ProcessingIds',
    'The values of MSH-11 to convert: P production, T training, D debugging',
    {
      default: 'P',
      allowedPattern: '[A-Z](, ?[A-Z])*',
      constraintDescription: 'must be letters with commas between them, such as P,T',
    },
  );

  const delivery = new ParameterGroup(stack, 'Delivery');
  const allowedEndpoints = delivery.text(
    'AllowedEndpoints',
    'Hosts and address ranges, with commas between them, that subscribers may use although they are private or plain HTTP',
    { default: '', maxLength: LONGEST.allowedEndpoints },
  );
  const deliveryRetryHours = delivery.number(
    'DeliveryRetryHours',
    'Hours for which a failing notification is retried',
    { default: 72, min: 0.0001, max: 720 },
  ).valueAsString;
  const deliveryTimeoutSeconds = delivery.number('DeliveryTimeoutSeconds', 'Seconds that a subscriber has to answer', {
    default: 10,
    min: 1,
    max: 25,
  }).valueAsString;
  const deliveryPatienceSeconds = delivery.number(
    'DeliveryPatienceSeconds',
    'Seconds that a batch waits for one subscriber, before the rest goes by the slow path',
    { default: 1, min: 0.1, max: 25 },
  ).valueAsString;
  const endpointConcurrency = delivery.number(
    'EndpointConcurrency',
    'Requests that one invocation keeps open to one subscriber',
    { default: 32, min: 1, max: 500 },
  ).valueAsString;

  const mentions = delivery.choice(
    'Mentions',
    'Whether subscribers are sent a patient or a doctor that messages only mention. With auto, not after an upgrade from 0.1.0',
    ['auto', 'send', 'withhold'],
  );

  const all = new ParameterGroup(stack, 'All functions');
  const logLevel = all.choice('LogLevel', 'The least that is logged. No level logs patient data', [
    'INFO',
    'DEBUG',
    'WARN',
    'ERROR',
  ]);
  const compression = all.choice(
    'Compression',
    'How records are compressed. AWS does not say that its poller reads zstd',
    ['gzip', 'zstd', 'none'],
  );
  const retentionDays = all.text(
    'RetentionDaysSource',
    "Where the data stack's RetentionDays is read from. Leave it as it is",
    {
      type: 'AWS::SSM::Parameter::Value<String>',
      default: retentionParameterName,
    },
  );

  return {
    timezone,
    processingIds,
    allowedEndpoints,
    deliveryRetryHours,
    deliveryTimeoutSeconds,
    deliveryPatienceSeconds,
    endpointConcurrency,
    mentions,
    logLevel,
    compression,
    retentionDays,
  } satisfies SettingValues;
};

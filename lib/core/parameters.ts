// Every CloudFormation parameter. The stacks declare them from here, and the functions' settings take their types and
// defaults from here. A parameter's name is its key with a capital: `timezone` is `Timezone`.
import {
  choice,
  count,
  fractionalNumber,
  list,
  type ParameterGroup,
  type SettingParameter,
  text,
  url,
  wholeNumber,
} from './parameter-kinds.ts';

/** The longest value that still leaves room in a function's 4 kB of settings. */
const MAX_SERVER_SETTING = 250;
// These are lists, since a template can neither compare nor multiply numbers.
const DISK_GIB = [10, 50, 100, 250, 500, 1000, 2000, 4000, 8000, 16_384];
const TOPIC_DAYS = [3, 7, 14, 30, 60, 90];
const ARCHIVE_DAYS = [90, 180, 365, 730, 1095, 2190, 3650];

/** By their headings in the CloudFormation console. Each becomes a setting of the functions that `readBy` names. */
export const SETTING_PARAMETERS = {
  'FHIR server (optional)': {
    fhirServerUrl: {
      description: 'The base URL of a FHIR R4 server to write bundles to',
      default: '',
      maxLength: MAX_SERVER_SETTING,
      pattern: '(https://(?!healthlake\\.)[^\\s@?#]+|http://(127\\.0\\.0\\.1|localhost)(:\\d+)?(/[^\\s@?#]*)?)?',
      expected: 'empty, or an https URL with no password or query, and not HealthLake, whose search lags',
      schema: url.optional(),
      readBy: ['users of the FHIR server', 'api'],
    },
    fhirServerSecretArn: {
      description: 'The secret that says how to authenticate to it',
      default: '',
      maxLength: MAX_SERVER_SETTING,
      pattern: '(arn:[a-z-]+:secretsmanager:[a-z0-9-]+:\\d{12}:secret:[\\w/+=.@-]+-\\w{6})?',
      expected: "empty, or a secret's whole ARN with its last six characters",
      schema: text.optional(),
      readBy: ['users of the FHIR server'],
    },
  },
  Feeds: {
    timezone: {
      description: 'The IANA zone of times that carry no offset, such as America/Chicago',
      pattern:
        'UTC|(Africa|America|Antarctica|Arctic|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc|US|Canada)(/[A-Za-z0-9_+-]+){1,2}',
      expected: 'an IANA zone, such as America/Chicago or UTC',
      schema: text.optional(),
      readBy: ['transform', 'match', 'api', 'every route'],
    },
    processingIds: {
      description: 'The values of MSH-11 to convert: P production, T training, D debugging',
      default: 'P',
      pattern: '[A-Z](, ?[A-Z])*',
      expected: 'letters with commas between them, such as P,T',
      // Only a local run leaves it unset, and then every message is converted.
      schema: list.optional(),
      readBy: ['transform', 'api', 'every route'],
    },
  },
  Delivery: {
    allowedEndpoints: {
      description:
        'Hosts and address ranges, with commas between them, that subscribers may use although they are private or plain HTTP',
      default: '',
      maxLength: 1000,
      schema: list.default([]),
      readBy: ['deliver', 'api'],
    },
    deliveryRetryHours: {
      description: 'Hours for which a failing notification is retried',
      ...fractionalNumber({ default: 72, min: 0.0001, max: 720 }),
      readBy: ['deliver'],
    },
    deliveryTimeoutSeconds: {
      description: 'Seconds that a subscriber has to answer',
      ...wholeNumber({ default: 10, min: 1, max: 25 }),
      readBy: ['deliver', 'api'],
    },
    deliveryPatienceSeconds: {
      description: 'Seconds that a batch waits for one subscriber, before the rest goes by the slow path',
      ...fractionalNumber({ default: 1, min: 0.1, max: 25 }),
      readBy: ['deliver'],
    },
    endpointConcurrency: {
      description: 'Requests that one invocation keeps open to one subscriber',
      ...wholeNumber({ default: 32, min: 1, max: 500 }),
      readBy: ['deliver'],
    },
    mentions: {
      description:
        'Whether subscribers are sent a patient or a doctor that messages only mention. With auto, not after an upgrade from 0.1.0',
      ...choice('auto', 'send', 'withhold'),
      readBy: ['users of the charts'],
    },
  },
  'All functions': {
    logLevel: {
      description: 'The least that is logged. No level logs patient data',
      ...choice('INFO', 'DEBUG', 'WARN', 'ERROR'),
      readBy: ['every function'],
    },
    compression: {
      description: 'How records are compressed. AWS does not say that its poller reads zstd',
      ...choice('gzip', 'zstd', 'none'),
      readBy: ['every function'],
    },
    retentionDays: {
      name: 'RetentionDaysSource',
      description: "Where the data stack's RetentionDays is read from. Leave it as it is",
      type: 'AWS::SSM::Parameter::Value<String>',
      schema: count,
      readBy: ['every function'],
    },
  },
} as const satisfies Record<string, ParameterGroup<SettingParameter>>;

/** By their headings. These shape resources, and no function reads them. */
export const RESOURCE_PARAMETERS = {
  Alerts: {
    alertEmail: {
      description: 'Where alerts go, once the address has confirmed it. They hold no patient data',
      default: '',
      pattern: '([^@\\s,;]+@[^@\\s,;]+\\.[^@\\s,;]+)?',
      expected: 'empty, or one email address',
    },
    lagAlarmSeconds: { description: 'Seconds that records may wait for a stage', default: 300, min: 10, max: 86_400 },
    feedSilenceMinutes: { description: 'Minutes that a feed may send nothing', default: 120, min: 5, max: 1440 },
  },
  Retention: {
    retentionDays: {
      description: 'Days that topics keep records, and so the longest outage that loses nothing',
      default: '14',
      values: TOPIC_DAYS,
    },
    archiveRetentionDays: {
      description: 'Days that the archive keeps records which failed',
      default: '365',
      values: ARCHIVE_DAYS,
    },
  },
  'Kafka cluster (change one a deployment)': {
    kafkaVersion: {
      description: 'The version of Kafka. It can only go up',
      ...choice('4.1.x.kraft', '4.0.x.kraft', '3.9.x.kraft', '3.9.x'),
    },
    brokerType: {
      description: 'The size of each broker',
      default: 'kafka.m7g.large',
      pattern: 'kafka\\.(t3\\.small|m(5|7g|8g)\\.\\d*x?large)',
      expected: 'a Standard broker, such as kafka.m7g.large',
    },
    brokerCount: {
      description: 'How many brokers, the same number in each of three zones',
      type: 'Number',
      default: '3',
      values: [3, 6, 9, 12, 15, 18, 24, 30],
    },
    brokerStorageGiB: {
      description: "Each broker's disk at the start",
      type: 'Number',
      default: '100',
      values: DISK_GIB,
    },
    brokerMaxStorageGiB: {
      description: "The size to which each broker's disk may grow",
      type: 'Number',
      default: '2000',
      values: DISK_GIB,
    },
  },
  Partitions: {
    drainedForPartitions: {
      description: 'After the drain that the runbook describes, the new number of partitions',
      default: 0,
      min: 0,
      max: 1000,
    },
  },
} as const satisfies Record<string, ParameterGroup>;

/** Each built-in stage has these under its own name, such as `StoreBatchSize`. A route has them as settings. */
export const TUNING_PARAMETERS = {
  batchSize: { description: 'The most records in one invocation', default: 500, min: 1, max: 10_000 },
  batchingWindowSeconds: { description: 'Seconds to wait for a batch to fill', default: 0, min: 0, max: 300 },
  // The default is the least that gets a whole processor.
  memoryMb: { description: 'Memory, which also sets the share of a processor', default: 1769, min: 256, max: 10_240 },
  // Kafka triggers allow 14 minutes, one less than Lambda does.
  timeoutSeconds: { description: 'Seconds that one invocation may take', default: 60, min: 10, max: 840 },
  concurrency: {
    description: 'How many patients of one partition are handled at once',
    default: 32,
    min: 1,
    max: 1000,
  },
} as const satisfies ParameterGroup;

export type TuningName = keyof typeof TUNING_PARAMETERS;

/** Each built-in stage has this too, such as `StoreEnabled`. */
export const ENABLED_PARAMETER = { description: 'With false, records wait on the topic', ...choice('true', 'false') };

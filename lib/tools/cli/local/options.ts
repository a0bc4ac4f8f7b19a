import { UsageError } from '../../../core/errors.ts';
import { findConfig } from '../../../pipeline/config/load.ts';
import type { PipelineOptions } from '../../local/pipeline.ts';
import type { Values } from '../command.ts';

export const LOCAL_OPTIONS = {
  subscriptions: {
    value: 'FILE',
    help: 'R4 Subscriptions, as JSON, NDJSON or a Bundle. Their endpoints may be on loopback',
  },
  timezone: { value: 'ZONE', help: 'The zone of times that have no offset, such as America/New_York' },
  config: { value: 'FILE', help: 'Instead of ./wardwire.config.ts' },
  'fhir-server': { value: 'URL', help: 'Write bundles to this server, and pass on what changed' },
  parameter: {
    value: 'NAME=VALUE',
    isRepeatable: true,
    help: 'Set a parameter of the stacks, as `cdk deploy --parameters` does',
  },
  secret: {
    value: 'ARN=FILE',
    isRepeatable: true,
    help: 'Give a secret that the configuration or a parameter names the text of FILE',
  },
  produce: {
    value: 'TOPIC=FILE',
    isRepeatable: true,
    help: "Write FILE to a topic, such as a route's: a record for each HL7 message, or else each line",
  },
  example: { help: "Also send the example feed, to the example's subscriptions" },
  logs: {
    help: "Print the functions' logs",
    footnote: 'It needs Java 17, Maven and Python 3.10, or later. The first start downloads Kafka and moto.',
  },
} as const;

export type LocalValues = Values<typeof LOCAL_OPTIONS>;

const toParameter = (setting: string): [string, string] => {
  const [, name, value = ''] = /^(?:[\w-]+:)?(\w+)=(.*)$/s.exec(setting) ?? [];
  if (!name) throw new UsageError(`--parameter takes NAME=VALUE, such as LogLevel=DEBUG, and not "${setting}"`);
  return [name, value];
};

export const toPipelineOptions = (values: LocalValues): PipelineOptions => {
  const named = Object.entries({ Timezone: values.timezone, FhirServerUrl: values['fhir-server'] });
  const given = [...named.filter(([, value]) => value !== undefined), ...(values.parameter ?? []).map(toParameter)];
  return { configFile: findConfig(values.config), parameters: Object.fromEntries(given) };
};

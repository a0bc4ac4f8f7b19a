import { UsageError } from '../../../core/errors.ts';
import { findConfig } from '../../../pipeline/config/load.ts';
import type { PipelineOptions } from '../../local/pipeline.ts';
import type { parseOptions } from '../command.ts';

export const LOCAL_OPTIONS = {
  subscriptions: { type: 'string' },
  timezone: { type: 'string' },
  config: { type: 'string' },
  'fhir-server': { type: 'string' },
  parameter: { type: 'string', multiple: true },
  secret: { type: 'string', multiple: true },
  produce: { type: 'string', multiple: true },
  example: { type: 'boolean' },
  logs: { type: 'boolean' },
} as const;

export type LocalValues = ReturnType<typeof parseOptions<typeof LOCAL_OPTIONS>>['values'];

export const LOCAL_HELP = `  --subscriptions FILE    R4 Subscriptions, as JSON, NDJSON or a Bundle. Their endpoints may be on loopback
  --timezone ZONE         The zone of times that have no offset, such as America/New_York
  --config FILE           Instead of ./wardwire.config.ts
  --fhir-server URL       Write bundles to this server, and pass on what changed
  --parameter NAME=VALUE  Set a parameter of the stacks, as \`cdk deploy --parameters\` does
  --secret ARN=FILE       Give a secret that the configuration or a parameter names the text of FILE
  --produce TOPIC=FILE    Write FILE to a topic, such as a route's: a record for each HL7 message, or else each line
  --example               Also send the example feed, to the example's subscriptions
  --logs                  Print the functions' logs

--parameter, --secret and --produce may be repeated.
It needs Java 17, Maven and Python 3.10, or later. The first start downloads Kafka and moto.`;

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

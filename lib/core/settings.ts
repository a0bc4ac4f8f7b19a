import { deflateSync, inflateSync } from 'node:zlib';
import { z } from 'zod';
import { UsageError } from './errors.ts';
import { count, list, text } from './parameter-kinds.ts';
import { SETTING_PARAMETERS } from './parameters.ts';

const parseJson = (value: string, context: z.RefinementCtx): unknown => {
  try {
    return JSON.parse(value);
  } catch {
    return context.addIssue('it is not JSON');
  }
};
const json = <Schema extends z.ZodType>(schema: Schema) => text.transform(parseJson).pipe(schema);

/** For a list that grows with the routes, since all of a function's settings share 4 kB. */
export const packJson = (value: unknown): string => deflateSync(JSON.stringify(value)).toString('base64');
const packed = z.base64().transform((value) => inflateSync(Buffer.from(value, 'base64')).toString());

type Groups = typeof SETTING_PARAMETERS;
type Entries = { [Heading in keyof Groups as keyof Groups[Heading]]: Groups[Heading] };
export type ParameterSettingName = keyof Entries;
type ParameterOf<Name extends ParameterSettingName> = Name extends keyof Entries[Name] ? Entries[Name][Name] : never;

/** The parameters that become settings, without their headings. */
export const PARAMETER_SETTINGS: { [Name in ParameterSettingName]: ParameterOf<Name> } = Object.assign(
  {},
  ...Object.values(SETTING_PARAMETERS),
);

const parameterSchemas = Object.fromEntries(
  Object.entries(PARAMETER_SETTINGS).map(([name, parameter]) => [name, parameter.schema]),
) as { [Name in ParameterSettingName]: (typeof PARAMETER_SETTINGS)[Name]['schema'] };

/** Everything that a stack tells its functions. `groupId` arrives as `WARDWIRE_GROUP_ID`, and so on. */
const schema = z.object({
  ...parameterSchemas,

  /** The stack's name, which tells two environments' metrics and alerts apart. */
  environment: text,
  stage: text,
  groupId: text,
  /** How many keys of one partition a stage handles at once. */
  concurrency: count,

  /** An MSK cluster, whose brokers are looked up; or else `brokers`. */
  clusterArn: text.optional(),
  brokers: list.optional(),
  kafkaAuth: z.enum(['scram-sha-512', 'scram-sha-256', 'plain', 'mutual-tls']).default('scram-sha-512'),
  /** Holds `username` and `password`, or for mutual TLS `certificate`, `privateKey` and `privateKeyPassword`. */
  kafkaSecretArn: text,
  /** Holds `certificate`, the root of brokers that no public authority signed. */
  kafkaCaSecretArn: text.optional(),
  producer: json(
    z.object({
      connectionTimeoutMs: count.optional(),
      requestTimeoutMs: count.optional(),
      maxRequestBytes: count.optional(),
      attempts: count.optional(),
    }),
  ).optional(),
  /** By role. The runner needs these two, and the pipeline's `readTopics` gives them all. */
  topics: json(z.object({ errors: text, audit: text }).catchall(text)),
  /** Each mapping of the stack, for the API to read its lag. */
  consumers: packed.pipe(json(z.array(z.object({ stage: text, groupId: text, topic: text })))),
  partitions: count,

  table: text,
  chartTable: text,
  bucket: text,
  alertTopicArn: text,

  /** A route's settings as JSON, with its environment's overrides and whole topic names. */
  route: text,

  listenerHost: text,
  /** The MLLP listener's ports. A TLS secret holds `certificate`, `privateKey` and, to require one of senders, `clientCa`. */
  listenerPorts: json(
    z.array(
      z.object({ name: text, port: z.number(), tlsSecretArn: text.optional(), singleAck: z.boolean().optional() }),
    ),
  ),
});

export type Settings = z.infer<typeof schema>;
export type SettingName = keyof Settings;

export const variableOf = (name: SettingName): string => `WARDWIRE_${name.replace(/[A-Z]/g, '_$&').toUpperCase()}`;

/** The environment variables that carry `values`. */
export const toEnvironment = (values: Partial<Record<SettingName, string>>): Record<string, string> =>
  Object.fromEntries(
    Object.entries(values).flatMap(([name, value]) =>
      value === undefined ? [] : [[variableOf(name as SettingName), value]],
    ),
  );

/** Reads the named settings. An empty variable is an unset one, as an empty CloudFormation parameter gives. */
export const readSettings = <Name extends SettingName>(
  names: readonly Name[],
  environment: NodeJS.ProcessEnv = process.env,
): Pick<Settings, Name> => {
  const results = names.map((name) => ({
    name,
    ...schema.shape[name].safeParse(environment[variableOf(name)] || undefined),
  }));
  const faults = results.flatMap(({ name, error }) =>
    error ? `${variableOf(name)}: ${error.issues[0]?.message}` : [],
  );
  if (faults.length) throw new UsageError(`Wrong settings. ${faults.join('; ')}`);
  return Object.fromEntries(results.map(({ name, data }) => [name, data])) as Pick<Settings, Name>;
};

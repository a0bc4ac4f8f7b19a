import { deflateSync, inflateSync } from 'node:zlib';
import { z } from 'zod';
import { UsageError } from './errors.ts';

const text = z.string();
// CloudFormation cannot hold a parameter to whole numbers.
const count = z.coerce.number().positive().transform(Math.ceil);
const list = text.transform((value) => value.split(/[\s,]+/).filter(Boolean));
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

/** Everything that a stack tells its functions. `timezone` arrives as `WARDWIRE_TIMEZONE`, and so on. */
const schema = z.object({
  /** The stack's name, which tells two environments' metrics and alerts apart. */
  environment: text,
  stage: text,
  groupId: text,
  logLevel: z.enum(['DEBUG', 'INFO', 'WARN', 'ERROR']).default('INFO'),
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
  compression: z.enum(['gzip', 'zstd', 'none']).default('gzip'),
  producer: json(
    z.object({
      connectionTimeoutMs: count.optional(),
      requestTimeoutMs: count.optional(),
      maxRequestBytes: count.optional(),
      attempts: count.optional(),
    }),
  ).optional(),
  topics: json(
    z.object({ hl7v2: text, bundles: text, matching: text, delivery: text, slow: text, errors: text, audit: text }),
  ),
  /** Each mapping of the stack, for the API to read its lag. */
  consumers: packed.pipe(json(z.array(z.object({ stage: text, groupId: text, topic: text })))),
  partitions: count,
  retentionDays: count,

  table: text,
  chartTable: text,
  /** Whether subscribers are sent what messages only mention. With `auto`, not where a release without charts has run. */
  mentions: z.enum(['auto', 'send', 'withhold']).default('auto'),
  bucket: text,
  alertTopicArn: text,

  timezone: text.optional(),
  /** The values of MSH-11 that are converted. Unset, as only a local run leaves it, any is. */
  processingIds: list.optional(),

  fhirServerUrl: z.url().optional(),
  /** Says how to authenticate to the FHIR server. */
  fhirServerSecretArn: text.optional(),

  /** A route's settings as JSON, with its environment's overrides and whole topic names. */
  route: text,

  listenerHost: text,
  /** The MLLP listener's ports. A TLS secret holds `certificate`, `privateKey` and, to require one of senders, `clientCa`. */
  listenerPorts: json(
    z.array(
      z.object({ name: text, port: z.number(), tlsSecretArn: text.optional(), singleAck: z.boolean().optional() }),
    ),
  ),

  /** Hosts and address ranges that subscribers may use although they are private or plain HTTP. */
  allowedEndpoints: list.default([]),
  /** How long a failing notification is retried. */
  deliveryRetryHours: z.coerce.number().positive().default(72),
  deliveryTimeoutSeconds: count.default(10),
  /** How long a batch of `deliver` waits for one subscriber, before it leaves the rest to `deliver-slow`. */
  deliveryPatienceSeconds: z.coerce.number().positive().default(1),
  /** How many requests one invocation keeps open to one endpoint. */
  endpointConcurrency: count.default(32),
});

export type Settings = z.infer<typeof schema>;
export type SettingName = keyof Settings;
export type Topics = Settings['topics'];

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

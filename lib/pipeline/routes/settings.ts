import { z } from 'zod';
import { producerTuning, secretArn, startingPosition, topicName, whole } from '../topology/deployment-schema.ts';

const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;

const schemaRegistry = z
  .strictObject({
    url: z
      .string()
      .regex(/^https?:\/\/[^\s@?#]+$/, 'write it like https://registry.example.org:8081, with no password'),
    /** Holds `username` and `password`, or `token`. */
    secretArn: secretArn.optional(),
  })
  .refine(
    ({ url, secretArn }) => !secretArn || url.startsWith('https:') || LOOPBACK.test(`${URL.parse(url)?.hostname}`),
    'its secret would cross the network in the clear: use https',
  );

export const senderSchema = z
  .strictObject({
    /** Other names for the route's topics, by the name that it is written with. */
    topics: z.record(z.string(), topicName),
    /** Overrides the deployment's producer settings. */
    producer: producerTuning,
    schemaRegistry,
  })
  .partial();

const routeOnly = z.object({
  /** It may have colons, as NexJ's do, since taking over a group keeps its offsets. @default `<deployment>.<route>` */
  groupId: z.string().regex(/^[\w/+=.@:-]+$/, 'use letters, digits and _/+=.@:-'),
  /** `earliest`, `latest` or an ISO time, for a group that has no offsets yet. @default earliest */
  startingPosition,
  /** Reads only these partitions, and gets each of their records whoever else reads them. @default all */
  partitions: z.array(whole(0, 9999)).min(1, 'name a partition, or leave this out'),
  /** Archived and replayable. @default the deployment's */
  errorTopic: topicName,
  /** The most records in one invocation. @default 500 */
  batchSize: z.number(),
  /** @default 0 */
  batchingWindowSeconds: z.number(),
  /** How many keys of one partition are handled at once. @default 32 */
  concurrency: z.number(),
  /** @default 1769 */
  memoryMb: z.number(),
  /** Of one invocation. @default 60 */
  timeoutSeconds: z.number(),
  /** With false, records wait on the topic. @default true */
  enabled: z.boolean(),
  /** A record that takes longer is logged, and goes on. 0 is never. @default 10000 */
  slowRecordMs: whole(0, 840_000),
  /** `record` runs records singly, so that a crash repeats at most one. @default batch */
  progressAfter: z.enum(['record', 'batch']),
  /** `record` sends each record's outputs in a request of their own. @default batch */
  flushAfter: z.enum(['record', 'batch']),
  /** ARNs, by the name that `context.secret` takes. */
  secrets: z.record(z.string(), secretArn),
  /** Environment variables of the route's function. */
  variables: z.record(z.string().regex(/^(?!WARDWIRE_|AWS_|LAMBDA_)[A-Za-z]\w+$/), z.string(), {
    error: ({ code }) =>
      code === 'invalid_key' ? "use letters, digits and _, and no prefix of Wardwire's or AWS's" : undefined,
  }),
  /** What the route's role may do beyond its own work. */
  permissions: z.array(
    z.strictObject({
      actions: z.array(z.string().regex(/^[\w-]+:[\w*]+$/, 'write it like s3:PutObject')).min(1, 'name an action'),
      resources: z.array(z.string().regex(/^(arn:.+|\*|.*\$\{Token\[.*)$/, 'use an ARN')).min(1, 'name a resource'),
    }),
  ),
});

export const routeSchema = senderSchema.extend(routeOnly.partial().shape);

type Overridable<Settings> = Readonly<Settings> & {
  /** Settings that take the place of these, by the deployment's name. */
  readonly environments?: Readonly<Record<string, Readonly<Settings>>>;
};

/**
 * What a route's `with` takes.
 *
 * @example
 * route.with({ batchSize: 50, errorTopic: 'billing.errors', environments: { staging: { batchSize: 5 } } });
 */
export type RouteSettings = Overridable<z.input<typeof routeSchema>>;
/**
 * What the `with` of a `sendTo` route takes.
 *
 * @example
 * sendTo('results', avro(schema)).with({ schemaRegistry: { url: 'https://registry.example.org' } });
 */
export type SenderSettings = Overridable<z.input<typeof senderSchema>>;
export type ResolvedSettings = z.output<typeof routeSchema>;
export type RegistrySettings = z.output<typeof schemaRegistry>;

/**
 * What the stack passes to a route's function or sender, in the setting `route`. `topics` has every topic's full name.
 */
export type RunSettings = Pick<
  ResolvedSettings,
  'topics' | 'schemaRegistry' | 'partitions' | 'slowRecordMs' | 'progressAfter' | 'flushAfter' | 'secrets'
>;

/** The full name of a topic, given the name or role that the route uses for it. */
export const topicIn = ({ topics = {} }: RunSettings, written: string): string =>
  (Object.hasOwn(topics, written) && topics[written]) || written;

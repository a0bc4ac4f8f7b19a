import type { z } from 'zod';
import type { Converter } from '../convert/converter.ts';
import type { Settings } from '../core/settings.ts';
import type { ChannelSender } from '../pipeline/deliver/channel-sender.ts';
import type { Archive } from '../pipeline/errors/archive.ts';
import type { Feed } from '../pipeline/ingest/feed-log.ts';
import type { ListedConflict } from '../pipeline/store/conflicts.ts';
import type { Registry } from '../pipeline/subscriptions/registry.ts';
import type { Topics } from '../pipeline/topology/stages.ts';
import type { Bucket } from '../runtime/aws/bucket.ts';
import type { Producer } from '../runtime/kafka/producer.ts';
import type { TopicReader } from '../runtime/kafka/reader.ts';
import type { CustomParameters } from '../search/definitions.ts';
import type { HttpAnswer, HttpEvent } from './http.ts';
import type { ReplayClaim } from './resend/claim.ts';

/** The connections and settings that operations use. */
export interface Services {
  readonly settings: Pick<Settings, 'environment' | 'consumers' | 'timezone' | 'fhirServerUrl'> & {
    readonly topics: Topics;
    readonly searchParameters?: CustomParameters;
  };
  readonly reader: TopicReader;
  readonly producer: Pick<Producer, 'send'>;
  readonly bucket: Bucket;
  readonly archive: Archive;
  readonly replayClaim: ReplayClaim;
  readonly registry: Registry;
  readonly channelSender: ChannelSender;
  readonly converter: Converter;
  listFeeds(): Promise<Feed[]>;
  listConflicts(): AsyncIterable<ListedConflict>;
  giveUpWaiting(groupId: string, topic: string): Promise<void>;
  /** A URL that takes one PUT of exactly this size. */
  presignUpload(key: string, bytes: number): Promise<string>;
}

/** The services, and what is particular to one request. */
export interface Context extends Services {
  readonly caller: string;
  /** Once this is true, a long operation should stop and return a cursor from which the client goes on. */
  isOutOfTime(): boolean;
  /** Aborts shortly before the function's timeout. */
  readonly signal: AbortSignal;
}

/** For the access log, filled in while a call is served. */
export interface Access {
  route?: string;
  subject?: unknown;
}

export type HttpRoute = (event: HttpEvent, context: Context, id: string, access: Access) => Promise<HttpAnswer>;

export interface Operation<Schema extends z.ZodType = z.ZodType, Output = unknown> {
  readonly input: Schema;
  run(input: z.output<Schema>, context: Context): Promise<Output>;
  /** What was read or changed, for the access log. Positions and ids only: never patient data. */
  subject?(input: z.output<Schema>, output: Output | undefined): unknown;
}

export const operation = <Schema extends z.ZodType, Output>(definition: Operation<Schema, Output>) => definition;

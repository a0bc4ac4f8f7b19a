// What `from` and `sendTo` build: plain data and the user's functions. The stack reads it to create a Lambda function,
// and that function reads it to run the steps.
import { UsageError } from '../../core/errors.ts';
import type { FormatSpec } from './formats.ts';
import type { RouteSettings, SenderSettings } from './settings.ts';

/**
 * What a route's functions know of the record in hand.
 *
 * @example
 * from('orders').run((body, { eventId, signal }) =>
 *   fetch(url, { method: 'POST', body, headers: { 'Idempotency-Key': eventId }, signal }),
 * );
 */
export interface RouteContext {
  /** The Kafka key of the record that was read. */
  readonly key: string | undefined;
  readonly headers: Readonly<Record<string, string>>;
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
  /** Whether the record has no value at all, which deletes its key from a compacted topic. */
  readonly isTombstone: boolean;
  /** Kafka's own, in milliseconds since 1970. */
  readonly timestamp: number;
  /** The same on every repeat of this value, and different for each part of a split. It tells a repeat. */
  readonly eventId: string;
  /** Aborts shortly before the function's time is up. Pass it to every request. */
  readonly signal: AbortSignal;
  /** The text of one of the route's `secrets`, at most five minutes old. */
  secret(name: string): Promise<string>;
}

export type Awaitable<Value> = Value | PromiseLike<Value>;

/**
 * Where on its topic a record goes, and with what headers.
 *
 * @example
 * from('in', fhir('Observation')).to('out', { key: ({ id }) => id ?? null, headers: { source: 'lab' } });
 */
export interface Placement<Value, Context = RouteContext> {
  /** A constant, a function, or `null` for none. @default the patient, else the key that the record came with */
  readonly key?: string | null | ((value: Value, context: Context) => string | null);
  /** @default chosen from the key, as the Java client does */
  readonly partition?: number | ((value: Value, context: Context) => number);
  readonly headers?: HeaderTexts | ((value: Value, context: Context) => HeaderTexts);
}

export type HeaderTexts = Readonly<Record<string, string | undefined>>;

export interface Destination extends Placement<never, never> {
  readonly topic: string;
  readonly format: FormatSpec | undefined;
}

export type LogLevel = 'debug' | 'info' | 'warn' | 'error';

export type Step =
  | { readonly kind: 'map' | 'flatMap' | 'filter' | 'run'; readonly call: (value: never, context: never) => unknown }
  | { readonly kind: 'hl7ToFhir' }
  | { readonly kind: 'store'; readonly notify: boolean }
  | { readonly kind: 'log'; readonly message: string; readonly level: LogLevel }
  | ({ readonly kind: 'to' } & Destination);

export interface RouteDefinition {
  readonly kind: 'route';
  readonly topics: readonly string[];
  readonly format: FormatSpec;
  readonly steps: readonly Step[];
  readonly settings: RouteSettings;
}

export interface SenderDefinition {
  readonly kind: 'sender';
  readonly destination: Destination;
  readonly settings: SenderSettings;
}

export const destinationsOf = (definition: RouteDefinition | SenderDefinition): readonly Destination[] =>
  definition.kind === 'sender' ? [definition.destination] : definition.steps.filter((step) => step.kind === 'to');

export const formatsOf = (definition: RouteDefinition | SenderDefinition): FormatSpec[] => [
  ...(definition.kind === 'route' ? [definition.format] : []),
  ...destinationsOf(definition).flatMap(({ format }) => format ?? []),
];

export interface RoutesConfig {
  /** By name: each made with `from(...)`, or with `sendTo(...)` for one that only sends. */
  readonly routes?: Readonly<Record<string, { readonly definition: RouteDefinition | SenderDefinition }>>;
}

export const routeNamed = ({ routes }: RoutesConfig, name: string): RouteDefinition => {
  const definition = routes?.[name]?.definition;
  if (definition?.kind === 'route') return definition;
  throw new UsageError(`The bundled configuration has no route ${name}. Declare it in the file, under no condition`);
};

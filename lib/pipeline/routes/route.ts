import type { Bundle } from 'fhir/r4.d.ts';
import type { Message } from '../../hl7v2/message.ts';
import type {
  Awaitable,
  LogLevel,
  Placement,
  RouteContext,
  RouteDefinition,
  SenderDefinition,
  Step,
} from './definition.ts';
import { bytes, type Format, type FormatSpec } from './formats.ts';
import type { RouteSettings, SenderSettings } from './settings.ts';

type Call<Value, Result> = (value: Value, context: RouteContext) => Awaitable<Result>;
type ToArguments<Value> =
  [placement?: Placement<Value>] | [format: Format<unknown, Value>, placement?: Placement<Value>];

/**
 * Node runs the configuration without checking types, so `format` may be `json` where `json()` was meant. That gives an
 * empty spec here, which `planRoutes` reports with the other faults.
 */
const specOf = (format: object): FormatSpec => ('spec' in format ? format.spec : {}) as FormatSpec;

const toDestination = (topic: string, [first, second]: readonly (object | undefined)[]) => {
  const hasFormat = typeof first === 'function' || (first !== undefined && 'spec' in first);
  return { ...(hasFormat ? second : (first ?? second)), topic, format: hasFormat ? specOf(first) : undefined };
};

/**
 * A route so far, whose next step gets a `Value`. Each method gives a new route, and leaves this one as it is.
 *
 * @example
 * const bundles: Route<Bundle> = from('v2-in').hl7ToFhir();
 * const stored = bundles.store().to('bundles-out');
 */
export class Route<Value> {
  readonly definition: RouteDefinition;

  constructor(definition: RouteDefinition) {
    this.definition = definition;
  }

  #then<Next>(step: Step): Route<Next> {
    return new Route({ ...this.definition, steps: [...this.definition.steps, step] });
  }

  /** Goes on with what your function returns. */
  map<Next>(call: Call<Value, Next>): Route<Next> {
    return this.#then({ kind: 'map', call });
  }

  /** Goes on with each of the values that your function returns, in order. */
  flatMap<Next>(call: Call<Value, readonly Next[]>): Route<Next> {
    return this.#then({ kind: 'flatMap', call });
  }

  /** Goes on only where your function says so. */
  filter<Kept extends Value>(call: (value: Value, context: RouteContext) => value is Kept): Route<Kept>;
  filter(call: Call<Value, boolean>): Route<Value>;
  filter(call: Call<Value, boolean>): Route<Value> {
    return this.#then({ kind: 'filter', call });
  }

  /** Waits for your function, and goes on with the same value. */
  run(call: Call<Value, unknown>): Route<Value> {
    return this.#then({ kind: 'run', call });
  }

  /** Converts an HL7 v2 message as `transform` does, by the same `feeds`. A type that its feed ignores ends here. */
  hl7ToFhir<Hl7 extends Buffer | string | Message>(this: Route<Hl7>): Route<Bundle> {
    return this.#then({ kind: 'hl7ToFhir' });
  }

  /** Stores a bundle as `store` does, and goes on with it. Unless `notify` is false, subscribers hear what changed. */
  store<Json extends Buffer | string | Bundle>(this: Route<Json>, { notify = true } = {}): Route<Value> {
    return this.#then({ kind: 'store', notify });
  }

  /** Logs `message` with the record's position. The payload is never logged. */
  log(message: string, level: LogLevel = 'info'): Route<Value> {
    return this.#then({ kind: 'log', message, level });
  }

  /** Writes to a topic. With no format, what was read keeps its own, other text is UTF-8, and other objects are JSON. */
  to(topic: string, placement?: Placement<Value>): Route<Value>;
  to(topic: string, format: Format<unknown, Value>, placement?: Placement<Value>): Route<Value>;
  to(topic: string, ...rest: ToArguments<Value>): Route<Value> {
    return this.#then({ ...toDestination(topic, rest), kind: 'to' });
  }

  /** Lays these settings over the route's own. */
  with(settings: RouteSettings): Route<Value> {
    return new Route({ ...this.definition, settings: { ...this.definition.settings, ...settings } });
  }
}

/**
 * Begins a route. A topic is given by its name, or by its role in the pipeline, such as `bundles`.
 *
 * @example
 * export default defineConfig({ routes: { convert: from('v2-in').hl7ToFhir().to('bundles-out') } });
 */
export const from = <Value = Buffer>(topics: string | readonly string[], format?: Format<Value, never>): Route<Value> =>
  new Route({ kind: 'route', topics: [topics].flat(), format: specOf(format ?? bytes()), steps: [], settings: {} });

/**
 * A route with no function: your own program sends each `Value`, through `createSender`.
 *
 * @example
 * export const notes: SenderRoute<string> = sendTo('notes', text());
 */
export class SenderRoute<Value> {
  readonly definition: SenderDefinition;
  /** Only carries the type. */
  declare readonly accepts?: (value: Value) => void;

  constructor(definition: SenderDefinition) {
    this.definition = definition;
  }

  /** Lays these settings over the sender's own. */
  with(settings: SenderSettings): SenderRoute<Value> {
    return new SenderRoute({ ...this.definition, settings: { ...this.definition.settings, ...settings } });
  }
}

/**
 * Declares a topic that your own program sends to. List it under `routes`, and give it to `createSender`.
 *
 * @example
 * export const orders = sendTo('orders', json(Order), { key: ({ patient }) => patient });
 * export default defineConfig({ routes: { orders } });
 */
export const sendTo = <Value>(
  topic: string,
  format: Format<unknown, Value>,
  placement?: Placement<NoInfer<Value>, void>,
): SenderRoute<Value> =>
  new SenderRoute({ kind: 'sender', destination: toDestination(topic, [format, placement]), settings: {} });

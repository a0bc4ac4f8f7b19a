/** What says where a record came from and how it travels. A route that passes a record on drops these. */
const TRANSPORT = {
  version: 'wardwire-version',
  eventId: 'wardwire-event-id',
  origin: 'wardwire-origin',
  arrived: 'wardwire-arrived',
  feed: 'wardwire-feed',
  configuredFeed: 'wardwire-configured-feed',
  reprocess: 'wardwire-reprocess',
  converted: 'wardwire-converted',
  trigger: 'wardwire-trigger',
  previous: 'wardwire-previous',
  body: 'wardwire-body',
  replayStage: 'wardwire-replay-stage',
  replayOf: 'wardwire-replay-of',
  error: 'wardwire-error',
} as const;

export const TRANSPORT_HEADERS: ReadonlySet<string> = new Set(Object.values(TRANSPORT));

/** Every header that Wardwire puts on a Kafka record or a notification. `docs/formats.md` describes them. */
export const HEADER = {
  ...TRANSPORT,
  resource: 'wardwire-resource',
  operation: 'wardwire-operation',
  eventTime: 'wardwire-event-time',
  subscription: 'wardwire-subscription',
  chart: 'wardwire-chart',
  tick: 'wardwire-tick',
  /** The file and line of a message in a local run, so that an error can be traced to it. */
  localSource: 'wardwire-local-source',
  // These three are named by the Standard Webhooks specification.
  webhookId: 'webhook-id',
  webhookTimestamp: 'webhook-timestamp',
  webhookSignature: 'webhook-signature',
} as const;

/** The value of `HEADER.version`. */
export const HEADERS_VERSION = '1';

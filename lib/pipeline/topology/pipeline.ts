// The built-in topics and stages. The stacks, the API, the command line and the local runner all read them from here.
import { TUNING_PARAMETERS } from '../../core/parameters.ts';
import type { StageDefinition, TopicDefinition } from './definition.ts';

/** By role, which is how settings and routes refer to a topic whatever a deployment calls it. */
export const TOPICS = {
  hl7v2: { name: 'hl7v2.in' },
  bundles: { name: 'fhir.bundles' },
  matching: { name: 'subscription.matching', carriesEvents: true },
  delivery: { name: 'subscription.delivery', carriesEvents: true, carriesTicks: true, isInternal: true },
  slow: { name: 'subscription.slow', isInternal: true },
  errors: { name: 'errors' },
  audit: { name: 'audit', isInternal: true },
} as const satisfies Record<string, TopicDefinition>;

/** In the order in which a message passes them. The code of each is `functions/<name>.ts`. */
export const STAGES = {
  transform: {
    description: 'Turns HL7 v2 messages into FHIR bundles',
    reads: 'hl7v2',
    writes: ['bundles'],
    takesStartingPosition: 'always',
    uses: [{ items: 'feed', actions: ['UpdateItem'] }],
  },
  store: {
    description: 'Keeps the charts, on the FHIR server too if there is one, and passes on what changed',
    reads: 'bundles',
    writes: ['matching'],
    isQuiet: true,
    tuning: { timeoutSeconds: 120 },
    uses: ['charts', 'fhirServer', { items: 'feed', actions: ['UpdateItem'] }],
  },
  match: {
    description: 'Matches resources against subscriptions',
    reads: 'matching',
    writes: ['delivery'],
    filters: true,
    isQuiet: true,
    // On a topic that we created, "latest" would miss the records that arrive before the trigger starts.
    takesStartingPosition: 'on an existing topic',
    uses: [{ items: 'subscription', actions: ['GetItem', 'Query'] }, 'fhirServer'],
  },
  deliver: {
    description: 'Delivers notifications to subscribers, in order for each patient',
    reads: 'delivery',
    writes: ['slow'],
    filters: true,
    // A whole batch runs at once, so that records which wait for a busy endpoint do not hold up the others.
    tuning: { concurrency: TUNING_PARAMETERS.batchSize.default },
    uses: [
      'subscribers',
      { items: 'subscription', actions: ['GetItem', 'Query'] },
      { items: 'parked#', actions: ['Query', 'GetItem', 'PutItem', 'DeleteItem', 'BatchWriteItem'] },
      { objects: 'parked/', actions: ['GetObject', 'PutObject', 'DeleteObject'] },
      'fhirServer',
    ],
  },
  'deliver-slow': {
    description: 'Delivers what was parked for slow and failing subscribers',
    reads: 'slow',
    slowPathOf: 'deliver',
    // One invocation takes all the ticks that arrived during the one before.
    tuning: { batchSize: TUNING_PARAMETERS.batchSize.max, batchingWindowSeconds: 0 },
  },
  'forward-errors': {
    description: 'Archives failed records and raises alerts',
    reads: 'errors',
    // Each batch raises one alert, so the window is what keeps a bad feed from flooding the inbox.
    tuning: { memoryMb: 1024, batchingWindowSeconds: 30 },
    uses: [{ objects: 'errors/', actions: ['PutObject'] }, 'alerts'],
  },
} as const satisfies Record<string, StageDefinition<keyof typeof TOPICS>>;

import { PermanentError } from '../../core/errors.ts';
import { count } from '../../core/telemetry.ts';
import type { FhirClient } from '../../fhir/client.ts';
import { eventsOfRecord } from '../../fhir/decode.ts';
import { encodeEvent, isEncodedEvent, type ResourceEvent, resourceOf } from '../../fhir/event.ts';
import { outageCheck } from '../../fhir/health.ts';
import { patientKeyOf } from '../../fhir/patient-key.ts';
import { withResource } from '../../fhir/read.ts';
import { formatReference } from '../../fhir/resource.ts';
import type { Table } from '../../runtime/aws/table.ts';
import { connectFhirServer, type FhirServerSettings } from '../../runtime/fhir-server.ts';
import type { Note, Output, Stage, StageRecord } from '../../runtime/kafka/stage.ts';
import type { CustomParameters, SubscriptionIndex } from '../../search/index.ts';
import { indexOfSubscriptions } from '../subscriptions/copies.ts';
import type { Rule } from '../subscriptions/subscription.ts';
import { matchingRules } from '../subscriptions/subscription.ts';
import type { Topics } from '../topology/stages.ts';

interface MatchStageOptions extends FhirServerSettings {
  readonly table: Table;
  readonly topics: Pick<Topics, 'delivery'>;
  readonly timezone?: string | undefined;
  readonly searchParameters?: CustomParameters;
}

interface Matched {
  readonly event: ResourceEvent;
  readonly key: Buffer | string;
  readonly rules: readonly Rule[];
}

const MAX_NOTED = 100;
/** Up to this many outputs go in an array, which the runner counts in its memory budget. More come from a generator. */
const MAX_LISTED = 100;

const timeOf = (lastUpdated: unknown, { timestamp }: StageRecord): string =>
  new Date((typeof lastUpdated === 'string' && Date.parse(lastUpdated)) || timestamp).toISOString();

const matchEvent = (index: SubscriptionIndex<Rule>, event: ResourceEvent, record: StageRecord): Matched => {
  const content = resourceOf(event);
  if (!content && event.operation !== 'delete')
    throw new PermanentError(
      'EVENT_WITHOUT_RESOURCE',
      'The message has no payload. Set the FHIR server from which to read it, then replay it',
    );
  // A deletion carries the resource's last state, so its `lastUpdated` is not the time of the deletion.
  const eventTime = event.eventTime ?? timeOf(event.operation !== 'delete' && content?.meta?.lastUpdated, record);
  return {
    event: { ...event, eventTime, parsed: undefined },
    key: (isEncodedEvent(record) && record.key) || patientKeyOf(event, content),
    rules: matchingRules(index, event, content),
  };
};

function* notificationsOf(matched: readonly Matched[], topic: string): Generator<Output> {
  for (const { event, key, rules } of matched)
    for (const { id } of rules) yield { topic, key, ...encodeEvent({ ...event, subscriptionId: id }) };
}

const noteOf = (matched: readonly Matched[], [first, second] = matched): Note => {
  const ids = [...new Set(matched.flatMap(({ rules }) => rules.map(({ id }) => id)))];
  return {
    resource: first && !second ? formatReference(first.event) : undefined,
    subscriptions: ids.slice(0, MAX_NOTED),
    moreSubscriptions: ids.length > MAX_NOTED ? ids.length - MAX_NOTED : undefined,
  };
};

const resourceReader = (server: FhirClient, signal: AbortSignal) => {
  const checkForOutage = outageCheck(server, 'read', signal);
  return (event: ResourceEvent) => withResource(server, event, signal).catch(checkForOutage);
};

export const createMatchStage = ({
  table,
  topics,
  timezone,
  searchParameters,
  ...settings
}: MatchStageOptions): Stage => {
  const server = connectFhirServer(settings);
  const currentIndex = indexOfSubscriptions(table, { timezone, searchParameters, baseUrl: settings.fhirServerUrl });

  return {
    async open({ signal }) {
      const index = await currentIndex(signal);
      const read = server && resourceReader(server, signal);
      return {
        async handle(record) {
          const matched: Matched[] = [];
          for (const event of eventsOfRecord(record))
            matched.push(matchEvent(index, read ? await read(event) : event, record));
          const matches = matched.reduce((sum, { rules }) => sum + rules.length, 0);
          count('Matches', matches);
          const outputs = notificationsOf(matched, topics.delivery);
          const only = matched.length === 1 ? matched[0]?.event : undefined;
          return {
            outputs: matches > MAX_LISTED ? outputs : [...outputs],
            eventId: only?.versionId && `${formatReference(only)}/${only.versionId}`,
            note: noteOf(matched),
          };
        },
      };
    },
  };
};

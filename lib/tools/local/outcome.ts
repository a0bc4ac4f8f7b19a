import { HEADER } from '../../core/headers.ts';
import type { ArchivedError } from '../../pipeline/errors/archive.ts';
import { builtInStage } from '../../pipeline/topology/stages.ts';
import type { AuditEntry, AuditRecord } from '../../runtime/kafka/audit.ts';
import { originOf } from '../../runtime/kafka/event.ts';
import { formatPosition, parsePosition } from '../../runtime/kafka/span.ts';
import type { Operator } from './operator.ts';

interface Tally {
  matched: number;
  delivered: number;
}

export interface Outcome {
  /** What became of the records of the HL7 v2 topic. */
  readonly messages: Readonly<Record<'converted' | 'ignored' | 'failed' | 'unfinished', number>>;
  /** What was passed on to be matched. */
  readonly resources: number;
  readonly subscriptions: ReadonlyMap<string, Tally>;
  readonly routes: ReadonlyMap<string, Readonly<Record<'handled' | 'failed' | 'outputs', number>>>;
  /** Where the messages came from that were set aside, wholly or in part, for newer ones. */
  readonly late: readonly string[];
  /** Of every stage, in the order in which their messages were sent. */
  readonly errors: readonly (Pick<ArchivedError, 'stage' | 'code' | 'message'> & { readonly where: string })[];
}

const { compare } = new Intl.Collator('en', { numeric: true });

/** Gives a function that names the file and the message behind any of these origins. */
const readSources = async ({ scan, topicExists }: Operator, origins: readonly string[]) => {
  const sources = new Map<string, string | undefined>(origins.map((origin) => [origin, undefined]));
  for (const topic of new Set(origins.flatMap((origin) => parsePosition(origin)?.topic ?? [])))
    if (await topicExists(topic))
      await scan(topic, (record) => {
        if (sources.has(originOf(record)))
          sources.set(originOf(record), record.headers[HEADER.localSource]?.toString());
      });
  return (origin: string) => sources.get(origin) ?? origin;
};

const readErrors = async ({ archive }: Operator) => {
  const errors = [];
  for (const summary of await archive.list()) {
    const { stage, code, message, origin } = (await archive.read(summary)) as ArchivedError;
    errors.push({ stage, code, message, origin });
  }
  return errors;
};

/** What became of everything that the pipeline was sent, by its audit topic and its archive. */
export const takeStock = async (operator: Operator): Promise<Outcome> => {
  const { topics } = operator.settings;
  const messages = { converted: 0, ignored: 0, failed: 0, unfinished: await operator.countRecords(topics.hl7v2) };
  const subscriptions = new Map<string, Tally>();
  const routes = new Map<string, { handled: number; failed: number; outputs: number }>();
  const late = new Set<string>();
  let resources = 0;

  const countFirstStep = (stage: string, { result, outputs = 0 }: AuditEntry) => {
    if (stage === 'match') resources++;
    if (stage === 'transform') {
      messages[result === 'failed' ? result : outputs ? 'converted' : 'ignored']++;
      messages.unfinished--;
    }
    if (builtInStage(stage)) return;
    const tally = routes.get(stage) ?? { handled: 0, failed: 0, outputs: 0 };
    routes.set(stage, { ...tally, [result]: tally[result] + 1, outputs: tally.outputs + outputs });
  };

  // A parked notification has a later entry, and after a crash any entry can appear twice.
  const seen = new Set<string>();
  const isFirst = (id: string) => !seen.has(id) && seen.add(id);
  await operator.scan(topics.audit, ({ value }) => {
    const { stage, topic, partition, entries }: AuditRecord = JSON.parse(value.toString());
    for (const entry of entries) {
      const id = `${stage} ${formatPosition({ topic, partition, offset: entry.offset })}`;
      if (isFirst(id)) countFirstStep(stage, entry);
      const { subscription, outcome, kept } = entry.note ?? {};
      if (stage === 'store' && kept) late.add(entry.origin);
      if (stage !== 'deliver' || typeof subscription !== 'string') continue;
      const tally = subscriptions.get(subscription) ?? { matched: 0, delivered: 0 };
      subscriptions.set(subscription, tally);
      if (isFirst(`${id} matched`)) tally.matched++;
      if (outcome === 'delivered' && isFirst(`${id} delivered`)) tally.delivered++;
    }
  });
  const archived = await readErrors(operator);
  const sourceOf = await readSources(operator, [...late, ...archived.map(({ origin }) => origin)]);
  const errors = archived
    .map(({ origin, ...error }) => ({ ...error, where: sourceOf(origin) }))
    .sort((one, other) => compare(one.where, other.where));
  return { messages, resources, subscriptions, routes, late: [...late].map(sourceOf).sort(compare), errors };
};

import { sectionsFor } from '../../chart/chart.ts';
import { receiptKey } from '../../chart/section.ts';
import { groupCommit } from '../../core/concurrency.ts';
import { OutageError, PermanentError } from '../../core/errors.ts';
import { connectFhirServer, type FhirServerSettings } from '../../runtime/fhir-server.ts';
import type { Producer } from '../../runtime/kafka/producer.ts';
import type { OutgoingRecord } from '../../runtime/kafka/record.ts';
import type { Batch } from '../../runtime/kafka/stage.ts';
import type { Topics } from '../topology/stages.ts';
import { openAttachments } from './attachments.ts';
import { openTableBackend } from './backend.ts';
import type { ChartStorage } from './chart-table.ts';
import { noteConflicts } from './conflicts.ts';
import { toRecord } from './events.ts';
import { Groups, KnownGroups } from './groups.ts';
import { hashed, Items } from './items.ts';
import { type Input, type Job, readJob } from './job.ts';
import type { GroupServices } from './locked-group.ts';
import { MessageWriter, type Stored, type WriterServices } from './message-writer.ts';
import { sendNewestState } from './newest-state.ts';
import { createServerBackend } from './server/backend.ts';
import { Session } from './session.ts';
import { readStart } from './upgrade.ts';

export type { Stored };

export interface BundleStoreOptions extends FhirServerSettings {
  readonly charts: ChartStorage;
  readonly producer: Pick<Producer, 'send'>;
  readonly topics: Pick<Topics, 'matching'>;
}

/**
 * Stores bundles in order, and resolves when Kafka has acknowledged their events. The result always has the first
 * bundle's outcome. It may lack later ones, which the caller must then pass again.
 */
type StoreBundles = (inputs: readonly Input[]) => Promise<(Stored | PermanentError)[]>;

/** Limits the bundles that are stored together, since their sections, events and journal are all in memory at once. */
const MAX_BYTES_TOGETHER = 1_000_000;

const asOutcome = (error: unknown): PermanentError => {
  if (error instanceof PermanentError) return error;
  throw error;
};

const firstBytes = (inputs: readonly Input[]): readonly Input[] => {
  let bytes = 0;
  return inputs.filter(({ json }, index) => {
    bytes += json.length;
    return !index || bytes <= MAX_BYTES_TOGETHER;
  });
};

/** Lists the sections that later messages about the same patient will need, so that one call can read them all. */
const upcomingSections = (jobs: readonly unknown[], first: Job): string[] =>
  jobs.flatMap((each) => {
    const { ofPatients: [part] = [], message } = (each ?? {}) as Partial<Job>;
    const isSame = part && message && part.ties.required[0] === first.ofPatients[0]?.ties.required[0];
    return isSame ? [receiptKey(message.id, 0), ...sectionsFor(part.filed)] : [];
  });

export const createBundleStore = ({ charts, producer, topics, ...server }: BundleStoreOptions) => {
  const client = connectFhirServer(server);
  const openServer = client && createServerBackend(client);
  // Ids and versions on one FHIR server mean nothing on another, so the server's URL is part of every key.
  const scope = server.fhirServerUrl?.replace(/\/+$/, '') ?? '';
  const idOf = (name: string) => hashed(`${scope} ${name}`);
  const known = new KnownGroups();
  let start: Awaited<ReturnType<typeof readStart>> | undefined;

  const open = (batch: Batch): StoreBundles => {
    const { signal, deadline, softDeadline } = batch;
    const items = new Items(charts.table, charts.bucket, signal);
    const groups = new Groups(known, items, deadline);
    const attachments = openAttachments(charts.bucket, signal);
    const backend = openServer?.(attachments, signal) ?? openTableBackend(groups, idOf);
    const send = groupCommit((records: readonly OutgoingRecord[]) => producer.send(records, signal));
    const publish: GroupServices['publish'] = async (events) => {
      let [records, bytes] = [[] as OutgoingRecord[], 0];
      for (const event of events) {
        const record = await toRecord(event, topics.matching, attachments);
        records.push(record);
        bytes += record.value.length;
        if (bytes < MAX_BYTES_TOGETHER) continue;
        await send(records);
        [records, bytes] = [[], 0];
      }
      if (records.length) await send(records);
    };
    const services = { items, groups, idOf, publish };
    const mentioned: WriterServices['mentioned'] = new Map();
    let starting: ReturnType<typeof readStart> | undefined;

    const inSession: WriterServices['inSession'] = async (work) => {
      const session = new Session(services, softDeadline);
      try {
        const result = await work(session);
        await session.commitAndRelease();
        return result;
      } finally {
        await session.abandon();
      }
    };

    const begin = async () => {
      // An earlier invocation may have failed to release these locks. Locking and releasing them again saves other
      // writers from waiting until the locks expire.
      for (const group of [...known.maybeLocked]) {
        await inSession((session) => session.lockGroup({ required: [group], optional: [] }));
        known.maybeLocked.delete(group);
      }
      return start ?? readStart(items, batch);
    };

    const storeAll: StoreBundles = async (inputs) => {
      starting ??= begin();
      start = await starting;
      const { followsRelease } = start;
      const { mentions = 'auto' } = charts;
      // After an upgrade from 0.1.0, a mere mention of a patient could overwrite the full copy that a subscriber holds.
      // A FHIR server has the older resources and fills the mention in, so there the danger does not arise.
      const withholdsMentions = mentions === 'auto' ? followsRelease && !backend.isRemote : mentions === 'withhold';
      const writing = { backend, followsRelease, withholdsMentions, idOf, inSession, mentioned };
      const writerServices: WriterServices = {
        ...writing,
        noteConflicts: (conflicts) => noteConflicts(items, conflicts),
      };

      const jobs: (Job | PermanentError | undefined)[] = [];
      for (const input of inputs) {
        const read = async () =>
          input.asksForNewestState
            ? undefined
            : readJob(input, attachments, { hasServer: backend.isRemote, followsRelease });
        jobs.push(await read().catch(asOutcome));
      }
      return inSession(async (session) => {
        const storeOne = async (job: Job | undefined, index: number): Promise<Stored> => {
          if (!job)
            return {
              note: { resources: await sendNewestState(services, backend, session, (inputs[index] as Input).record) },
              isLate: false,
            };
          const writer = new MessageWriter(writerServices, job, await backend.begin(job));
          return writer.write(session, index ? [] : upcomingSections(jobs, job));
        };
        const outcomes: (Stored | PermanentError)[] = [];
        for (const [index, job] of jobs.entries()) {
          if (index && Date.now() > softDeadline) break;
          outcomes.push(job instanceof PermanentError ? job : await storeOne(job, index).catch(asOutcome));
        }
        return outcomes;
      });
    };

    return async (inputs) => {
      // With a FHIR server each message is a transaction of its own, so storing several together would save nothing.
      const together = backend.isRemote ? inputs.slice(0, 1) : firstBytes(inputs);
      try {
        return await storeAll(together);
      } catch (error) {
        if (error instanceof OutageError || together.length === 1) throw error;
        // Any of the bundles may have caused the failure, but the runner would blame the first. So try the first alone.
        return storeAll(together.slice(0, 1));
      }
    };
  };
  return { open };
};

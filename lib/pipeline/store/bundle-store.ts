import { sectionsFor } from '../../chart/chart.ts';
import { receiptKey } from '../../chart/section.ts';
import { groupCommit } from '../../core/concurrency.ts';
import { OutageError, PermanentError } from '../../core/errors.ts';
import type { Settings } from '../../core/settings.ts';
import type { Bucket } from '../../runtime/aws/bucket.ts';
import { connectFhirServer, type FhirServerSettings } from '../../runtime/fhir-server.ts';
import type { Producer } from '../../runtime/kafka/producer.ts';
import type { OutgoingRecord } from '../../runtime/kafka/record.ts';
import type { Batch } from '../../runtime/kafka/stage.ts';
import type { Topics } from '../topology/stages.ts';
import { openAttachments } from './attachments.ts';
import type { ChartTable } from './chart-table.ts';
import { noteConflicts } from './conflicts.ts';
import { toRecord } from './events.ts';
import { Groups, KnownGroups } from './groups.ts';
import { hashed, Items } from './items.ts';
import { type Input, type Job, readJob } from './job.ts';
import type { GroupServices } from './locked-group.ts';
import { MessageWriter, type Stored, type WriterServices } from './message-writer.ts';
import { openTablePlace } from './place.ts';
import { resend } from './resend.ts';
import { createServerPlace } from './server/place.ts';
import { Session } from './session.ts';
import { readStart } from './upgrade.ts';

export type { Stored };

export interface ChartStorage {
  readonly table: ChartTable;
  readonly bucket: Bucket;
  readonly mentions?: Settings['mentions'];
}

export interface BundleStoreOptions extends FhirServerSettings {
  readonly charts: ChartStorage;
  readonly producer: Pick<Producer, 'send'>;
  readonly topics: Pick<Topics, 'matching'>;
}

/**
 * Stores bundles in their order, and resolves when Kafka has their events. It gives each one's outcome: for the first
 * always, and for the others as far as it came.
 */
type StoreBundles = (inputs: readonly Input[]) => Promise<(Stored | PermanentError)[]>;

/** Of bundles that are stored together. Their sections, events and journal are all in memory at once. */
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

/** The sections that the messages about the first one's patient need, so that they are read in one call. */
const upcomingSections = (jobs: readonly unknown[], first: Job): string[] =>
  jobs.flatMap((each) => {
    const { ofPatients: [part] = [], message } = (each ?? {}) as Partial<Job>;
    const isSame = part && message && part.ties.required[0] === first.ofPatients[0]?.ties.required[0];
    return isSame ? [receiptKey(message.id, 0), ...sectionsFor(part.filed)] : [];
  });

export const createBundleStore = ({ charts, producer, topics, ...server }: BundleStoreOptions) => {
  const client = connectFhirServer(server);
  const openServer = client && createServerPlace(client);
  // What the table knows of one server says nothing of another, so each has charts of its own.
  const scope = server.fhirServerUrl?.replace(/\/+$/, '') ?? '';
  const idOf = (name: string) => hashed(`${scope} ${name}`);
  const known = new KnownGroups();
  let start: Awaited<ReturnType<typeof readStart>> | undefined;

  const open = (batch: Batch): StoreBundles => {
    const { signal, deadline, softDeadline } = batch;
    const items = new Items(charts.table, charts.bucket, signal);
    const groups = new Groups(known, items, deadline);
    const attachments = openAttachments(charts.bucket, signal);
    const place = openServer?.(attachments, signal) ?? openTablePlace(groups, idOf);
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
        await session.leave();
        return result;
      } finally {
        await session.abandon();
      }
    };

    const begin = async () => {
      // Others would wait for these locks until the deadline of the invocation that failed to give them back.
      for (const group of [...known.inDoubt]) {
        await inSession((session) => session.enter({ required: [group], optional: [] }));
        known.inDoubt.delete(group);
      }
      return start ?? readStart(items, batch);
    };

    const storeAll: StoreBundles = async (inputs) => {
      starting ??= begin();
      start = await starting;
      const { followsRelease } = start;
      const { mentions = 'auto' } = charts;
      // A server has what came before the charts, so what it lacks is new.
      const withholdsMentions = mentions === 'auto' ? followsRelease && !place.isRemote : mentions === 'withhold';
      const writing = { place, followsRelease, withholdsMentions, idOf, inSession, mentioned };
      const writerServices: WriterServices = {
        ...writing,
        noteConflicts: (conflicts) => noteConflicts(items, conflicts),
      };

      const jobs: (Job | PermanentError | undefined)[] = [];
      for (const input of inputs) {
        const read = async () =>
          input.isResend ? undefined : readJob(input, attachments, { hasServer: place.isRemote, followsRelease });
        jobs.push(await read().catch(asOutcome));
      }
      return inSession(async (session) => {
        const storeOne = async (job: Job | undefined, index: number): Promise<Stored> => {
          if (!job)
            return {
              note: { resources: await resend(services, place, session, (inputs[index] as Input).record) },
              isLate: false,
            };
          const writer = new MessageWriter(writerServices, job, await place.begin(job));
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
      // With a server nothing is gained by looking ahead, since each message is a transaction of its own.
      const together = place.isRemote ? inputs.slice(0, 1) : firstBytes(inputs);
      try {
        return await storeAll(together);
      } catch (error) {
        if (error instanceof OutageError || together.length === 1) throw error;
        // Any of them may be at fault, and the runner must not blame the first for another.
        return storeAll(together.slice(0, 1));
      }
    };
  };
  return { open };
};

// The backend that keeps the charts' resources on a FHIR server.
import { tieOf } from '../../../chart/parts.ts';
import type { Filed } from '../../../chart/read.ts';
import { PermanentError } from '../../../core/errors.ts';
import type { FhirClient } from '../../../fhir/client.ts';
import { outageCheck } from '../../../fhir/health.ts';
import { search as searchServer } from '../../../fhir/queries.ts';
import { parseAnswer } from '../../../fhir/read.ts';
import { addressOf, formatReference, type Resource } from '../../../fhir/resource.ts';
import type { Attachments } from '../attachments.ts';
import type { Backend } from '../backend.ts';
import type { Job } from '../job.ts';
import { adopt, currentHolders, type Found, questionsAbout } from './adopt.ts';
import type { Search } from './import.ts';
import { lookUp as askServer, type LookUp } from './lookup.ts';
import { transact } from './transaction.ts';
import { isOwnVersion, type Seen, writeToServer } from './write.ts';

/**
 * A wrong server URL can cause a 400, just as a bad record can. This check makes that an outage, so that it does not
 * send every record to the error topic.
 */
const checkUrl = async (client: FhirClient, signal?: AbortSignal): Promise<void> => {
  const { text } = await client.send('metadata?_summary=true', { expect: [400, 404], signal });
  parseAnswer(text, 'CapabilityStatement');
};

const checkVersion = ({ node: { entry } }: Filed, stored: Resource | undefined, job: Job): void => {
  const { source, position } = entry;
  const expected = source.request?.ifMatch;
  if (expected && String(expected).replace(/^W\/|"/g, '') !== stored?.meta?.versionId && !isOwnVersion(stored, job))
    throw new PermanentError('FHIR_VERSION_CHANGED', `The server no longer has the version that ${position} asks for`, {
      position,
    });
};

const seenIn = (filed: readonly Filed[], found: Found): Seen => {
  const missing = filed.filter(({ node }) => found.get(tieOf(node))?.length === 0);
  return new Map([
    ...missing.map(({ node }) => [formatReference(node.entry), undefined] as const),
    ...[...found.values()].flat().map((each) => [formatReference(addressOf(each)), each] as const),
  ]);
};

export const createServerBackend = (client: FhirClient) => {
  let isUrlChecked = false;

  return (attachments: Attachments, signal: AbortSignal): Backend => {
    const checkForOutage = outageCheck(client, 'write', signal);
    const explain = async (error: unknown): Promise<never> => {
      if (error instanceof PermanentError && error.code === 'FHIR_REJECTED' && !isUrlChecked) {
        await checkUrl(client, signal);
        isUrlChecked = true;
      }
      return checkForOutage(error);
    };
    const lookUp: LookUp = async (wanted) => {
      const found = await askServer(client, wanted, signal).catch(explain);
      await attachments.offload([...new Set([...found.values()].flat())]);
      return found;
    };
    const search: Search = async (type, query, limit) => {
      const found: Resource[] = [];
      try {
        for await (const each of searchServer(client, type, `${query}&_sort=-_lastUpdated`, signal)) {
          await attachments.offload(each);
          if (found.push(each) === limit) break;
        }
      } catch (error) {
        // A server need not have every type.
        if (Object(error).code !== 'FHIR_NOT_FOUND') await explain(error);
      }
      return found.reverse();
    };
    const server = {
      lookUp,
      transact: (entries) => transact(client, entries, attachments, signal).catch(explain),
    } satisfies Parameters<typeof writeToServer>[0];
    /** A mention needs only the id, so a doctor or a ward is searched for once a batch. */
    const directory = new Map<string, string>();

    return {
      isRemote: true,
      read: async ({ resource }) => (await lookUp([resource])).get(resource)?.[0],
      async begin(job) {
        const isKnown = ({ node, said }: Filed) => said.intent === 'mention' && directory.has(tieOf(node));
        const standalone = job.standalone.flatMap(({ filed }) => filed).filter((each) => !isKnown(each));
        const filed = [...standalone, ...job.ofPatients.flatMap((part) => part.filed), ...job.notices];
        const questions = new Map(filed.flatMap(questionsAbout));
        const answers = await lookUp([...questions.values()]);
        const found = new Map([...questions].map(([name, wanted]) => [name, answers.get(wanted) ?? []]));
        const storedFor = ({ node }: Filed) => currentHolders(found.get(tieOf(node)) ?? [], node.entry)[0];
        for (const each of filed) checkVersion(each, storedFor(each), job);
        for (const each of standalone) {
          const stored = storedFor(each);
          // If an earlier attempt at this message wrote it, its event may still be owed, so it must not be skipped.
          if (stored && !isOwnVersion(stored, job)) directory.set(tieOf(each.node), formatReference(addressOf(stored)));
        }
        const seen = seenIn(filed, found);
        return {
          referenceOf({ filed: [mention] }) {
            const stored = mention?.said.number && storedFor(mention);
            return stored ? formatReference(addressOf(stored)) : mention && directory.get(tieOf(mention.node));
          },
          adopt: (part, lockGroup) => adopt(part, { found, lookUp, search }, lockGroup),
          write: (revision, chart) => writeToServer(server, revision, { chart, seen, job }),
        };
      },
    };
  };
};

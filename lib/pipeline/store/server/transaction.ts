import type { Bundle, BundleEntry } from 'fhir/r4.d.ts';
import { mapPooled } from '../../../core/concurrency.ts';
import { OutageError } from '../../../core/errors.ts';
import { type FhirClient, failureOf } from '../../../fhir/client.ts';
import { objectsIn } from '../../../fhir/json.ts';
import { parseAnswer } from '../../../fhir/read.ts';
import { formatAddress, parseAddress, type Resource } from '../../../fhir/resource.ts';
import type { Attachments } from '../attachments.ts';

const READS_AT_ONCE = 8;

const invalidAnswer = (fault: string) =>
  new OutageError('FHIR_ANSWER_INVALID', `The FHIR server's answer to a transaction ${fault}`);

const resultOf = async (client: FhirClient, { resource, response }: BundleEntry<Resource>, signal?: AbortSignal) => {
  if (resource?.id) return resource;
  const address = parseAddress(response?.location);
  if (!address) throw invalidAnswer('does not say where a resource is');
  return parseAnswer((await client.send(formatAddress(address), { signal })).text, address.resourceType);
};

/** Writes the entries as one transaction. Returns the resulting version of each entry, or undefined for a deletion. */
export const transact = async (
  client: FhirClient,
  entry: readonly BundleEntry<Resource>[],
  attachments: Attachments,
  signal?: AbortSignal,
): Promise<(Resource | undefined)[]> => {
  if (!entry.length) return [];
  const body = await attachments.toJson({ resourceType: 'Bundle', type: 'transaction', entry });
  const { text } = await client.send('', { body, signal });
  const answers = objectsIn((parseAnswer(text, 'Bundle') as unknown as Bundle<Resource>).entry);
  if (answers.length !== entry.length) throw invalidAnswer('lacks entries');
  // Some servers run a transaction as a batch, and answer 200 although entries failed.
  const failed = answers
    .map(({ response }) => Number.parseInt(`${response?.status}`, 10))
    .find((status) => status >= 400);
  if (failed) throw failureOf({ status: failed, text });
  const versions = await mapPooled(answers, READS_AT_ONCE, async (answer, index) =>
    entry[index]?.resource ? resultOf(client, answer, signal) : undefined,
  );
  await attachments.offload(versions);
  return versions;
};

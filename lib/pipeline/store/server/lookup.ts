import { inChunks, mapPooled } from '../../../core/concurrency.ts';
import { identifierAskedFor, tokenOf } from '../../../fhir/bundle.ts';
import type { FhirClient } from '../../../fhir/client.ts';
import { search } from '../../../fhir/queries.ts';
import { identifiersOf, type Resource } from '../../../fhir/resource.ts';

/** A resource to look up: by its condition if it has one, and otherwise by its id. */
export interface Wanted {
  readonly resourceType: string;
  readonly id: string;
  readonly condition?: string | undefined;
}

export type LookUp = (wanted: readonly Wanted[]) => Promise<Map<Wanted, Resource[]>>;

const VALUES_A_SEARCH = 50;
/** Two matches already make a condition ambiguous, so there is no need to read them all. */
const MAX_MATCHES = 20;
const SEARCHES_AT_ONCE = 8;

const questionOf = (wanted: Wanted) => {
  const { resourceType, id, condition } = wanted;
  const identifier = identifierAskedFor(condition);
  const token = identifier && tokenOf(identifier);
  const [parameter, value] = token ? ['identifier', token] : condition ? [undefined, condition] : ['_id', id];
  return { wanted, resourceType, parameter, value };
};

type Question = ReturnType<typeof questionOf>;

/** Groups the questions so that one search answers each group. */
const toSearches = (questions: readonly Question[]): Question[][] =>
  [
    ...Map.groupBy(questions, ({ resourceType, parameter, value }) => `${resourceType}?${parameter ?? value}`).values(),
  ].flatMap((group) => inChunks(group, VALUES_A_SEARCH));

const answers = (resource: Resource, { parameter, value }: Question): boolean => {
  if (parameter === '_id') return resource.id === value;
  return !parameter || identifiersOf(resource).some((identifier) => tokenOf(identifier) === value);
};

/** What the server holds for each of `wanted`, in one search for each type. */
export const lookUp = async (
  client: FhirClient,
  wanted: readonly Wanted[],
  signal?: AbortSignal,
): Promise<Map<Wanted, Resource[]>> => {
  const matches = new Map<Wanted, Resource[]>(wanted.map((each) => [each, []]));
  await mapPooled(toSearches(wanted.map(questionOf)), SEARCHES_AT_ONCE, async (questions) => {
    const [{ resourceType, parameter, value }] = questions as [Question];
    const values = [...new Set(questions.map((question) => question.value))].join();
    const query = parameter ? `${parameter}=${encodeURIComponent(values)}` : value;
    let count = 0;
    for await (const resource of search(client, resourceType, query, signal)) {
      for (const question of questions) if (answers(resource, question)) matches.get(question.wanted)?.push(resource);
      if (!parameter && ++count >= MAX_MATCHES) break;
    }
  });
  return matches;
};

import type { JsonObject } from '../fhir/json.ts';
import { type Clause, satisfies } from './condition.ts';
import { type Criteria, coversType, isDecidedByIdentity } from './criteria.ts';
import { property, Reading } from './reading.ts';
import { planOf } from './tree/routes.ts';
import { Tree } from './tree/tree.ts';

interface Entry<Value> {
  readonly criteria: Criteria;
  readonly value: Value;
  readonly order: number;
  /** Unset where the tree proves all, which spares a match a visit to memory that is seldom in the cache. */
  readonly unproven: readonly Clause[] | undefined;
}

/**
 * Finds the subscriptions that a resource matches, at a cost that follows the matches and not the subscriptions.
 *
 * @example
 * const index = new SubscriptionIndex<string>();
 * index.add('adults', parseCriteria('Patient?birthdate=lt2008'), 'any value of yours');
 * index.match({ resourceType: 'Patient', birthDate: '1984-06-12' }); // ['any value of yours']
 */
export class SubscriptionIndex<Value> {
  readonly #entries = new Map<string, Entry<Value>>();
  readonly #byType = new Map<unknown, Tree<Entry<Value>>>();
  readonly #ofEveryType = new Set<Entry<Value>>();
  #added = 0;

  get size(): number {
    return this.#entries.size;
  }

  get(id: string): Value | undefined {
    return this.#entries.get(id)?.value;
  }

  /** `match` gives back `value`. What was added under the same id is replaced. */
  add(id: string, criteria: Criteria, value: Value): void {
    this.remove(id);
    const { routes, unproven } = planOf(criteria.clauses);
    const entry = { criteria, value, order: this.#added++, unproven: unproven.length ? [...unproven] : undefined };
    this.#entries.set(id, entry);
    if (!criteria.types) this.#ofEveryType.add(entry);
    for (const type of criteria.types ?? []) {
      const tree = this.#byType.get(type) ?? new Tree();
      this.#byType.set(type, tree);
      for (const route of routes) tree.add(route, entry);
    }
  }

  remove(id: string): void {
    const entry = this.#entries.get(id);
    if (!entry) return;
    this.#entries.delete(id);
    this.#ofEveryType.delete(entry);
    for (const type of entry.criteria.types ?? [])
      for (const route of planOf(entry.criteria.clauses).routes) this.#byType.get(type)?.remove(route, entry);
  }

  /** The matches, in the order of adding. An element of the wrong shape counts as having no value. */
  match(resource: object): Value[] {
    return this.#find(resource).map(({ value }) => value);
  }

  /** For a deletion that comes without the resource: the matches that its type and id alone decide. */
  matchIdentity(resourceType: string, id: string): Value[] {
    return this.#find({ resourceType, id })
      .filter(({ criteria }) => isDecidedByIdentity(criteria))
      .map(({ value }) => value);
  }

  #find(resource: object): Entry<Value>[] {
    const resourceType = property(resource, 'resourceType');
    const reading = new Reading(resource as JsonObject);
    const candidates: Entry<Value>[] = [];
    for (const entry of this.#ofEveryType) if (coversType(entry.criteria, resourceType)) candidates.push(entry);
    this.#byType.get(resourceType)?.search(reading, candidates);
    return candidates
      .sort((a, b) => a.order - b.order)
      .filter(
        (entry, at) =>
          (at === 0 || entry !== candidates[at - 1]) &&
          (entry.unproven?.every((clause) => satisfies(reading, clause)) ?? true),
      );
  }
}

// Record numbers that a message lists together, and that were not joined because their patients do not agree.
import type { Identifier } from 'fhir/r4.d.ts';
import type { Conflict } from '../../chart/people.ts';
import { count } from '../../core/telemetry.ts';
import { hashed, type Items, newTag } from './items.ts';

const CONFLICTS = 'conflicts';
const PAIR = 'pair#';

export interface ListedConflict {
  readonly numbers: readonly (Identifier | undefined)[];
  /** When it arose, in milliseconds since 1970. */
  readonly at: number;
}

/** Adds new conflicts to the stored list, and removes those that are resolved, whose value is undefined. */
export const noteConflicts = async (
  items: Items,
  conflicts: ReadonlyMap<string, Conflict | undefined>,
): Promise<void> => {
  for (const [name, conflict] of conflicts) {
    const key = { pk: CONFLICTS, sk: PAIR + hashed(name) };
    const value =
      conflict && ({ numbers: conflict.map(({ identifier }) => identifier), at: Date.now() } satisfies ListedConflict);
    if (!value) await items.remove(key);
    else if (await items.put({ ...key, tag: newTag(), value }, undefined)) count('IdentityConflicts');
  }
};

export async function* listConflicts(items: Items): AsyncGenerator<ListedConflict> {
  for await (const page of items.list<ListedConflict>(CONFLICTS, PAIR)) yield* page.map(({ value }) => value);
}

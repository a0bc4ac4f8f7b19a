// Locks groups of charts. A group is the unit that has one writer at a time: usually one patient's chart, or several
// that a merge, a move or a shared visit has tied together.
//
// Each record number, visit and doctor has a head item in the table. A head either holds its own group's lock, or
// points to the group that it belongs to.
import { randomUUID } from 'node:crypto';
import { OutageError } from '../../core/errors.ts';
import { type Items, newTag, type Tagged } from './items.ts';

export interface Head {
  /** The group that this id belongs to, or that has absorbed this group. It never changes once it is set. */
  readonly movedTo?: string | undefined;
  /** The process that holds the lock. The lock expires at `until`, the deadline of that process's invocation. */
  readonly holder?: string | undefined;
  readonly until?: number | undefined;
  /** The last writer failed, and may have left a journal unfinished. */
  readonly isUnfinished?: true | undefined;
  /** The tag of the last journal whose events were produced. */
  readonly journal?: string | undefined;
  /** Another group whose sections are still being moved into this one. */
  readonly absorbing?: string | undefined;
  readonly patients?: number | undefined;
}

export interface Lock {
  readonly group: string;
  head: Head;
  tag: string;
  /** Taking the lock created the group and nothing has been written since, so there are no sections to read. */
  isEmpty: boolean;
  isReleased?: true;
}

/** Limits the cache of heads, each of which takes a few hundred bytes. */
const MAX_CACHED_HEADS = 200_000;

const headKey = (group: string) => ({ pk: group, sk: 'head' });

/**
 * One process's cache of heads, and its locks. A stale head is harmless: `movedTo` never changes, and a write that is
 * based on an old tag fails.
 */
export class KnownGroups {
  readonly holder = randomUUID();
  readonly heads = new Map<string, Pick<Tagged<Head>, 'tag' | 'value'>>();
  /** The groups that this process has locked, each with a promise of its release. */
  readonly locked = new Map<string, PromiseWithResolvers<void>>();
  /** Groups whose locking or unlocking failed, so that the table may still show this process as their holder. */
  readonly maybeLocked = new Set<string>();
}

export class Groups {
  readonly #known: KnownGroups;
  readonly #items: Items;
  readonly #deadline: number;

  constructor(known: KnownGroups, items: Items, deadline: number) {
    this.#known = known;
    this.#items = items;
    this.#deadline = deadline;
    if (known.heads.size > MAX_CACHED_HEADS) known.heads.clear();
  }

  headOf(group: string): Head | undefined {
    return this.#known.heads.get(group)?.value;
  }

  /** Finds the group of each id, from the cache where it can. Ids that belong to no group are left out. */
  async find(ids: readonly string[]): Promise<Map<string, string>> {
    const groups = new Map(ids.map((id) => [id, id]));
    for (const asked = new Set<string>(); ; ) {
      for (const [id, group] of groups) groups.set(id, this.#follow(group));
      const unknown = [...new Set(groups.values())].filter((group) => !this.headOf(group) && !asked.has(group));
      if (!unknown.length) return new Map([...groups].filter(([, group]) => this.headOf(group)));
      for (const group of unknown) asked.add(group);
      await this.read(unknown);
    }
  }

  async read(groups: readonly string[]): Promise<void> {
    const found = await this.#items.get<Head>(groups.map(headKey));
    // While this process holds a lock, its cached head is the newest. A read that began earlier must not replace it.
    for (const { pk, tag, value } of found) if (!this.#known.locked.has(pk)) this.#known.heads.set(pk, { tag, value });
  }

  /** Assigns a new id to a group. Returns false if another writer assigned it first. */
  assign(id: string, group: string): Promise<boolean> {
    return this.#write(id, { movedTo: group }, undefined).then((tag) => tag !== undefined);
  }

  /** Resolves when this process releases the group. Returns undefined if it does not hold the lock. */
  released(group: string): Promise<void> | undefined {
    return this.#known.locked.get(group)?.promise;
  }

  /**
   * Returns undefined if the group is locked or its cached head is stale. The head is then read again for the next try.
   */
  async tryLock(group: string): Promise<Lock | undefined> {
    const { locked, heads, holder } = this.#known;
    if (locked.has(group)) return undefined;
    const { tag: before, value: seen = {} } = heads.get(group) ?? {};
    // If the head names this process although `locked` does not, an earlier release failed, and the lock can be taken.
    const isFree = !seen.movedTo && (!seen.holder || seen.holder === holder || Number(seen.until) < Date.now());
    if (isFree) {
      locked.set(group, Promise.withResolvers());
      const head = {
        ...seen,
        holder,
        until: this.#deadline,
        isUnfinished: seen.holder ? (true as const) : seen.isUnfinished,
      };
      const tag = await this.#write(group, head, before).catch((error) => {
        this.#known.maybeLocked.add(group);
        this.#releaseInProcess(group);
        throw error;
      });
      if (tag) return { group, head, tag, isEmpty: before === undefined };
      this.#releaseInProcess(group);
    }
    await this.read([group]);
    return undefined;
  }

  /** Stores changes to a locked group's head. */
  async update(lock: Lock, changes: Head): Promise<void> {
    const head = { ...lock.head, ...changes };
    const tag = await this.#write(lock.group, head, lock.tag);
    if (!tag) throw new OutageError('CHART_CONFLICT', 'Another invocation has taken over a chart');
    Object.assign(lock, { head, tag, isEmpty: false });
  }

  async unlock(lock: Lock, changes: Head): Promise<void> {
    try {
      await this.update(lock, { ...changes, holder: undefined, until: undefined });
    } catch (error) {
      this.#known.maybeLocked.add(lock.group);
      throw error;
    } finally {
      lock.isReleased = true;
      this.#releaseInProcess(lock.group);
    }
  }

  #follow(group: string): string {
    const next = this.headOf(group)?.movedTo;
    return next ? this.#follow(next) : group;
  }

  #releaseInProcess(group: string): void {
    this.#known.locked.get(group)?.resolve();
    this.#known.locked.delete(group);
  }

  async #write(group: string, value: Head, before: string | undefined): Promise<string | undefined> {
    const tag = newTag();
    if (!(await this.#items.put({ ...headKey(group), tag, value }, before))) return undefined;
    this.#known.heads.set(group, { tag, value });
    return tag;
  }
}

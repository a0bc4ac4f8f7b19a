// Charts that a message has tied together, as a merge or a move does, are stored as one group with one writer at a time.
// Each record number, visit and doctor has a head item, which is a group's own or points to the group that it is in.
import { randomUUID } from 'node:crypto';
import { OutageError } from '../../core/errors.ts';
import { type Items, newTag, type Tagged } from './items.ts';

export interface Head {
  /** The group that it is in, or that it has been taken into. This never changes once it is set. */
  readonly movedTo?: string | undefined;
  /** The lock: a process, and the end of its invocation. */
  readonly holder?: string | undefined;
  readonly until?: number | undefined;
  /** Its last writer failed, and may have left a journal unfinished. */
  readonly isUnfinished?: true | undefined;
  /** The tag of the last journal whose events were produced. */
  readonly journal?: string | undefined;
  /** A group whose sections have yet to come over. */
  readonly absorbing?: string | undefined;
  readonly patients?: number | undefined;
}

export interface Lock {
  readonly group: string;
  head: Head;
  tag: string;
  /** The lock made the group, and nothing has been written to it since, so it has no sections to read. */
  isEmpty: boolean;
  isReleased?: true;
}

/** Each entry is some hundred bytes. */
const MAX_REMEMBERED = 200_000;

const headKey = (group: string) => ({ pk: group, sk: 'head' });

/** What one process knows of the groups. A group only ever moves on into another, so nothing here can mislead. */
export class KnownGroups {
  readonly holder = randomUUID();
  readonly heads = new Map<string, Pick<Tagged<Head>, 'tag' | 'value'>>();
  /** The groups that this process has locked, each with a promise of its release. */
  readonly locked = new Map<string, PromiseWithResolvers<void>>();
  /** The groups that the table may show as locked by this process, though nothing here holds them. */
  readonly inDoubt = new Set<string>();
}

export class Groups {
  readonly #known: KnownGroups;
  readonly #items: Items;
  readonly #deadline: number;

  constructor(known: KnownGroups, items: Items, deadline: number) {
    this.#known = known;
    this.#items = items;
    this.#deadline = deadline;
    if (known.heads.size > MAX_REMEMBERED) known.heads.clear();
  }

  headOf(group: string): Head | undefined {
    return this.#known.heads.get(group)?.value;
  }

  /** The group of each id that has one, as last seen. */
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
    // This process knows the head of a group that it has locked better than a read that set out earlier.
    for (const { pk, tag, value } of found) if (!this.#known.locked.has(pk)) this.#known.heads.set(pk, { tag, value });
  }

  /** Puts an id that has no group into one, and says whether it was the first to do so. */
  claim(id: string, group: string): Promise<boolean> {
    return this.#write(id, { movedTo: group }, undefined).then((tag) => tag !== undefined);
  }

  /** Resolves when this process has let go of the group. Unset where it does not hold it. */
  released(group: string): Promise<void> | undefined {
    return this.#known.locked.get(group)?.promise;
  }

  /** Unset where the group is locked, or has changed since it was last seen. It is then read again. */
  async tryLock(group: string): Promise<Lock | undefined> {
    const { locked, heads, holder } = this.#known;
    if (locked.has(group)) return undefined;
    const { tag: before, value: seen = {} } = heads.get(group) ?? {};
    // A lock of this process that nothing here holds is one that it failed to give back.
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
        this.#known.inDoubt.add(group);
        this.#letGo(group);
        throw error;
      });
      if (tag) return { group, head, tag, isEmpty: before === undefined };
      this.#letGo(group);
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
      this.#known.inDoubt.add(lock.group);
      throw error;
    } finally {
      lock.isReleased = true;
      this.#letGo(lock.group);
    }
  }

  #follow(group: string): string {
    const next = this.headOf(group)?.movedTo;
    return next ? this.#follow(next) : group;
  }

  #letGo(group: string): void {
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

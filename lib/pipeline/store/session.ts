// Finds and locks the group that a message belongs to, and keeps the lock for following messages of the same group.

import type { Ties } from '../../chart/parts.ts';
import { mapPooled } from '../../core/concurrency.ts';
import { OutageError, PermanentError } from '../../core/errors.ts';
import { retryUntil } from '../../core/retry.ts';
import { type GroupServices, LockedGroup } from './locked-group.ts';

/**
 * If a sender gives every patient the same visit number, all charts would end in one group. So optional ties stop
 * joining groups at this many patients, and required ties refuse the message at `MAX_TIED`.
 */
const MAX_LOOSELY_TIED = 25;
const MAX_TIED = 250;
const MAX_PAUSE_MS = 500;
const ASSIGNMENTS_AT_ONCE = 16;

export interface LockResult {
  readonly group: LockedGroup;
  /** The ids of optional ties that belong to other groups, which were not joined to this one. */
  readonly untied: ReadonlySet<string>;
}

const tooMany = () =>
  new PermanentError(
    'CHARTS_ENTANGLED',
    `More than ${MAX_TIED} patients would share visits, accounts or merges. If the sender gives them one visit number, see the feed's visitNumbersPerPatient`,
  );

export class Session {
  readonly #services: GroupServices;
  /** The time at which to stop waiting for another writer's lock. */
  readonly #softDeadline: number;
  #group: LockedGroup | undefined;

  constructor(services: GroupServices, softDeadline: number) {
    this.#services = services;
    this.#softDeadline = softDeadline;
  }

  /**
   * Locks one group that holds all the ids in `ties`, joining groups where they differ. Only `untied` ids stay outside.
   */
  async lockGroup(ties: Ties): Promise<LockResult> {
    const attempt = async () => {
      const locked = await this.#tryToLockGroup(ties);
      // Release our own lock before waiting, so that two writers cannot deadlock.
      if (!locked) await this.commitAndRelease();
      return locked;
    };
    const locked = await retryUntil(attempt, {
      minTimeout: 5,
      randomize: true,
      // p-retry does not randomize its longest pause, so two writers with the same one would keep colliding.
      maxTimeout: (MAX_PAUSE_MS * (1 + Math.random())) / 2,
      // The first retry comes at once, even past the deadline.
      shouldConsumeRetry: ({ attemptNumber }) => attemptNumber > 1,
      shouldRetry: ({ attemptNumber }) => attemptNumber === 1 || Date.now() <= this.#softDeadline,
    });
    if (!locked) throw new OutageError('CHART_BUSY', 'Another invocation holds a chart until its deadline');
    return locked;
  }

  /** Commits the changes, and releases the lock. */
  async commitAndRelease(): Promise<void> {
    await this.#group?.commit();
    await this.#group?.release();
    this.#group = undefined;
  }

  async abandon(): Promise<void> {
    await this.#group?.abandon();
    this.#group = undefined;
  }

  async #tryToLockGroup({ required, optional }: Ties): Promise<LockResult | undefined> {
    const { groups } = this.#services;
    const found = await groups.find([...required, ...optional]);
    const sizeOf = (group: string) =>
      group === this.#group?.id ? this.#group.patients : (groups.headOf(group)?.patients ?? 0);
    const sizeOfAll = (all: Iterable<string>) => [...all].reduce((sum, group) => sum + sizeOf(group), 0);
    const tied = new Set(required.flatMap((id) => found.get(id) ?? []));
    const [first] = required as [string];
    if ((tied.size > 1 || !found.has(first)) && sizeOfAll(tied) >= MAX_TIED) throw tooMany();
    for (const group of optional.flatMap((id) => found.get(id) ?? []))
      if (sizeOfAll(tied) + sizeOf(group) < MAX_LOOSELY_TIED) tied.add(group);

    // The first group stays and absorbs the others. In a merge it is the surviving patient's, whom the message names
    // first.
    const [home = first, ...others] = tied;
    if (this.#group?.id !== home) {
      await this.commitAndRelease();
      await groups.released(home);
      this.#group = await this.#lock(home);
    }
    const group = this.#group;
    if (!group) return undefined;
    for (const other of others) if (!(await this.#absorb(group, other))) return undefined;
    const unassigned = [...required, ...optional].filter((id) => !found.has(id) && id !== home);
    const assigned = await mapPooled(unassigned, ASSIGNMENTS_AT_ONCE, (id) => groups.assign(id, home));
    if (assigned.includes(false)) return undefined;
    return { group, untied: new Set(optional.filter((id) => found.has(id) && !tied.has(found.get(id) as string))) };
  }

  async #lock(id: string): Promise<LockedGroup | undefined> {
    const lock = await this.#services.groups.tryLock(id);
    const group = lock && new LockedGroup(this.#services, lock);
    try {
      await group?.recover();
      return group;
    } catch (error) {
      await group?.abandon();
      throw error;
    }
  }

  async #absorb(group: LockedGroup, id: string): Promise<boolean> {
    await group.commit();
    const other = await this.#lock(id);
    if (!other) return false;
    try {
      await group.absorb(other);
      return true;
    } finally {
      await other.abandon();
    }
  }
}

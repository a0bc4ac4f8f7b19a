// Finds and locks the group that a message belongs to, and keeps it for the messages that follow.

import type { Ties } from '../../chart/parts.ts';
import { mapPooled } from '../../core/concurrency.ts';
import { OutageError, PermanentError } from '../../core/errors.ts';
import { retryUntil } from '../../core/retry.ts';
import { type GroupServices, LockedGroup } from './locked-group.ts';

/** A number that a sender gives to everyone would tie a whole hospital together. Mentions stop tying at this size. */
const MAX_LOOSELY_TIED = 25;
const MAX_TIED = 250;
const MAX_PAUSE_MS = 500;
const CLAIMS_AT_ONCE = 16;

export interface Entered {
  readonly group: LockedGroup;
  /** The optional ties that lead to other charts, and were left there. */
  readonly untied: ReadonlySet<string>;
}

const tooMany = () =>
  new PermanentError(
    'CHARTS_ENTANGLED',
    `More than ${MAX_TIED} patients would share visits, accounts or merges. If the sender gives them one visit number, see the feed's visitNumbersPerPatient`,
  );

export class Session {
  readonly #services: GroupServices;
  /** Waiting for another writer ends then. */
  readonly #softDeadline: number;
  #held: LockedGroup | undefined;

  constructor(services: GroupServices, softDeadline: number) {
    this.#services = services;
    this.#softDeadline = softDeadline;
  }

  /** `ties` are ids in the table. Afterwards each is in the group that this gives, unless it is among the untied. */
  async enter(ties: Ties): Promise<Entered> {
    const attempt = async () => {
      const entered = await this.#tryToEnter(ties);
      // Nothing is held while waiting, so that no two writers can wait for each other.
      if (!entered) await this.leave();
      return entered;
    };
    const entered = await retryUntil(attempt, {
      minTimeout: 5,
      randomize: true,
      // p-retry does not randomize its longest pause, so two writers with the same one would keep colliding.
      maxTimeout: (MAX_PAUSE_MS * (1 + Math.random())) / 2,
      // The first retry comes at once, even past the deadline.
      shouldConsumeRetry: ({ attemptNumber }) => attemptNumber > 1,
      shouldRetry: ({ attemptNumber }) => attemptNumber === 1 || Date.now() <= this.#softDeadline,
    });
    if (!entered) throw new OutageError('CHART_BUSY', 'Another invocation holds a chart until its deadline');
    return entered;
  }

  /** Commits, and lets the group go. */
  async leave(): Promise<void> {
    await this.#held?.commit();
    await this.#held?.release();
    this.#held = undefined;
  }

  async abandon(): Promise<void> {
    await this.#held?.abandon();
    this.#held = undefined;
  }

  async #tryToEnter({ required, optional }: Ties): Promise<Entered | undefined> {
    const { groups } = this.#services;
    const found = await groups.find([...required, ...optional]);
    const sizeOf = (group: string) =>
      group === this.#held?.id ? this.#held.patients : (groups.headOf(group)?.patients ?? 0);
    const sizeOfAll = (all: Iterable<string>) => [...all].reduce((sum, group) => sum + sizeOf(group), 0);
    const tied = new Set(required.flatMap((id) => found.get(id) ?? []));
    const [first] = required as [string];
    if ((tied.size > 1 || !found.has(first)) && sizeOfAll(tied) >= MAX_TIED) throw tooMany();
    for (const group of optional.flatMap((id) => found.get(id) ?? []))
      if (sizeOfAll(tied) + sizeOf(group) < MAX_LOOSELY_TIED) tied.add(group);

    // The sections of the others are copied, and the first patient that a merge names is the survivor.
    const [home = first, ...others] = tied;
    if (this.#held?.id !== home) {
      await this.leave();
      await groups.released(home);
      this.#held = await this.#lock(home);
    }
    const group = this.#held;
    if (!group) return undefined;
    for (const other of others) if (!(await this.#absorb(group, other))) return undefined;
    const unclaimed = [...required, ...optional].filter((id) => !found.has(id) && id !== home);
    const claims = await mapPooled(unclaimed, CLAIMS_AT_ONCE, (id) => groups.claim(id, home));
    if (claims.includes(false)) return undefined;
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

// Reads and writes a group of charts while this invocation holds its lock.
//
// A commit has three steps: write a journal that holds all the changed sections and their events, write the sections,
// and produce the events. If a writer crashes partway, the next one to lock the group repeats the last two steps from
// the journal. So a message takes effect whole or not at all, and its events are neither lost nor overtaken.
import { Chart } from '../../chart/chart.ts';
import { PATIENT_SECTION } from '../../chart/filing.ts';
import type { Change } from '../../chart/render.ts';
import { EMPTY, isReceiptKey, joinSections, type Section } from '../../chart/section.ts';
import { ownershipOf } from '../../chart/view.ts';
import { mapPooled } from '../../core/concurrency.ts';
import { OutageError } from '../../core/errors.ts';
import type { ItemKey } from './chart-table.ts';
import type { ChartEvent } from './events.ts';
import type { Groups, Head, Lock } from './groups.ts';
import { hashed, type Items, newTag, type Tagged } from './items.ts';
import { type Journal, packJournal, type StoredSection, unpackJournal } from './journal.ts';

export interface GroupServices {
  readonly items: Items;
  readonly groups: Groups;
  /** Hashes a record number, a visit or a message into its id in the chart table. */
  idOf(name: string): string;
  /** Resolves when Kafka has the events. */
  publish(events: readonly ChartEvent[]): Promise<void>;
}

const SECTION = 'section#';
const WRITES_AT_ONCE = 16;

const conflict = () => new OutageError('CHART_CONFLICT', 'Another invocation has written to a chart that was locked');

export class LockedGroup {
  chart: Chart;
  readonly #services: GroupServices;
  readonly #lock: Lock;
  readonly #tags = new Map<string, string>();
  /** The page of sections that `sweep` is working on, kept so that they are not read a second time. */
  #listed = new Map<string, Section>();
  #events: ChartEvent[] = [];
  #journal: string | undefined;
  #patients: number | undefined;

  constructor(services: GroupServices, lock: Lock) {
    this.#services = services;
    this.#lock = lock;
    this.#journal = lock.head.journal;
    this.#patients = lock.head.patients;
    this.chart = new Chart(this.#read);
  }

  get id(): string {
    return this.#lock.group;
  }

  get patients(): number {
    return this.#patients ?? 0;
  }

  /** Where a section is in the table. Each event carries this in a header, so that a replay can find its resource. */
  addressOf = (section: string): string => `${this.id} ${this.#tableKeyOf(section).sk}`;

  /** Completes any commit, or any absorption of another group, that the last writer left unfinished. */
  async recover(): Promise<void> {
    const { items, groups } = this.#services;
    const { isUnfinished, absorbing } = this.#lock.head;
    const [journal] = isUnfinished ? await items.get<Journal>([this.#journalKey]) : [];
    if (journal && journal.tag !== this.#journal)
      await this.#applyJournal(journal.tag, unpackJournal(journal.value), true);
    if (!absorbing) return;
    await groups.read([absorbing]);
    if (groups.headOf(absorbing)?.movedTo === this.id) await this.#takeSectionsOf(absorbing);
    await this.#save({ absorbing: undefined });
  }

  /** Moves another group's sections into this one, and releases its lock. Both groups must have committed first. */
  async absorb(other: LockedGroup): Promise<void> {
    await this.#save({ absorbing: other.id });
    await other.release({ movedTo: this.id });
    await this.#takeSectionsOf(other.id);
    this.#patients = this.patients + other.patients;
    await this.#save({ absorbing: undefined });
  }

  /** Queues events for the next commit. */
  queueEvents(events: readonly ChartEvent[]): void {
    for (const event of events) this.#events.push(event);
  }

  async commit(): Promise<void> {
    const changed = this.chart.sections.takeChanged();
    const events = this.#events.splice(0);
    if (!changed.size && !events.length) return;
    this.#lock.isEmpty = false;
    const writes = [...changed].map(([key, section]) => ({
      section: { ...section, key },
      before: this.#tags.get(key),
    }));
    const journal = { ...this.#journalKey, tag: newTag(), value: packJournal({ writes, events }) };
    if (!(await this.#services.items.put(journal, this.#journal))) throw conflict();
    await this.#applyJournal(journal.tag, { writes, events }, false);
    const patient = changed.get(PATIENT_SECTION);
    if (patient) this.#patients = ownershipOf(patient).patients.histories.size;
  }

  /** Drops all changes that have not been committed. */
  discardChanges(): void {
    this.chart = new Chart(this.#read);
    this.#events = [];
    this.#tags.clear();
  }

  /** Applies a merge or a move to every section, a page at a time. `onChanges` is called with each page's changes. */
  async sweep(onChanges: (changes: readonly Change[]) => Promise<void>): Promise<void> {
    await this.commit();
    for await (const page of this.listSections()) {
      this.discardChanges();
      this.#listed = new Map(page.map(({ value }) => [value.key, value]));
      for (const { value, tag } of page) this.#tags.set(value.key, tag);
      await onChanges(await this.chart.sweep([...this.#listed.keys()]));
      await this.commit();
    }
    this.#listed.clear();
    this.chart.endSweep();
    await this.commit();
  }

  listSections(group = this.id): AsyncGenerator<Tagged<StoredSection>[]> {
    return this.#services.items.list<StoredSection>(group, SECTION);
  }

  release(changes: Head = {}): Promise<void> {
    return this.#services.groups.unlock(this.#lock, { ...this.#state, ...changes });
  }

  /**
   * Releases the lock after a failure, and marks the group for recovery. If that fails too, the lock expires at the
   * invocation's deadline.
   */
  async abandon(): Promise<void> {
    if (!this.#lock.isReleased) await this.release({ isUnfinished: true }).catch(() => {});
  }

  get #state(): Head {
    return { journal: this.#journal, patients: this.#patients, isUnfinished: undefined };
  }

  get #journalKey(): ItemKey {
    return { pk: this.id, sk: 'journal' };
  }

  #save(changes: Head): Promise<void> {
    return this.#services.groups.update(this.#lock, { ...this.#state, ...changes });
  }

  /**
   * A receipt is keyed by its message and not by the group, because a corrected configuration can assign the same
   * message to another patient.
   */
  #tableKeyOf(section: string): ItemKey {
    return isReceiptKey(section)
      ? { pk: this.#services.idOf(section), sk: 'receipt' }
      : { pk: this.id, sk: SECTION + hashed(section) };
  }

  #read = async (keys: readonly string[]): Promise<Map<string, Section>> => {
    const unlisted = keys.filter((key) => (this.#lock.isEmpty ? isReceiptKey(key) : !this.#listed.has(key)));
    const found = await this.#services.items.get<StoredSection>(unlisted.map((key) => this.#tableKeyOf(key)));
    for (const { value, tag } of found) this.#tags.set(value.key, tag);
    const listed = keys.flatMap((key) => this.#listed.get(key) ?? []) as StoredSection[];
    return new Map([...listed, ...found.map(({ value }) => value)].map((section) => [section.key, section]));
  };

  async #applyJournal(tag: string, { writes, events }: Journal, isRepeat: boolean): Promise<void> {
    await mapPooled(writes, WRITES_AT_ONCE, async ({ section, before }) => {
      const isWritten = await this.#services.items.put(
        { ...this.#tableKeyOf(section.key), tag, value: section },
        before,
      );
      // The group's lock does not cover receipts. So when a journal is repeated, another writer may have changed one,
      // and that is no conflict.
      if (!isWritten && !isRepeat) throw conflict();
      this.#tags.set(section.key, tag);
    });
    await this.#services.publish(events);
    this.#journal = tag;
  }

  /**
   * Copies another group's sections into this one. It needs no journal, since joining a section twice changes nothing.
   */
  async #takeSectionsOf(group: string): Promise<void> {
    const { items } = this.#services;
    const join = async (other: Section, key: string) => {
      const [own] = await items.get<StoredSection>([this.#tableKeyOf(key)]);
      const value = { ...(own ? joinSections(own.value, other) : other), key };
      if (!(await items.put({ ...this.#tableKeyOf(key), tag: newTag(), value }, own?.tag))) throw conflict();
    };
    await join({ ...EMPTY, needsSweep: true }, PATIENT_SECTION);
    for await (const page of this.listSections(group))
      await mapPooled(page, WRITES_AT_ONCE, async (item) => {
        await join(item.value, item.value.key);
        await items.remove(item);
      });
    await items.remove({ pk: group, sk: this.#journalKey.sk });
    this.discardChanges();
  }
}

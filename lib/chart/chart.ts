// Revises charts by a message's statements. It reads through the function that it is given, and writes nothing.
import { PermanentError } from '../core/errors.ts';
import { isSameJson } from '../fhir/json.ts';
import { PATIENT_SECTION } from './filing.ts';
import { outranks } from './fold.ts';
import { hasTwoNumbers, isOrder, sectionsOfNumbers } from './numbers.ts';
import { isControl } from './order-statements.ts';
import type { Conflict, People } from './people.ts';
import { refileReports } from './refiling.ts';
import { type Change, render } from './render.ts';
import { type Held, type Placed, referenceOfHeld, withStatements } from './section.ts';
import { type ReadSections, Sections } from './sections.ts';
import { fileSeries, refuseEndlessReport } from './series.ts';
import { refuseSharedVisit } from './shared-visit.ts';
import { inOrder, isUpdate, type Message, referenceOf, type Said, type Statement } from './statement.ts';
import { isOfPatient, ownershipOf, View } from './view.ts';

/** Why a statement was set aside, wholly or in part. */
export type Objection = 'stale' | 'not-final';

/** A statement that stands for what a FHIR server has, with that resource. */
export interface Adopted extends Placed {
  readonly said: Statement;
  readonly held?: Held;
}

/** A resource that a message named, whether or not it changed. */
export interface Named {
  readonly section: string;
  readonly held: Held;
  readonly said: Said;
  readonly objection: Objection | undefined;
}

export interface Revision {
  /** In the order of the message's entries, and then what followed from them. */
  readonly changes: readonly Change[];
  readonly named: readonly Named[];
  /** The sections that the message went into. */
  readonly sections: readonly string[];
  /** The conflicts of identity that have arisen, and as `undefined` those that are over. */
  readonly conflicts: ReadonlyMap<string, Conflict | undefined>;
}

export interface ApplyOptions {
  /** The sections that the message went into before. Unset where it is new. */
  readonly earlier?: readonly string[] | undefined;
  /** Subscribers hold what the message says under the bundle's ids, from before there were charts. */
  readonly wasSent?: boolean | undefined;
}

/** The sections that these statements are sure to need. */
export const sectionsFor = (placed: readonly Placed[]): string[] => [
  PATIENT_SECTION,
  ...placed.flatMap(({ section, said }) => [section, ...sectionsOfNumbers(said), ...Object.values(said.links ?? {})]),
];

const claimOf = (said: Said): string => `${referenceOf(said)} ${said.intent} ${said.report?.reference}`;

const objectionTo = (statement: Statement, rivals: readonly Statement[]): Objection | undefined => {
  const { resource } = statement;
  const last = rivals.at(-1);
  if (rivals.some((each) => each.resource && resource && outranks(each.resource, resource))) return 'not-final';
  const isOvertaken = last && last !== statement && !(resource && last.resource && outranks(resource, last.resource));
  return isOvertaken && !isSameJson(last.resource, resource) ? 'stale' : undefined;
};

const changedConflicts = ({ conflicts: before }: People, { conflicts: after }: People): Revision['conflicts'] =>
  new Map([...new Set(before.keys()).symmetricDifference(after)].map((name) => [name, after.get(name)]));

const refuse = ({ type }: Statement): never => {
  if (type === 'Observation' || type === 'DiagnosticReport')
    throw new PermanentError(
      'RESULT_AMBIGUOUS',
      'OBX-3: it cannot be told which result, line or report this one means. Have the sender repeat them all, or tell them apart in OBX-4 or OBR-7',
      { position: 'OBX-3' },
    );
  throw new PermanentError(
    'ORDER_AMBIGUOUS',
    'ORC-2: orders of several namespaces have this number. Have the sender give its namespace',
    { position: 'ORC-2' },
  );
};

/** A late message is refused too where it would make an earlier one ambiguous. */
const refuseAmbiguity = (keys: readonly string[], { id }: Message, before: View, after: View): void => {
  const ambiguousIn = (view: View) => keys.flatMap((key) => view.thingsIn(key).ambiguous);
  const isNew = ({ message }: Statement) => ambiguousIn(before).every((each) => each.message.id !== message.id);
  const doubtful = keys.flatMap((key) => after.thingsIn(key).doubtful);
  const refused = ambiguousIn(after).find(isNew) ?? doubtful.find(({ message }) => message.id === id);
  if (refused) refuse(refused);
};

/** The charts of one group of patients, as far as they have been loaded. */
export class Chart {
  readonly sections: Sections;

  constructor(read: ReadSections) {
    this.sections = new Sections(read);
  }

  /** A merge or a move has yet to reach the sections that its message did not name. `sweep` takes it there. */
  get needsSweep(): boolean {
    return this.sections.get(PATIENT_SECTION).needsSweep === true;
  }

  /** Takes what a message says in the place of whatever it said before. Where it throws, nothing has changed. */
  apply(given: readonly Placed[], message: Message, { earlier, wasSent }: ApplyOptions = {}): Promise<Revision> {
    const { sections } = this;
    return sections.atomically(async (changed) => {
      await sections.load([...sectionsFor(given), ...(earlier ?? [])]);
      const placed = fileSeries(given, sections);
      await sections.load(placed.map(({ section }) => section));
      const before = new View(sections.snapshot());
      const { ownership } = before;
      for (const { said } of placed) sections.gatherOrders(sectionsOfNumbers(said));
      const { statements, objections } = await this.#file(placed, message, earlier ?? [], wasSent === true);
      for (const key of new Set(placed.flatMap(({ said }) => sectionsOfNumbers(said))))
        await refileReports(key, sections);

      const patient = sections.get(PATIENT_SECTION);
      const now = ownershipOf(patient);
      const mayMoveVisit =
        now.hasAccountMoves && placed.some(({ said }) => said.type === 'Encounter' && isUpdate(said));
      const mayMoveResults = now.hasMoves && placed.some((each) => this.#givesVisitToResults(each));
      // The first visit of a surviving account takes the place of the retired account's.
      const mayReplaceVisit = placed.some(
        ({ section }) => now.replacedSections.includes(section) && !before.thingsIn(section).all.length,
      );
      if (mayMoveVisit || mayReplaceVisit || mayMoveResults || (now !== ownership && now.differsFrom(ownership)))
        sections.set(PATIENT_SECTION, { ...patient, needsSweep: true });

      const { view, changes } = await this.#render(changed());
      if (!earlier) {
        refuseAmbiguity(changed(), message, before, view);
        refuseSharedVisit(changed(), message, view);
        refuseEndlessReport(changed(), view);
      }
      const named = this.#named(statements, objections, view);
      const places = new Map(named.toReversed().map(({ held }, index) => [held, named.length - index]));
      const placeOf = ({ held }: Change) => places.get(held) ?? named.length + 1;
      const conflicts =
        now === ownership ? new Map() : changedConflicts(ownership.patients.people, now.patients.people);
      const keys = [...new Set(placed.map(({ section }) => section))];
      return { changes: changes.sort((a, b) => placeOf(a) - placeOf(b)), named, sections: keys, conflicts };
    });
  }

  /** Takes over resources from a FHIR server as they are. What follows from them shows when their section next changes. */
  async adopt(adopted: readonly Adopted[]): Promise<void> {
    const { sections } = this;
    await sections.load(sectionsFor(adopted));
    const ownership = ownershipOf(sections.get(PATIENT_SECTION));
    for (const { said } of adopted) sections.gatherOrders(sectionsOfNumbers(said));
    for (const [key, all] of Map.groupBy(adopted, (each) => this.#homeOf(each))) {
      const section = sections.get(key);
      const held = new Map(section.resources.map((each) => [referenceOfHeld(each), each]));
      // A patient can be met under a further number, or have been merged on the server since.
      const fresh = all.filter((each) => isOfPatient(each.said) || !each.held || !held.has(referenceOfHeld(each.held)));
      const names = new Set(fresh.map(({ said }) => `${said.message.id} ${claimOf(said)}`));
      const kept = section.statements.filter(
        (each) => !each.isAdopted || !names.has(`${each.message.id} ${claimOf(each)}`),
      );
      for (const each of fresh)
        if (each.held && !held.has(referenceOfHeld(each.held))) held.set(referenceOfHeld(each.held), each.held);
      if (fresh.length)
        sections.set(key, {
          ...withStatements(section, [...kept, ...fresh.map(({ said }) => said)]),
          resources: [...held.values()],
        });
    }
    const patient = sections.get(PATIENT_SECTION);
    const now = ownershipOf(patient);
    const hasMerge = [...now.patients.histories.keys()].some(({ merged }) => merged);
    if (now !== ownership && (hasMerge || now.differsFrom(ownership)))
      sections.set(PATIENT_SECTION, { ...patient, needsSweep: true });
  }

  /** Works these sections out again. */
  sweep(keys: readonly string[]): Promise<Change[]> {
    const { sections } = this;
    return sections.atomically(async (changed) => {
      await sections.load([PATIENT_SECTION, ...keys]);
      const orders = keys.flatMap((key) => sections.get(key).statements.map(sectionsOfNumbers));
      await sections.load(orders.flat());
      for (const numbers of orders) sections.gatherOrders(numbers);
      for (const key of keys) await refileReports(key, sections);
      return (await this.#render([...keys, ...changed()])).changes;
    });
  }

  endSweep(): void {
    this.sections.set(PATIENT_SECTION, { ...this.sections.get(PATIENT_SECTION), needsSweep: undefined });
  }

  /** A result or a dose that names no visit goes with its order's, and the order can arrive after it. */
  #givesVisitToResults(placed: Placed): boolean {
    const { said } = placed;
    const namesVisit = ({ visit, account }: Said) => (visit ?? account) !== undefined;
    const lacksVisit = (each: Said) => each.intent === 'mention' && isOrder(each) && !namesVisit(each);
    return isOrder(said) && namesVisit(said) && this.sections.get(this.#homeOf(placed)).statements.some(lacksVisit);
  }

  /** An order, and what belongs to it, is kept where its other number's orders are. */
  #homeOf({ section, said }: Placed): string {
    const parent = said.parent?.split('/')[0];
    const isOrderParent = parent !== undefined && isOrder({ type: parent });
    return hasTwoNumbers(said) || isOrderParent ? this.sections.ordersHome(section) : section;
  }

  async #file(placed: readonly Placed[], given: Message, earlier: readonly string[], wasSent: boolean) {
    const { sections } = this;
    const named = [...earlier, ...placed.map(({ section }) => section)];
    const moved = named.flatMap((key) => sections.get(key).reportsIn ?? []);
    await sections.load(moved);
    const keys = new Set([...named, ...named.map((key) => sections.ordersHome(key)), ...moved]);
    const before = [...keys].flatMap((key) =>
      sections.get(key).statements.filter(({ message }) => message.id === given.id),
    );
    const { arrival, isFill } = before[0]?.message ?? given;
    const message = { ...given, arrival, isFill };
    const ids = new Map(before.map((each) => [claimOf(each), each.resourceId]));

    const statements = new Map<Statement, string>();
    const homes = new Map<unknown, string>();
    for (const each of placed) homes.set(referenceOf(each.said), this.#homeOf(each));
    for (const each of placed) {
      const { said } = each;
      const isHeld = wasSent && isUpdate(said) && !isControl({ ...said, message });
      const statement = {
        ...said,
        message,
        resourceId: ids.get(claimOf(said)) ?? (isHeld ? (said.preferredId ?? said.id) : undefined),
      };
      statements.set(statement, homes.get(said.parent) ?? this.#homeOf(each));
    }

    const objections = new Map<Statement, Objection | undefined>();
    const byHome = Map.groupBy(statements.keys(), (each) => statements.get(each));
    for (const key of keys) {
      const section = sections.get(key);
      const added = byHome.get(key) ?? [];
      const all = inOrder([...section.statements.filter((each) => each.message.id !== message.id), ...added]);
      const rivals = Map.groupBy(all.filter(isUpdate), referenceOf);
      for (const each of added.filter(isUpdate))
        objections.set(each, objectionTo(each, rivals.get(referenceOf(each)) ?? []));
      const revised = withStatements(section, all);
      const held = new Set(section.resources.map(referenceOfHeld));
      const sent = (wasSent ? added : []).flatMap(({ resource, resourceId: id, type }) =>
        resource && id && !held.has(`${type}/${id}`) ? { resource: { ...resource, id } } : [],
      );
      sections.set(key, sent.length ? { ...revised, resources: [...revised.resources, ...sent] } : revised);
    }
    return { statements, objections };
  }

  async #render(keys: readonly string[]): Promise<{ view: View; changes: Change[] }> {
    const { sections } = this;
    const changes: Change[] = [];
    const view = new View(sections.get);
    const rendered = new Map<string, ReturnType<typeof render>>();
    for (let waiting = [...new Set(keys)]; waiting.length; ) {
      await sections.load(waiting);
      const linking = [...waiting.flatMap((key) => sections.get(key).statements), ...view.ownership.replacements];
      await sections.load(linking.flatMap(({ links }) => Object.values(links ?? {})));
      for (const key of waiting) rendered.set(key, render(key, sections.get(key), view));
      const outdated = waiting.flatMap((key) => rendered.get(key)?.outdated ?? []);
      await sections.load(outdated);
      const referring = outdated.flatMap((key) => [key, ...(sections.get(key).reportsIn ?? [])]);
      waiting = [...new Set(referring)].filter((key) => !rendered.has(key));
    }
    for (const [key, rendering] of rendered) {
      sections.set(key, rendering.section);
      for (const change of rendering.changes) changes.push(change);
    }
    return { view, changes };
  }

  #named(
    statements: ReadonlyMap<Statement, string>,
    objections: ReadonlyMap<Statement, Objection | undefined>,
    view: View,
  ): Named[] {
    const { patients } = view.ownership;
    const held = new Map<string, { section: string; held: Held }>();
    for (const key of new Set(statements.values()))
      for (const section of [key, ...(this.sections.get(key).reportsIn ?? [])])
        for (const each of this.sections.get(section).resources)
          held.set(referenceOfHeld(each), { section, held: each });
    return [...statements].flatMap(([said, key]) => {
      if (said.intent === 'move') return [];
      const record = isOfPatient(said) ? patients.people.recordOf(said.id) : undefined;
      const thing = record ? undefined : view.thingsIn(key).find(referenceOf(said), said);
      const id = record ? patients.idOf(record) : thing ? view.shownAs(thing) : said.id;
      const found = held.get(`${said.type}/${id}`);
      return found ? { ...found, said, objection: objections.get(said) } : [];
    });
  }
}

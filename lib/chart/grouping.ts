// Sorts a section's statements into a history for each real thing, and gives each the id of its resource.
import { uuidOf } from '../convert/identity.ts';
import { withNumberedAllergies } from './allergy-numbers.ts';
import { groupAppointments } from './appointments.ts';
import { samenessOf } from './filing.ts';
import { hasTwoNumbers, isAppointment, isOrder, isOrderSection } from './numbers.ts';
import { isControl } from './order-statements.ts';
import { groupOrders } from './orders.ts';
import { groupReports, isReport, resultsAmong } from './reports.ts';
import { groupResults } from './results.ts';
import { type History, referenceOf, type Statement } from './statement.ts';

export interface Grouping {
  readonly histories: readonly History[];
  /** Statements that could mean several things. */
  readonly ambiguous: readonly Statement[];
  /** Statements that could mean a new thing or a known one. A late message is never refused for their sake. */
  readonly doubtful?: readonly Statement[];
}

/** A real thing, such as an order or a result. */
export interface Thing {
  readonly type: string;
  readonly id: string;
  readonly history: History;
  readonly parent: Thing | undefined;
}

/** What lies outside a section, and still decides which things it holds. */
interface Surroundings {
  ownerOf(statement: Statement): unknown;
  ordersHome(section: string): string;
  readonly departed: readonly string[] | undefined;
}

/** The section of the number by which a dose or a dispense names its order. */
const orderSectionOf = ({ type, links = {} }: Statement): string | undefined =>
  type === 'MedicationAdministration' || type === 'MedicationDispense'
    ? Object.values(links).find(isOrderSection)
    : undefined;

/**
 * Under one record number the bundle's ids tell things apart. Under two, things that look the same are one. So are the
 * parts and doses of one order or report, which has other ids when it is named by another of its numbers.
 */
const areOne = (a: History, b: History): boolean => {
  const messages = new Set(a.map(({ message }) => message.id));
  if (b.some(({ message }) => messages.has(message.id))) return false;
  // What a FHIR server had can be known by the identity of an earlier format, or by none of ours.
  if (a.every(({ isAdopted }) => isAdopted) && !b[0].isAdopted) return true;
  const namesOf = (each: Statement) => `${each.number} ${each.parent} ${orderSectionOf(each)}`;
  return a.every((each) => namesOf(each) !== namesOf(b[0]));
};

const groupAlike = (statements: readonly Statement[], ownerOf: (statement: Statement) => unknown): Grouping => {
  const histories: History[] = [];
  const alike = new Map<string, History[]>();
  const places = new Map(statements.map((statement, place) => [statement, place]));
  for (const history of Map.groupBy(statements, referenceOf).values() as Iterable<History>) {
    const sameness = samenessOf(history[0]);
    const key = `${history[0].type} ${ownerOf(history.at(-1) as Statement)} ${sameness}`;
    const candidates = sameness === undefined ? [] : (alike.get(key) ?? []);
    const same = candidates.find((each) => areOne(each, history));
    if (same) {
      same.push(...history);
      same.sort((a, b) => (places.get(a) ?? 0) - (places.get(b) ?? 0));
    } else {
      histories.push(history);
      alike.set(key, [...candidates, history]);
    }
  }
  return { histories, ambiguous: [] };
};

/** Finds the thing that a reference meant, in the message that it came in. */
export class Things {
  readonly all: Thing[] = [];
  readonly ambiguous: Statement[] = [];
  readonly doubtful: Statement[] = [];
  readonly #byName = new Map<string, Thing>();
  readonly #byStatement = new Map<Statement, Thing>();
  readonly #taken = new Set<string>();
  /** The ids that resources have already, which no new one may take. */
  readonly #reserved: ReadonlySet<string>;

  /** `statements` are a section's, without those about patients and moves. */
  constructor(statements: readonly Statement[], { ownerOf, ordersHome, departed = [] }: Surroundings) {
    const held = statements.flatMap(({ type, resourceId }) => (resourceId ? `${type}/${resourceId}` : []));
    this.#reserved = new Set([...held, ...departed]);
    const roots = statements.filter(({ parent }) => !parent);
    for (const orders of Map.groupBy(roots.filter(isOrder), ownerOf).values())
      this.#add(groupOrders(orders), undefined);
    const lastOfReports = new Map(roots.filter(isReport).map((each) => [referenceOf(each), each]));
    const lastOf = (statement: Statement) => lastOfReports.get(referenceOf(statement));
    const resultsOf = resultsAmong(statements);
    for (const reports of Map.groupBy(roots.filter(lastOf), (each) => ownerOf(lastOf(each) ?? each)).values())
      this.#add(groupReports(reports, resultsOf), undefined);
    this.#add(groupAppointments(roots.filter(isAppointment)), undefined);
    const scopeOf = (each: Statement) => `${ownerOf(each)} ${ordersHome(orderSectionOf(each) ?? '')}`;
    const others = roots.filter((each) => !hasTwoNumbers(each) && !lastOf(each));
    this.#add(withNumberedAllergies(groupAlike(others, scopeOf), ownerOf), undefined);

    for (let waiting = statements.filter(({ parent }) => parent); waiting.length; ) {
      const families = Map.groupBy(waiting, (each) => this.find(each.parent as string, each));
      const orphans = families.get(undefined) ?? [];
      for (const [parent, children] of families) if (parent) this.#addChildren(parent, children);
      // What is left came with an order control that has found no order yet.
      const isStuck = orphans.length === waiting.length;
      if (isStuck) this.#add(groupAlike(orphans, ownerOf), undefined);
      waiting = isStuck ? [] : orphans;
    }
  }

  /** The same id can mean several orders, as when two hospitals use one number. The statement's message tells which. */
  find(reference: string, from: Statement): Thing | undefined {
    const { id, sender } = from.message;
    return (
      this.#byName.get(`${reference} ${id} ${referenceOf(from)}`) ??
      this.#byName.get(`${reference} ${id}`) ??
      this.#byName.get(`${reference} from ${sender}`) ??
      this.#byName.get(reference)
    );
  }

  /** Unset for a control, which can find several orders. */
  of(statement: Statement): Thing | undefined {
    return this.#byStatement.get(statement);
  }

  #addChildren(parent: Thing, children: readonly Statement[]): void {
    const isResult = ({ type }: Statement) => parent.type === 'DiagnosticReport' && type === 'Observation';
    this.#add(groupResults(children.filter(isResult), parent.history), parent);
    this.#add(
      groupAlike(
        children.filter((each) => !isResult(each)),
        () => parent,
      ),
      parent,
    );
  }

  /** A resource keeps its id. A new one takes the bundle's, unless another thing has that already. */
  #idFor(type: string, own: readonly Statement[]): string {
    const isFree = (id: string | undefined) => id !== undefined && !this.#taken.has(`${type}/${id}`);
    const isUnused = (id: string) => isFree(id) && !this.#reserved.has(`${type}/${id}`);
    const kept = own.find(({ resourceId }) => isFree(resourceId))?.resourceId;
    const [{ id, preferredId, message }] = own as History;
    let fresh = preferredId && isUnused(preferredId) ? preferredId : id;
    for (let attempt = 0; !kept && !isUnused(fresh); attempt++) fresh = uuidOf(type, [id, message.id, attempt]);
    return kept ?? fresh;
  }

  #add({ histories, ambiguous, doubtful = [] }: Grouping, parent: Thing | undefined): void {
    this.ambiguous.push(...ambiguous);
    this.doubtful.push(...doubtful);
    for (const history of histories) {
      const own = history.filter((each) => !isOrder(each) || !isControl(each));
      const [{ type }] = own as History;
      const thing = { type, id: this.#idFor(type, own), history, parent };
      this.all.push(thing);
      this.#taken.add(referenceOf(thing));
      for (const statement of own) this.#byStatement.set(statement, thing);
      for (const statement of history) {
        const [reference, { id, sender }] = [referenceOf(statement), statement.message];
        const names = [reference, `${reference} from ${sender}`, `${reference} ${id}`];
        if (statement.report) names.push(`${reference} ${id} ${statement.report.reference}`);
        for (const name of names) if (!this.#byName.has(name)) this.#byName.set(name, thing);
      }
    }
  }
}

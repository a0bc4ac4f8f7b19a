// The loaded sections of a chart at one moment: which things they hold, whose those are, and what references lead to.
import type { Reference } from 'fhir/r4.d.ts';
import { DERIVED_SYSTEM } from '../convert/identity.ts';
import { readingId } from '../convert/us-core/blood-pressure.ts';
import { withReferences } from '../fhir/references.ts';
import { referenceIn } from './content.ts';
import { PATIENT_SECTION } from './filing.ts';
import { type Thing, Things } from './grouping.ts';
import { isOrderSection } from './numbers.ts';
import { type Filed, Ownership } from './ownership.ts';
import { readingsAmong } from './readings.ts';
import { standingFor } from './replaced.ts';
import type { Section } from './section.ts';
import { isAfter, isUpdate, referenceOf, type Statement } from './statement.ts';

const ownerships = new WeakMap<readonly Statement[], Ownership>();

/** Most messages leave the patient's section as it is, so this is worked out once for all of them. */
export const ownershipOf = ({ statements }: Section): Ownership => {
  const ownership = ownerships.get(statements) ?? new Ownership(statements);
  ownerships.set(statements, ownership);
  return ownership;
};

export const isOfPatient = ({ type, key }: Statement): boolean => type === 'Patient' && !key;

/** The value of the identifier that the converter makes up for a thing. One from a FHIR server has its own already. */
export const identityOf = ({ id, history }: Thing): string =>
  history.find(({ isAdopted, resourceId }) => isAdopted && resourceId === id)?.id ?? id;

export class View {
  readonly ownership: Ownership;
  readonly #section: (key: string) => Section;
  readonly #things = new Map<string, Things>();
  readonly #readings = new Map<string, ReturnType<typeof readingsAmong>>();
  readonly #readingIds = new Map<Thing, string>();
  readonly #visits = new Map<string, Map<string, Statement>>();

  constructor(section: (key: string) => Section) {
    this.#section = section;
    this.ownership = ownershipOf(section(PATIENT_SECTION));
  }

  thingsIn(key: string): Things {
    let things = this.#things.get(key);
    if (!things) {
      const statements = this.#section(key).statements.filter((each) => each.intent !== 'move' && !isOfPatient(each));
      things = new Things(statements, {
        ownerOf: (statement) => this.ownerOf(statement, key),
        ordersHome: (section) => this.#ordersHome(section),
        departed: this.#section(key).departed,
      });
      this.#things.set(key, things);
      const readings = readingsAmong(things.all);
      this.#readings.set(key, readings);
      for (const [half, reading] of readings) this.#readingIds.set(half, readingId(reading));
    }
    return things;
  }

  /** The blood pressures of a section, by their halves. */
  readingsIn(key: string): ReturnType<typeof readingsAmong> {
    this.thingsIn(key);
    return this.#readings.get(key) ?? new Map();
  }

  /** The id of the resource that a thing shows in. It is the thing's own, except for a half of a blood pressure. */
  shownAs(thing: Thing): string {
    return this.#readingIds.get(thing) ?? thing.id;
  }

  ownerOf(statement: Statement, key: string): string | undefined {
    const { ownership } = this;
    return ownership.ownerOf(ownership.hasMoves ? this.#filedUnder(statement, key) : statement);
  }

  /** The thing that a statement in the section `key` refers to. */
  find(reference: string, from: Statement, key: string): Thing | undefined {
    const replacement = this.ownership.replacementOf(reference);
    const current = replacement?.replacedBy ?? reference;
    const linked = (replacement ?? from).links?.[current] ?? key;
    return this.thingsIn(linked).find(current, from) ?? this.thingsIn(this.#ordersHome(linked)).find(current, from);
  }

  /** The statement, with its references as they are now. */
  resolve(statement: Statement, key: string): Statement {
    const resource = withReferences(statement.resource, (reference) =>
      reference.reference.startsWith('Patient/')
        ? this.#toPatient(reference, statement, key)
        : this.#toThing(reference, statement, key),
    );
    return resource === statement.resource ? statement : { ...statement, resource };
  }

  #toPatient(reference: Reference, from: Statement, key: string): Reference {
    const { patients } = this.ownership;
    const number = `${reference.reference}`.slice('Patient/'.length);
    const holder = patients.ownerOf(number);
    const owner = (number === from.number && this.ownerOf(from, key)) || holder;
    const isRenamed = owner !== holder || patients.hasRetired(number);
    if (owner === number && !isRenamed) return reference;
    const identifier = isRenamed ? patients.identifierOf(owner) : reference.identifier;
    return { ...reference, reference: `Patient/${owner}`, identifier };
  }

  #toThing(reference: Reference & { reference: string }, from: Statement, key: string): Reference {
    const found = this.find(reference.reference, from, key);
    const thing = found && standingFor(found, from.links?.[reference.reference] ?? key, this);
    if (thing && this.#readingIds.has(thing)) return { ...reference, reference: `Observation/${this.shownAs(thing)}` };
    if (!thing || referenceOf(thing) === reference.reference) return reference;
    const identifier =
      this.ownership.replacementOf(reference.reference)?.numbers?.[0]?.identifier ?? reference.identifier;
    const isMadeUp = identifier?.system === DERIVED_SYSTEM;
    return {
      ...reference,
      reference: referenceOf(thing),
      identifier: isMadeUp ? { system: DERIVED_SYSTEM, value: identityOf(thing) } : identifier,
    };
  }

  #ordersHome(key: string): string {
    const { ordersIn } = this.#section(key);
    return ordersIn ? this.#ordersHome(ordersIn) : key;
  }

  /** A message that names no visit is about the one that its thing, or else its order, came under. */
  #filedUnder(statement: Statement, key: string): Filed {
    const orders = Object.values(statement.links ?? {}).filter(isOrderSection);
    const named = (statement.visit ?? statement.account) ? statement : this.#withVisit(statement, key, orders);
    const { number } = statement;
    const { visit, account, links } = named ?? {};
    if (!visit) return { number, account };
    const replacement = this.ownership.replacementOf(visit);
    const current = replacement?.replacedBy ?? visit;
    const { statements } = this.#section((replacement ?? { links }).links?.[current] ?? key);
    const told = statements.filter((each) => referenceOf(each) === current && each.resource?.account);
    const accountOf = (said: Statement | undefined) => referenceIn(said?.resource?.account);
    const accountAt = (move: Statement) => accountOf(told.findLast((each) => !isAfter(each, move)));
    return { number, visit, account: accountOf(told.at(-1)) ?? account, accountAt };
  }

  #withVisit(statement: Statement, key: string, orders: readonly string[]): Statement | undefined {
    const { number } = statement;
    const scopeOf = (each: Statement) => (isOrderSection(key) ? '' : (each.parent ?? referenceOf(each)));
    let visits = this.#visits.get(key);
    if (!visits) {
      const named = this.#section(key).statements.filter(({ visit, account }) => visit ?? account);
      visits = new Map(named.map((each) => [`${each.number} ${scopeOf(each)}`, each]));
      this.#visits.set(key, visits);
    }
    // A report's results have no link to the order, so they go by their report's.
    const homes = isOrderSection(key) ? [key] : orders;
    const ordered = homes.flatMap((each) => this.#section(this.#ordersHome(each)).statements);
    return (
      visits.get(`${number} ${scopeOf(statement)}`) ??
      ordered.findLast((each) => each.number === number && isUpdate(each) && (each.visit ?? each.account))
    );
  }
}

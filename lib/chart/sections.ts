// The sections of a chart that are in memory, and how orders come together that have two numbers.
import { uuidOf } from '../convert/identity.ts';
import { hasTwoNumbers } from './numbers.ts';
import { EMPTY, joinSections, referenceOfHeld, type Section } from './section.ts';
import { referenceOf, type Statement } from './statement.ts';

/** Gives those of the sections that exist. */
export type ReadSections = (keys: readonly string[]) => Promise<ReadonlyMap<string, Section>>;

/** A sender that gives all its orders one filler number must not make one endless section of them. */
const MAX_SHARING_A_FILLER = 200;

export class Sections {
  readonly #read: ReadSections;
  readonly #stored = new Map<string, Section>();
  #changed = new Map<string, Section>();

  constructor(read: ReadSections) {
    this.#read = read;
  }

  /** A section that is not loaded reads as empty. */
  get = (key: string): Section => this.#changed.get(key) ?? this.#stored.get(key) ?? EMPTY;

  set(key: string, section: Section): void {
    if (section !== this.get(key)) this.#changed.set(key, section);
  }

  /** For a section whose resources were given versions in place. */
  touch(key: string): void {
    this.#changed.set(key, this.get(key));
  }

  /** Also loads the sections to which their orders have gone. */
  async load(keys: Iterable<string>): Promise<void> {
    const missing = [...new Set(keys)].filter((key) => !this.#stored.has(key));
    if (!missing.length) return;
    const found = await this.#read(missing);
    for (const key of missing) this.#stored.set(key, found.get(key) ?? EMPTY);
    await this.load(found.values().flatMap(({ ordersIn }) => (ordersIn ? [ordersIn] : [])));
  }

  /** What has changed since the last call. */
  takeChanged(): Map<string, Section> {
    const changed = this.#changed;
    for (const [key, section] of changed) this.#stored.set(key, section);
    this.#changed = new Map();
    return changed;
  }

  /** Reads the sections as they are now, whatever is set later. It holds until the changes are taken. */
  snapshot(): (key: string) => Section {
    const changed = new Map(this.#changed);
    return (key) => changed.get(key) ?? this.#stored.get(key) ?? EMPTY;
  }

  /** Leaves the sections as they were if `work` throws. `work` can ask which sections it has changed. */
  async atomically<Result>(work: (changed: () => string[]) => Promise<Result>): Promise<Result> {
    const before = new Map(this.#changed);
    try {
      return await work(() => [...this.#changed].flatMap(([key, section]) => (before.get(key) === section ? [] : key)));
    } catch (error) {
      this.#changed = before;
      throw error;
    }
  }

  /** Where the orders with a section's number are kept. */
  ordersHome(key: string): string {
    const { ordersIn } = this.get(key);
    return ordersIn ? this.ordersHome(ordersIn) : key;
  }

  /** Brings the orders of these loaded sections into one, so that either number finds them. */
  gatherOrders(keys: readonly string[]): void {
    const homes = keys.map((key) => this.ordersHome(key));
    if (
      homes
        .slice(1)
        .some((key) => key !== homes[0] && this.get(key).statements.filter(hasTwoNumbers).length > MAX_SHARING_A_FILLER)
    )
      return;
    // Always towards the lesser key, so that no two sections can point at each other.
    const [home] = homes.toSorted();
    for (const key of new Set([...keys, ...homes])) {
      if (!home || key === home) continue;
      this.move(key, home, hasTwoNumbers);
      if (!this.get(key).ordersIn) this.set(key, { ...this.get(key), ordersIn: home });
    }
  }

  /** Moves statements, with what came as parts of them, and with the resources that nothing else speaks of. */
  move(from: string, to: string, isMoved: (statement: Statement) => boolean): Statement[] {
    const source = this.get(from);
    const moved = new Set(source.statements.filter(isMoved));
    if (!moved.size) return [];
    const told = new Map(source.statements.map((each) => [`${referenceOf(each)} ${each.message.id}`, each]));
    // What a part came with can have been dropped as needless.
    const first = new Map(source.statements.toReversed().map((each) => [referenceOf(each), each]));
    const parentOf = ({ parent, message }: Statement) => told.get(`${parent} ${message.id}`) ?? first.get(`${parent}`);
    for (let size = 0; size < moved.size; ) {
      size = moved.size;
      for (const each of source.statements) if (moved.has(parentOf(each) as Statement)) moved.add(each);
    }
    const heldBy = ({ type, resourceId }: Statement) => `${type}/${resourceId}`;
    const left = source.statements.filter((each) => !moved.has(each));
    const staying = new Set(left.filter(({ resourceId }) => resourceId).map(heldBy));
    const going = new Set([...moved].map(heldBy)).difference(staying);
    // Another resource, here or in a third section, may have the bundle's id for a statement that brings none along.
    const taken = new Set([...staying, ...(source.departed ?? [])]);
    const statements = [...moved].map((each) => {
      if (each.resourceId && going.has(heldBy(each))) return each;
      const preferredId = taken.has(referenceOf(each))
        ? uuidOf(each.type, [each.id, each.message.id])
        : each.preferredId;
      return { ...each, resourceId: undefined, preferredId };
    });
    const { true: resources = [], false: kept = [] } = Object.groupBy(
      source.resources,
      (held) => `${going.has(referenceOfHeld(held))}`,
    );
    this.set(to, joinSections(this.get(to), { statements, resources }));
    this.set(from, { ...source, statements: left, resources: kept });
    return statements;
  }
}

// Works out from the messages, in their order, which record numbers are one person.
import type { HumanName, Identifier } from 'fhir/r4.d.ts';
import { objectsIn } from '../fhir/json.ts';
import { parseAddress, type Resource } from '../fhir/resource.ts';
import { successorOf } from './patient-links.ts';
import { byMessage, isUpdate, type RecordNumber, type Statement } from './statement.ts';

/** What tells two people apart. */
interface Traits {
  readonly birthDate?: unknown;
  readonly gender?: unknown;
  readonly birthOrder?: unknown;
  readonly given?: readonly string[] | undefined;
}

/** One Patient resource, with the numbers that were joined into it. */
export interface PatientRecord {
  traits: Traits;
  /** Set once it has been joined into another, and is no record of its own any more. */
  joinedTo?: PatientRecord;
  /** The record into which it was merged, and the statement that says so. */
  merged?: { readonly into: PatientRecord; readonly by: Statement } | undefined;
}

export type Conflict = readonly [RecordNumber, RecordNumber];

const wordsIn = (given: readonly string[] | undefined): string[] | undefined =>
  given
    ?.join(' ')
    .normalize('NFD')
    .replace(/\p{M}/gu, '')
    .toUpperCase()
    .match(/[\p{L}\p{N}]+/gu) ?? undefined;

const traitsOf = (patient: Resource | undefined): Traits => ({
  birthDate: /^\d{4}-\d\d-\d\d$/.test(`${patient?.birthDate}`) ? patient?.birthDate : undefined,
  gender: patient?.gender === 'unknown' ? undefined : patient?.gender,
  birthOrder: patient?.multipleBirthInteger,
  given: wordsIn(objectsIn(patient?.name as HumanName[])[0]?.given),
});

const over = (known: Traits, older: Traits): Traits => ({
  birthDate: known.birthDate ?? older.birthDate,
  gender: known.gender ?? older.gender,
  birthOrder: known.birthOrder ?? older.birthOrder,
  given: known.given ?? older.given,
});

/** An initial stands for any name that begins with it. */
const isSameName = (a: string, b = a): boolean => a === b || a === b[0] || b === a[0];

const disagree = (a: Traits, b: Traits): boolean =>
  (['birthDate', 'gender', 'birthOrder'] as const).some((name) => a[name] && b[name] && a[name] !== b[name]) ||
  !(a.given ?? []).every((name, index) => isSameName(name, b.given?.[index]));

/** Joining strangers is worse than splitting one person, so what is missing does not agree. */
const agree = (a: Traits, b: Traits): boolean =>
  [a, b].every(({ birthDate, gender }) => birthDate && gender) && !disagree(a, b);

export const whole = (record: PatientRecord): PatientRecord => (record.joinedTo ? whole(record.joinedTo) : record);

export const survivorOf = (record: PatientRecord): PatientRecord => {
  let current = whole(record);
  while (current.merged) current = whole(current.merged.into);
  return current;
};

const isRetirement = ({ resource }: Statement): boolean => successorOf(resource) !== undefined;

const DROPPED_NUMBER = /^identifier\[value=(.*)\]$/;

export class People {
  readonly #records = new Map<string, PatientRecord>();
  /** The numbers under which a message has come. The others have only been listed beside one. */
  readonly #chosen = new Set<string>();
  readonly #identifiers = new Map<string, Identifier | undefined>();
  /** Numbers that were merged away within the record that they had been joined to. */
  readonly #retired = new Map<string, Statement>();
  /** The record that each statement described, at its time. */
  readonly #described = new Map<Statement, PatientRecord>();

  /** `statements` are those about patients, oldest first. */
  constructor(statements: readonly Statement[]) {
    const adopted = new Set(statements.flatMap(({ isAdopted, resourceId }) => (isAdopted ? [resourceId] : [])));
    const firstOf = new Map<unknown, string>();
    for (const message of byMessage(statements)) {
      for (const statement of message) this.#find(statement);
      // Where a FHIR server has two numbers on one patient, that settles it.
      for (const { id, resourceId } of message.filter((each) => adopted.has(each.resourceId))) {
        firstOf.set(resourceId, firstOf.get(resourceId) ?? id);
        this.#join(this.recordOf(`${firstOf.get(resourceId)}`), this.recordOf(id));
      }
      for (const statement of message) if (isRetirement(statement)) this.#merge(statement);
      for (const statement of message) if (!isRetirement(statement)) this.#describe(statement);
    }
  }

  recordOf(number: string): PatientRecord | undefined {
    const record = this.#records.get(number);
    return record && whole(record);
  }

  /** The record whose demographics a statement gave. After a merge, that is the survivor. */
  describedBy(statement: Statement): PatientRecord | undefined {
    const record = this.#described.get(statement);
    return record && whole(record);
  }

  isRetired(number: string): boolean {
    return this.#retired.has(number) || this.recordOf(number)?.merged !== undefined;
  }

  /** The merge since which what came under the number `from` is kept under `to`. Unset where there is none. */
  mergeOf(from = '', to = ''): Statement | undefined {
    const [start, goal] = [this.recordOf(from), this.recordOf(to)];
    if (start === goal) return this.#retired.has(to) ? undefined : this.#retired.get(from);
    let merged = start?.merged;
    while (merged && whole(merged.into) !== goal) merged = whole(merged.into).merged;
    return merged?.by;
  }

  /** A record's numbers, those under which messages came first. */
  numbersOf(record: PatientRecord): RecordNumber[] {
    return [...new Set([...this.#chosen, ...this.#records.keys()])]
      .filter((id) => this.recordOf(id) === record)
      .map((id) => ({ id, identifier: this.#identifiers.get(id) }));
  }

  /** The numbers that a statement lists for its patient, and that belong to someone who could not be joined to them. */
  conflictsOf({ id, numbers = [] }: Statement): RecordNumber[] {
    const [own, ...others] = [id, ...numbers.slice(1).map((number) => number.id)].map((each) => this.recordOf(each));
    return numbers.slice(1).filter((_, index) => {
      const other = others[index];
      return own && other && survivorOf(other) !== survivorOf(own);
    });
  }

  /** Each pair of numbers that a message lists together and that were not joined, by a name for the pair. */
  get conflicts(): Map<string, Conflict> {
    const pairs = [...this.#described.keys()].flatMap((statement) =>
      this.conflictsOf(statement).map((other): Conflict => [statement.numbers?.[0] as RecordNumber, other]),
    );
    return new Map(pairs.map((pair) => [`${pair.map(({ id }) => id).sort()}`, pair]));
  }

  /** The chosen identity finds the record, unless it was only listed on that of someone who is clearly another person. */
  #find(statement: Statement): void {
    const { id, resource, numbers } = statement;
    const known = this.#records.get(id);
    const isOthers = known && !this.#chosen.has(id) && disagree(traitsOf(resource), whole(known).traits);
    if (!known || isOthers) this.#records.set(id, { traits: {} });
    this.#chosen.add(id);
    if (!this.#identifiers.get(id)) this.#identifiers.set(id, numbers?.[0]?.identifier);
  }

  #merge(statement: Statement): void {
    const surviving = `${parseAddress(successorOf(statement.resource))?.id}`;
    const [retired, survivor] = [this.recordOf(statement.id), this.recordOf(surviving)];
    if (!retired || !survivor) return;
    this.#retired.delete(surviving);
    if (retired === survivor) {
      this.#retired.set(statement.id, statement);
      return;
    }
    // A merge that is sent again reversed turns the first one around.
    for (let next = survivor.merged; next; next = whole(next.into).merged)
      if (whole(next.into) === retired) survivor.merged = undefined;
    retired.merged = { into: survivor, by: statement };
  }

  #describe(statement: Statement): void {
    const record = survivorOf(this.#records.get(statement.id) as PatientRecord);
    const traits = traitsOf(statement.resource);
    const isTrusted = isUpdate(statement) || !disagree(traits, record.traits);
    const isAuthority = isUpdate(statement) && record === this.recordOf(statement.id);
    record.traits = isAuthority ? over(traits, record.traits) : over(record.traits, traits);
    this.#described.set(statement, record);
    this.#dropNumbers(statement, record);
    for (const { id, identifier } of isTrusted ? (statement.numbers?.slice(1) ?? []) : []) {
      const other = this.#records.get(id);
      if (!this.#identifiers.get(id)) this.#identifiers.set(id, identifier);
      if (!other) this.#records.set(id, record);
      else if (agree(traits, survivorOf(other).traits)) this.#join(record, other);
    }
  }

  /** An A47 can take back a number that was listed by mistake. */
  #dropNumbers({ cleared = [] }: Statement, record: PatientRecord): void {
    for (const path of cleared) {
      const value = DROPPED_NUMBER.exec(path)?.[1];
      for (const { id, identifier } of value ? this.numbersOf(record) : [])
        if (identifier?.value === value && !this.#chosen.has(id)) this.#records.delete(id);
    }
  }

  #join(one: PatientRecord | undefined, other: PatientRecord | undefined): void {
    const [kept, joined] = [one && survivorOf(one), other && survivorOf(other)];
    if (!kept || !joined || kept === joined) return;
    joined.joinedTo = kept;
    kept.traits = over(kept.traits, joined.traits);
  }
}

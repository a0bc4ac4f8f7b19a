// The Patient resources of the records that `People` has worked out.
import type { Identifier, PatientLink, Reference } from 'fhir/r4.d.ts';
import { identifiersOf, type Resource } from '../fhir/resource.ts';
import { fold } from './fold.ts';
import { linksOf } from './patient-links.ts';
import { type PatientRecord, People, survivorOf, whole } from './people.ts';
import { type History, isUpdate, type Statement } from './statement.ts';
import { withInherited, withoutDenialOfDeath, withoutRepeats } from './survivors.ts';

const isSame = (a: Identifier, b: Identifier | undefined): boolean => a.system === b?.system && a.value === b?.value;

const withList = (patient: Resource, name: string, items: readonly unknown[]): Resource => {
  const { [name]: _, ...rest } = patient;
  return (items.length ? { ...patient, [name]: items } : rest) as Resource;
};

const isMergeLink = ({ type }: PatientLink): boolean => type === 'replaces' || type === 'replaced-by';

export class Patients {
  readonly people: People;
  /** For each record, the statements that came under its numbers. */
  readonly histories: ReadonlyMap<PatientRecord, History>;
  readonly #statements: readonly Statement[];
  readonly #ids = new Map<PatientRecord, string>();
  /** Also by the ids that resources have had, since what a FHIR server holds refers to those. */
  readonly #records = new Map<string, PatientRecord>();

  constructor(statements: readonly Statement[]) {
    this.#statements = statements;
    this.people = new People(statements);
    const recordOf = ({ id }: Statement) => this.people.recordOf(id) as PatientRecord;
    this.histories = Map.groupBy(statements, recordOf) as Map<PatientRecord, History>;
    const taken = new Set<string>();
    for (const [record, history] of this.histories) {
      // Where two records turn out to be one, the id of the older stays, unless a merge has retired its number.
      const preferred = history.toSorted((a, b) => +this.people.isRetired(a.id) - +this.people.isRetired(b.id));
      const ids = [
        ...preferred.flatMap(({ resourceId }) => resourceId ?? []),
        ...preferred.flatMap(({ id, preferredId = id }) => [preferredId, id]),
      ];
      const id = ids.find((each) => !taken.has(each) && this.#mayTake(record, each)) ?? history[0].id;
      taken.add(id);
      this.#ids.set(record, id);
      for (const { resourceId } of history) if (resourceId) this.#records.set(resourceId, record);
    }
  }

  /** After a join is undone, an id goes with the number that it was made from. */
  #mayTake(record: PatientRecord, id: string): boolean {
    return (this.people.recordOf(id) ?? record) === record;
  }

  idOf(record: PatientRecord): string {
    return this.#ids.get(record) as string;
  }

  /** The id of the Patient who now has a record number. A number that nothing is known of stands for itself. */
  ownerOf(number: string): string {
    const record = this.people.recordOf(number) ?? this.#records.get(number);
    return record ? this.idOf(survivorOf(record)) : number;
  }

  /** Whether a record number, or the number of a Patient's id, has been merged away. */
  hasRetired(number: string): boolean {
    return this.people.isRetired(number) || this.#records.get(number)?.merged !== undefined;
  }

  /** The record number that references to a Patient carry, where their own has been retired or is another's. */
  identifierOf(id: string): Identifier | undefined {
    const record = this.people.recordOf(id) ?? this.#records.get(id);
    const numbers = record ? this.people.numbersOf(record) : [];
    return (numbers.find((number) => !this.people.isRetired(number.id)) ?? numbers[0])?.identifier;
  }

  /** The statements that a record's demographics come from. */
  describing(record: PatientRecord): Statement[] {
    const said = this.#statements.filter((each) => this.people.describedBy(each) === record);
    return record.merged ? [...said, record.merged.by] : said;
  }

  /** `resolve` gives a statement with its references as the chart has them. */
  render(record: PatientRecord, resolve: (statement: Statement) => Statement): Resource | undefined {
    const statements = this.describing(record);
    const folded = this.#demographics(record, resolve);
    if (!folded) return undefined;
    const link = [
      ...linksOf(folded).filter(({ other }) => other.reference !== `Patient/${this.idOf(record)}`),
      ...this.#mergeLinks(record),
    ];
    const patient = withList(
      withList(folded, 'link', link),
      'identifier',
      this.#identifiers(record, folded, statements),
    );
    return folded.active === false && !record.merged && this.#hasActiveNumber(statements)
      ? { ...patient, active: true }
      : patient;
  }

  #demographics(record: PatientRecord, resolve: (statement: Statement) => Statement): Resource | undefined {
    const recordOf = ({ id }: Statement) => this.people.recordOf(id) as PatientRecord;
    const described = this.describing(record);
    const own = described.filter((each) => recordOf(each) === record);
    const statements = described
      .map((each) => (own.includes(each) ? each : withoutRepeats(each, this.describing(recordOf(each)), own)))
      .map((each) => this.#asSaidOf(record, resolve(each)));
    const placeOf = ({ merged }: PatientRecord) => this.#statements.indexOf(merged?.by as Statement);
    return [...this.histories.keys()]
      .filter(({ merged }) => merged && whole(merged.into) === record)
      .sort((a, b) => placeOf(a) - placeOf(b))
      .reduce<Resource | undefined>((all, retired) => {
        const left = this.#demographics(retired, resolve);
        if (!all || !left) return all;
        return withInherited(withoutDenialOfDeath(all, statements, this.describing(retired)), left, statements);
      }, fold(statements));
  }

  /** What comes under a retired number describes the survivor, but neither gives them that number nor deletes them. */
  #asSaidOf(record: PatientRecord, statement: Statement): Statement {
    const { id, resource, numbers } = statement;
    if (!resource) return statement;
    const said = withList(
      resource,
      'link',
      linksOf(resource).filter((link) => !isMergeLink(link)),
    );
    if (record.merged || !this.people.isRetired(id)) return { ...statement, resource: said };
    const { active: _, ...rest } = said;
    const identifiers = identifiersOf(said).filter((each) => !isSame(each, numbers?.[0]?.identifier));
    return { ...statement, resource: withList(rest, 'identifier', identifiers) };
  }

  /** One hospital's A29 does not end a patient whom another still has. */
  #hasActiveNumber(statements: readonly Statement[]): boolean {
    const updates = statements.filter((each) => isUpdate(each) && !this.people.isRetired(each.id));
    return Map.groupBy(updates, ({ id }) => id)
      .values()
      .some((same) => same.findLast(({ resource }) => resource?.active !== undefined)?.resource?.active !== false);
  }

  #identifiers(record: PatientRecord, folded: Resource, statements: readonly Statement[]): Identifier[] {
    const strangers = statements.flatMap((each) => this.people.conflictsOf(each));
    const listed = identifiersOf(folded).filter(
      (each) => !strangers.some(({ identifier }) => isSame(each, identifier)),
    );
    const numbers = this.people.numbersOf(record);
    const asSent = (identifier: Identifier) =>
      this.#statements.flatMap(({ resource }) => identifiersOf(resource)).find((each) => isSame(each, identifier));
    const unlisted = numbers.flatMap(({ identifier }) =>
      identifier && !listed.some((each) => isSame(each, identifier)) ? (asSent(identifier) ?? identifier) : [],
    );
    const retired = record.merged ? [] : numbers.filter(({ id }) => this.people.isRetired(id));
    return [...listed, ...unlisted].map((each) =>
      retired.some(({ identifier }) => isSame(each, identifier)) ? { ...each, use: 'old' } : each,
    );
  }

  #mergeLinks(record: PatientRecord): PatientLink[] {
    const successorOf = ({ merged }: PatientRecord) => merged && whole(merged.into);
    const linkTo = (other: PatientRecord, type: PatientLink['type']): PatientLink => {
      const id = this.idOf(other);
      const reference: Reference = { reference: `Patient/${id}`, type: 'Patient', identifier: this.identifierOf(id) };
      return { other: reference, type };
    };
    const successor = successorOf(record);
    return [
      ...[...this.histories.keys()]
        .filter((each) => successorOf(each) === record)
        .map((each) => linkTo(each, 'replaces')),
      ...(successor ? [linkTo(successor, 'replaced-by')] : []),
    ];
  }
}

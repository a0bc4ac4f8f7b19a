// Whose each thing is now, after merges of patients, visits and accounts, and moves of visits and accounts.
import { Patients } from './patients.ts';
import { referenceOf, type Statement } from './statement.ts';

/** What a thing came under. */
export interface Filed extends Pick<Statement, 'number' | 'visit' | 'account'> {
  /** The account that its visit had when a move was made, since a visit can get another afterwards. */
  accountAt?(move: Statement): string | undefined;
}

export class Ownership {
  readonly patients: Patients;
  readonly #moves: Statement[] = [];
  /** By the reference of the visit or account that was given up. */
  readonly #replacements = new Map<string, Statement>();

  /** `statements` are those of the patient's section. */
  constructor(statements: readonly Statement[]) {
    this.patients = new Patients(statements.filter(({ type, key }) => type === 'Patient' && !key));
    for (const statement of statements) {
      const { intent, replacedBy } = statement;
      if (intent !== 'move') continue;
      if (!replacedBy) this.#moves.push(statement);
      else {
        this.#replacements.set(referenceOf(statement), statement);
        // A merge that is sent again reversed turns the first one around.
        if (this.#isCircular(replacedBy)) this.#replacements.delete(replacedBy);
      }
    }
  }

  #isCircular(start: string): boolean {
    let reference = this.#replacements.get(start)?.replacedBy;
    while (reference && reference !== start) reference = this.#replacements.get(reference)?.replacedBy;
    return reference === start;
  }

  get hasMoves(): boolean {
    return this.#moves.length > 0;
  }

  /** Whether a thing's owner can depend on the account of its visit. */
  get hasAccountMoves(): boolean {
    return this.#moves.some(({ type }) => type === 'Account');
  }

  get replacements(): Statement[] {
    return [...this.#replacements.values()];
  }

  /** The sections of the visits and accounts that were given up, and of those that took their places. */
  get replacedSections(): string[] {
    return [...new Set(this.replacements.flatMap(({ links }) => Object.values(links ?? {})))];
  }

  /** The merges that a visit or an account has been through, its own first. */
  replacementsOf(reference: string): Statement[] {
    const replacement = this.#replacements.get(reference);
    return replacement ? [replacement, ...this.replacementsOf(replacement.replacedBy as string)] : [];
  }

  /** The last statement in the chain of merges that a visit or an account has been through. */
  replacementOf(reference: string): Statement | undefined {
    return this.replacementsOf(reference).at(-1);
  }

  current(reference: string): string {
    return this.replacementOf(reference)?.replacedBy ?? reference;
  }

  /** The id of the Patient who has what was filed so. */
  ownerOf({ number, visit, account, accountAt }: Filed): string | undefined {
    if (number === undefined) return undefined;
    const { patients } = this;
    let owner = patients.ownerOf(number);
    for (const move of this.#moves) {
      const within = move.type === 'Account' ? [account, accountAt?.(move)] : [visit];
      const isMoved = within.some((each) => each && this.current(each) === this.current(referenceOf(move)));
      // A mother and her baby can share an account, so only what was the prior patient's goes along.
      if (isMoved && (!move.movedFrom || patients.ownerOf(move.movedFrom) === owner))
        owner = patients.ownerOf(move.number as string);
    }
    return owner;
  }

  /** Whether something that was filed under `earlier` could have another owner now, or another reference. */
  differsFrom(earlier: Ownership): boolean {
    const movesOf = (each: Ownership) =>
      [...each.#moves, ...each.replacements].map(
        (move) => `${referenceOf(move)} ${move.number} ${move.movedFrom} ${move.replacedBy}`,
      );
    const numbers = [...earlier.patients.histories.values()].flat().map(({ id }) => id);
    const ownersOf = ({ patients }: Ownership) =>
      numbers.map((id) => {
        const owner = patients.ownerOf(id);
        return patients.people.isRetired(id) ? `${owner} ${patients.identifierOf(owner)?.value}` : owner;
      });
    return `${movesOf(this)} ${ownersOf(this)}` !== `${movesOf(earlier)} ${ownersOf(earlier)}`;
  }
}

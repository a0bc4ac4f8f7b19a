import { PermanentError } from '../core/errors.ts';
import type { JsonObject } from '../fhir/json.ts';
import { parseClause } from './clause.ts';
import { type Clause, satisfies } from './condition.ts';
import { resourceTypes } from './definitions.ts';
import { property, Reading } from './reading.ts';
import { suggestion } from './suggestion.ts';
import { type CriteriaOptions, Refusal, refuse } from './syntax.ts';

const MAX_LENGTH = 250_000;
const MAX_PARAMETERS = 100;

/**
 * A Subscription's `criteria`, parsed.
 *
 * @example
 * const criteria: Criteria = parseCriteria('[Patient,Encounter]');
 * criteria.types; // ['Patient', 'Encounter']
 */
export interface Criteria {
  readonly text: string;
  /** Unset for `[*]`, which is every type but Subscription. */
  readonly types: readonly string[] | undefined;
  readonly clauses: readonly Clause[];
}

/**
 * Criteria that cannot be evaluated. The message names each part at fault, and quotes no value.
 *
 * @example
 * assert.throws(() => parseCriteria('Observation?subject.name=Doe'), CriteriaError);
 */
export class CriteriaError extends PermanentError {
  override readonly name = 'CriteriaError';

  constructor(faults: readonly string[]) {
    super('CRITERIA_REFUSED', `The criteria are refused. ${faults.join('. ').replaceAll('?.', '?')}`, {
      position: 'Subscription.criteria',
    });
  }
}

/** The start of a part, up to anything that could be a value. */
const quoteParameterName = (part: string): string => `"${/^[\w:.*[\]-]{0,80}/.exec(part.trim())?.[0]}"`;

const checkType = (type: string): void => {
  if (resourceTypes.has(type)) return;
  if (/^https?:/.test(type)) refuse('write a search such as Observation?code=2339-0, not a URL or a topic');
  if (!/^\w+$/.test(type)) refuse('write a resource type, then ? and the parameters');
  refuse(`R4 has no such resource type${suggestion(type, resourceTypes)}`);
};

/**
 * Parses a FHIR R4 search, or throws a `CriteriaError`.
 *
 * @example
 * const criteria = parseCriteria('Observation?code=2339-0&value-quantity=gt7');
 */
export const parseCriteria = (text: string, options: CriteriaOptions = {}): Criteria => {
  if (typeof text !== 'string' || !text.trim()) throw new CriteriaError(['They must name a resource type']);
  if (text.length > MAX_LENGTH) throw new CriteriaError([`They are longer than ${MAX_LENGTH} characters`]);
  const [written = ''] = text.split('?', 1);
  const head = written.trim().replace(/^\//, '');
  const parts = text
    .slice(written.length + 1)
    .split('&')
    .filter((part) => part.trim());
  if (parts.length > MAX_PARAMETERS) throw new CriteriaError([`They have more than ${MAX_PARAMETERS} parameters`]);

  const faults: string[] = [];
  const attempt = <Result>(part: string, parse: (part: string) => Result): Result | undefined => {
    try {
      return parse(part);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      faults.push(`${quoteParameterName(part)}: ${error.message}`);
      return undefined;
    }
  };

  const listed = /^\[(.*)\]$/s.exec(head)?.[1]?.trim();
  const types = listed === '*' ? undefined : [...new Set(listed?.split(',').map((type) => type.trim()) ?? [head])];
  for (const type of types?.slice(0, resourceTypes.size + 1) ?? []) attempt(type, checkType);
  if (listed !== undefined && parts[0])
    faults.push(`${quoteParameterName(parts[0])}: a list of types takes no parameters`);
  const clauses = faults.length
    ? []
    : parts.flatMap((part) => attempt(part, () => parseClause(head, part, options)) ?? []);
  if (faults.length) throw new CriteriaError(faults);
  return { text, types, clauses };
};

export const coversType = ({ types }: Criteria, resourceType: unknown): boolean =>
  typeof resourceType === 'string' && (types ? types.includes(resourceType) : resourceType !== 'Subscription');

export const isDecidedByIdentity = ({ clauses }: Criteria): boolean =>
  clauses.every(({ parameter }) => parameter.name === '_id');

/**
 * Evaluates one subscription's criteria. For many, use a `SubscriptionIndex`.
 *
 * @example
 * matches(parseCriteria('Patient?gender=female'), { resourceType: 'Patient', gender: 'female' }); // true
 */
export const matches = (criteria: Criteria, resource: object): boolean => {
  const reading = new Reading(resource as JsonObject);
  return (
    coversType(criteria, property(resource, 'resourceType')) &&
    criteria.clauses.every((clause) => satisfies(reading, clause))
  );
};

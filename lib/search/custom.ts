import { z } from 'zod';
import { UsageError } from '../core/errors.ts';
import { type CustomParameters, definitionsOf, resourceTypes, type ValueDefinition } from './definitions.ts';
import { branchesOf, definitionOf, SEARCHED, startAt, walk } from './expression.ts';
import { suggestion } from './suggestion.ts';
import { Refusal, refuse } from './syntax.ts';

/**
 * A search parameter of your own, in the words of FHIR's SearchParameter.
 *
 * @example
 * const priority: SearchParameterConfig = { code: 'priority', type: 'token', expression: 'Encounter.priority' };
 */
export interface SearchParameterConfig {
  /** Its name in criteria. */
  readonly code: string;
  readonly type: ValueDefinition['type'];
  /** Where its values lie, in FHIRPath. It starts with the resource type, and `|` joins several places. */
  readonly expression: string;
}

/** Other elements are let through, so that a whole SearchParameter resource can be pasted in. */
const parseDeclarations = (declared: unknown) =>
  z
    .array(
      z.object({
        code: z.string().regex(/^[A-Za-z][\w-]{0,63}$/, 'expected a letter, then letters, digits, - or _'),
        type: z.enum(Object.keys(SEARCHED) as ValueDefinition['type'][]),
        expression: z.string().trim().min(1).max(2000),
      }),
    )
    .safeParse(declared);

const definitionsByType = ({ type, expression }: SearchParameterConfig): [string, ValueDefinition][] =>
  [...Map.groupBy(branchesOf(expression), ([start = '']) => start)].map(([start, branches]) => {
    if (!resourceTypes.has(start)) refuse(`it must start with a resource type${suggestion(start, resourceTypes)}`);
    const paths = branches.flatMap(([, ...terms]) => definitionOf(type, walk(startAt(start), terms)).paths);
    return [start, { type, paths, expression: branches.map((terms) => terms.join('.')).join(' or ') }];
  });

/**
 * Checks search parameters of your own, and gives them in the form that `parseCriteria` takes. It throws a `UsageError`
 * that names each one at fault.
 *
 * @example
 * const searchParameters = compileSearchParameters([{ code: 'priority', type: 'token', expression: 'Encounter.priority' }]);
 * parseCriteria('Encounter?priority=EM', { searchParameters });
 */
export const compileSearchParameters = (declared: readonly SearchParameterConfig[] = []): CustomParameters => {
  const { data = [], error } = parseDeclarations(declared);
  const faults = (error?.issues ?? []).map(
    ({ path, message }) => `${z.core.toDotPath(['searchParameters', ...path])}: ${message}`,
  );
  const compiled: Record<string, Record<string, ValueDefinition>> = {};
  for (const [position, declaration] of data.entries()) {
    const { code } = declaration;
    try {
      for (const [resourceType, definition] of definitionsByType(declaration)) {
        if (definitionsOf(resourceType).has(code)) refuse(`R4 already gives ${resourceType} a parameter of this name`);
        if (Object.hasOwn(compiled[resourceType] ?? {}, code)) refuse(`it is declared twice for ${resourceType}`);
        compiled[resourceType] = { ...compiled[resourceType], [code]: definition };
      }
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      faults.push(`searchParameters[${position}] (${code}): ${error.message}`);
    }
  }
  if (faults.length) throw new UsageError(['The search parameters are wrong:', ...faults].join('\n  - '));
  return compiled;
};

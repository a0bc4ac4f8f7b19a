// IAM's evaluation of identity policies, as far as a function's role uses it. What it does not know, it refuses.

type OneOrMany<Value> = Value | readonly Value[];

export interface Statement {
  readonly Effect: string;
  readonly Action?: OneOrMany<string>;
  readonly NotAction?: OneOrMany<string>;
  readonly Resource?: OneOrMany<string>;
  readonly NotResource?: OneOrMany<string>;
  readonly Condition?: Readonly<Record<string, Readonly<Record<string, OneOrMany<string | boolean>>>>>;
}

/** One permission that a call needs. */
export interface Permission {
  readonly action: string;
  readonly resource: string;
  /** Condition keys, in lower case. */
  readonly context?: Readonly<Record<string, readonly string[]>>;
}

const patterns = new Map<string, RegExp>();

const isLike = (value: string, pattern: string): boolean => {
  let expression = patterns.get(pattern);
  if (!expression) {
    const source = pattern.replace(/[^\w*?]/g, '\\$&').replace(/[*?]/g, (wild) => (wild === '*' ? '.*' : '.'));
    expression = new RegExp(`^${source}$`, 's');
    patterns.set(pattern, expression);
  }
  return expression.test(value);
};

const toTexts = (values: OneOrMany<string | boolean> | undefined): string[] => [values ?? []].flat().map(String);

const OPERATOR = /^(ForAllValues:|ForAnyValue:)?(?:(?:String|Arn)(Not)?(Equals|Like)|Bool)(IfExists)?$/;

/** Undefined for an operator that is not known here. */
const holds = (operator: string, wanted: string[], given: readonly string[]): boolean | undefined => {
  if (operator === 'Null') return wanted.includes(`${!given.length}`);
  const parts = OPERATOR.exec(operator);
  if (!parts) return undefined;
  const [, set, not, comparison, ifExists] = parts;
  const isWild = comparison === 'Like' || operator.includes('Arn');
  const fits = (value: string) => wanted.some((want) => (isWild ? isLike(value, want) : value === want)) !== !!not;
  if (set === 'ForAllValues:') return given.every(fits);
  return given.length ? given.some(fits) : !!ifExists || (!!not && !set);
};

const applies = (statement: Statement, { action, resource, context = {} }: Permission): boolean => {
  const { Action, NotAction, Resource, NotResource, Condition = {} } = statement;
  const namesAction = toTexts(Action ?? NotAction).some((name) => isLike(action.toLowerCase(), name.toLowerCase()));
  if (namesAction === !!NotAction) return false;
  if (toTexts(Resource ?? NotResource).some((pattern) => isLike(resource, pattern)) === !!NotResource) return false;
  return Object.entries(Condition).every(([operator, keys]) =>
    Object.entries(keys).every(
      ([key, wanted]) =>
        holds(operator, toTexts(wanted), context[key.toLowerCase()] ?? []) ?? statement.Effect === 'Deny',
    ),
  );
};

export const allows = (statements: readonly Statement[], permission: Permission): boolean => {
  const applying = statements.filter((statement) => applies(statement, permission));
  return applying.length > 0 && applying.every(({ Effect }) => Effect === 'Allow');
};

/** What AWS's managed policies give of the services that run here. */
export const managedStatements = (arn: string): Statement[] =>
  arn.endsWith('/AWSLambdaMSKExecutionRole')
    ? [{ Effect: 'Allow', Action: ['kafka:DescribeCluster*', 'kafka:GetBootstrapBrokers'], Resource: '*' }]
    : [];

import { UsageError } from '../../../core/errors.ts';
import { LOCAL_ACCOUNT, localArn, offlineEnvironment } from '../offline.ts';
import { evaluate, isMet, type Scope } from './intrinsics.ts';
import { type Json, readParameter, type Template } from './template.ts';

export interface Stack {
  readonly stackName: string;
  readonly template: Template;
}

/** A resource whose properties are worked out. */
export interface Declared {
  readonly stackName: string;
  readonly logicalId: string;
  readonly type: string;
  readonly properties: Json;
  readonly metadata: Json;
  /** For a resource that the template gives no name. */
  readonly defaultName: string;
}

/** What `Ref` and `Fn::GetAtt` give. */
export type Attributes = { readonly Ref: string } & Readonly<Record<string, string>>;

export interface Resource extends Declared {
  readonly attributes: Attributes;
}

/** Makes a resource, unless it is there already. Types with no provider get made-up attributes. */
export type Providers = Readonly<Record<string, (resource: Declared) => Attributes | Promise<Attributes>>>;

/** `null` leaves a parameter empty, although a deployment could not. */
export type Parameters = Readonly<Record<string, string | number | null | undefined>>;

export interface Deployment {
  readonly resources: readonly Resource[];
  readonly outputs: Readonly<Record<string, string>>;
  ofType(type: string): Resource[];
}

const pseudoParameters = (stackName: string): Record<string, Json> => ({
  'AWS::AccountId': LOCAL_ACCOUNT,
  'AWS::Region': offlineEnvironment.AWS_REGION,
  'AWS::Partition': 'aws',
  'AWS::URLSuffix': 'amazonaws.com',
  'AWS::StackName': stackName,
  'AWS::StackId': localArn('cloudformation', `stack/${stackName}/local`),
  'AWS::NoValue': undefined,
});

const checkRules = async (scope: Scope): Promise<void> => {
  for (const [name, { RuleCondition = true, Assertions }] of Object.entries(scope.template.Rules ?? {})) {
    if (name === 'CheckBootstrapVersion' || !(await evaluate(RuleCondition, scope))) continue;
    for (const { Assert, AssertDescription } of Assertions)
      if (!(await evaluate(Assert, scope))) throw new UsageError(AssertDescription ?? `The rule ${name} is broken`);
  }
};

/** Does what CloudFormation would with `stacks`, in their order. */
export const deploy = async (
  stacks: readonly Stack[],
  given: Parameters,
  providers: Providers,
): Promise<Deployment> => {
  const known = stacks.flatMap(({ template }) => Object.keys(template.Parameters ?? {}));
  const unknown = Object.keys(given).find((name) => !known.includes(name));
  if (unknown) throw new UsageError(`There is no parameter ${unknown}. There are: ${known.sort().join(', ')}`);

  const resources: Resource[] = [];
  const outputs: Record<string, string> = {};
  const exported = new Map<string, Json>();
  const ofType = (type: string) => resources.filter((resource) => resource.type === type);
  const stored = (name: unknown) =>
    ofType('AWS::SSM::Parameter').find(({ properties }) => properties.Name === name)?.properties.Value;

  for (const { stackName, template } of stacks) {
    const values = pseudoParameters(stackName);
    for (const [name, parameter] of Object.entries(template.Parameters ?? {})) {
      const chosen = given[name];
      const value = chosen === null ? '' : readParameter(name, parameter, chosen);
      values[name] = parameter.Type.startsWith('AWS::SSM::Parameter::Value') ? stored(value) : value;
    }
    const started = new Map<string, Promise<Attributes>>();
    const create = async (logicalId: string): Promise<Attributes> => {
      const { Type: type = '', Properties = {}, Metadata: metadata } = template.Resources[logicalId] ?? {};
      const properties = await evaluate(Properties, scope);
      const declared = { stackName, logicalId, type, properties, metadata, defaultName: `${stackName}-${logicalId}` };
      const attributes = (await providers[type]?.(declared)) ?? { Ref: declared.defaultName };
      resources.push({ ...declared, attributes });
      return attributes;
    };
    const scope: Scope = {
      template,
      importValue: (name) => exported.get(name),
      lookUp: async (name, attribute = 'Ref') => {
        if (name in values) return values[name];
        const creating = started.get(name) ?? create(name);
        started.set(name, creating);
        return (await creating)[attribute] ?? `${stackName}-${name}-${attribute}`;
      },
    };
    await checkRules(scope);
    await Promise.all(
      Object.entries(template.Resources).map(
        async ([logicalId, { Condition }]) => (await isMet(Condition, scope)) && scope.lookUp(logicalId),
      ),
    );
    for (const [name, { Value, Condition, Export }] of Object.entries(template.Outputs ?? {})) {
      if (!(await isMet(Condition, scope))) continue;
      outputs[name] = await evaluate(Value, scope);
      if (Export) exported.set(await evaluate(Export.Name, scope), outputs[name]);
    }
  }
  return { resources, outputs, ofType };
};

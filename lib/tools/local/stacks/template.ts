import { UsageError } from '../../../core/errors.ts';

// biome-ignore lint/suspicious/noExplicitAny: a template's values take the shape of whichever resource holds them
export type Json = any;

export interface Parameter {
  readonly Type: string;
  readonly Default?: string | number;
  readonly AllowedValues?: readonly (string | number)[];
  readonly AllowedPattern?: string;
  readonly MinValue?: number;
  readonly MaxValue?: number;
  readonly MinLength?: number;
  readonly ConstraintDescription?: string;
}

export interface ResourceDefinition {
  readonly Type: string;
  readonly Properties?: Json;
  readonly Condition?: string;
  readonly Metadata?: Json;
}

export interface Template {
  readonly Parameters?: Readonly<Record<string, Parameter>>;
  readonly Conditions?: Readonly<Record<string, Json>>;
  readonly Mappings?: Json;
  readonly Rules?: Readonly<Record<string, { RuleCondition?: Json; Assertions: Json[] }>>;
  readonly Resources: Readonly<Record<string, ResourceDefinition>>;
  readonly Outputs?: Readonly<Record<string, { Value: Json; Condition?: string; Export?: { Name: Json } }>>;
}

const faultOf = (value: string, parameter: Parameter): string | undefined => {
  const { Type, AllowedValues, AllowedPattern, MinValue = -Infinity, MaxValue = Infinity, MinLength = 0 } = parameter;
  if (AllowedValues && !AllowedValues.map(String).includes(value)) return `must be one of ${AllowedValues.join(', ')}`;
  if (AllowedPattern && !new RegExp(`^(?:${AllowedPattern})$`).test(value)) return `must match ${AllowedPattern}`;
  if (value.length < MinLength) return `must have at least ${MinLength} characters`;
  if (Type === 'Number' && !(value && Number(value) >= MinValue && Number(value) <= MaxValue))
    return `must be a number from ${MinValue} to ${MaxValue}`;
  return undefined;
};

/** A parameter's value, held to its bounds as CloudFormation holds it. */
export const readParameter = (
  name: string,
  parameter: Parameter,
  given: string | number | undefined,
): string | string[] => {
  const value = (given ?? parameter.Default)?.toString();
  if (value === undefined) throw new UsageError(`The parameter ${name} needs a value`);
  const isList = parameter.Type.includes('List');
  const items = isList ? value.split(',').map((item) => item.trim()) : [value];
  const fault = items.map((item) => faultOf(item, parameter)).find(Boolean);
  if (fault)
    throw new UsageError(`The parameter ${name} is "${value}": ${parameter.ConstraintDescription ?? `it ${fault}`}`);
  return isList ? items : value;
};

// Turns the tables of lib/core/parameters.ts into a stack's parameters.
import { CfnParameter, type IResolvable, type Stack, Token } from 'aws-cdk-lib';
import type { Parameter, ParameterGroup } from '../../core/parameter-kinds.ts';
import {
  ENABLED_PARAMETER,
  RESOURCE_PARAMETERS,
  SETTING_PARAMETERS,
  TUNING_PARAMETERS,
} from '../../core/parameters.ts';
import type { ParameterSettingName } from '../../core/settings.ts';

export const pascalCase = (name: string): string =>
  name.replace(/(?:^|-)(.)/g, (_, letter: string) => letter.toUpperCase());

const mapValues = <Key extends string, From, To>(
  values: Readonly<Record<Key, From>>,
  change: (value: From, key: Key) => To,
) =>
  Object.fromEntries(Object.entries<From>(values).map(([key, value]) => [key, change(value, key as Key)])) as Record<
    Key,
    To
  >;

const declare = (stack: Stack, name: string, parameter: Parameter): CfnParameter =>
  new CfnParameter(stack, name, {
    type: parameter.type ?? (parameter.min === undefined ? 'String' : 'Number'),
    description: parameter.description,
    default: parameter.default,
    minValue: parameter.min,
    maxValue: parameter.max,
    maxLength: parameter.maxLength,
    allowedValues: parameter.values?.map(String),
    allowedPattern: parameter.pattern,
    constraintDescription: parameter.expected && `must be ${parameter.expected}`,
  });

/** Declares parameters that the CloudFormation console shows under one heading. */
const declareGroup = <Key extends string>(
  stack: Stack,
  heading: string,
  group: Readonly<Record<Key, Parameter>>,
  prefix = '',
): Record<Key, CfnParameter> => {
  const declared = mapValues(group, (parameter, key) =>
    declare(stack, parameter.name ?? prefix + pascalCase(key), parameter),
  );
  stack.templateOptions.metadata ??= {};
  const { metadata } = stack.templateOptions;
  metadata['AWS::CloudFormation::Interface'] ??= { ParameterGroups: [] };
  metadata['AWS::CloudFormation::Interface'].ParameterGroups.push({
    Label: { default: heading },
    Parameters: Object.values<CfnParameter>(declared).map(({ node }) => node.id),
  });
  return declared;
};

type ResourceGroups = typeof RESOURCE_PARAMETERS;

export const declareParameters = <Heading extends keyof ResourceGroups>(stack: Stack, heading: Heading) =>
  declareGroup<string>(stack, heading, RESOURCE_PARAMETERS[heading]) as Record<
    keyof ResourceGroups[Heading],
    CfnParameter
  >;

/** Declares the parameters that become settings, and gives their values under the settings' names. */
export const declareSettingParameters = (stack: Stack, retentionSource: string) => {
  const declared = Object.entries<ParameterGroup>(SETTING_PARAMETERS).map(([heading, group]) =>
    declareGroup(stack, heading, group),
  );
  const parameters: Record<ParameterSettingName, CfnParameter> = Object.assign({}, ...declared);
  parameters.retentionDays.default = retentionSource;
  return mapValues(parameters, ({ valueAsString }) => valueAsString);
};

export interface Tuning {
  readonly batchSize: number;
  readonly batchingWindowSeconds: number;
  readonly memoryMb: number;
  readonly timeoutSeconds: number;
  /** How many keys of one partition are handled at once. */
  readonly concurrency: number;
  readonly enabled: boolean | IResolvable;
}

export const DEFAULT_TUNING: Tuning = {
  ...mapValues(TUNING_PARAMETERS, (parameter): number => parameter.default),
  enabled: true,
};

/** Declares one stage's parameters, such as `ForwardErrorsBatchSize`, and gives their values. */
export const declareTuning = (stack: Stack, stage: string, defaults: Partial<Tuning> = {}): Tuning => {
  const numbers = mapValues(TUNING_PARAMETERS, (parameter, key) => ({
    ...parameter,
    default: defaults[key] ?? parameter.default,
  }));
  const group = { ...numbers, enabled: ENABLED_PARAMETER };
  const { enabled, ...declared } = declareGroup(stack, `Stage: ${stage}`, group, pascalCase(stage));
  return { ...mapValues(declared, ({ valueAsNumber }) => valueAsNumber), enabled: Token.asAny(enabled.valueAsString) };
};

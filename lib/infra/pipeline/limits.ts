import { CfnResource, Token } from 'aws-cdk-lib';
import type { Parameter } from '../../core/parameter-kinds.ts';
import { PARAMETER_SETTINGS, type SettingName, variableOf } from '../../core/settings.ts';
import type { Platform } from './platform.ts';

const ENVIRONMENT_BYTES = 4096;
const RESOURCES_PER_STACK = 500;
const USUAL_LENGTH = 40;

/** The longest value that CloudFormation may fill in for a setting. Any other is taken to have the usual length. */
const LONGEST = {
  ...Object.fromEntries(
    Object.entries<Parameter>(PARAMETER_SETTINGS).map(([name, { maxLength = USUAL_LENGTH }]) => [name, maxLength]),
  ),
  clusterArn: 160,
  kafkaSecretArn: 160,
  kafkaCaSecretArn: 160,
  alertTopicArn: 160,
  table: 80,
  bucket: 63,
} satisfies Partial<Record<SettingName, number>>;

const longestByVariable = new Map(
  Object.entries(LONGEST).map(([name, length]) => [variableOf(name as SettingName), length]),
);

/** Measures the variables as Lambda does, as JSON, with each parameter at its longest. */
const bytesOf = (environment: Readonly<Record<string, string>>): number => {
  const filled = Object.entries(environment).map(([name, value]) => [
    name,
    Token.isUnresolved(value) ? value.padEnd(longestByVariable.get(name) ?? USUAL_LENGTH) : value,
  ]);
  return Buffer.byteLength(JSON.stringify(Object.fromEntries(filled)));
};

/** Finds what is too large for AWS, which would otherwise fail halfway through a deployment. */
export const findExcesses = ({ functions, stack }: Platform): string[] => {
  const faults = functions
    .filter(({ environment }) => bytesOf(environment) > ENVIRONMENT_BYTES)
    .map(
      ({ name }) =>
        `${name}: its settings pass Lambda's 4 kB. Shorten its variables, or the names of topics and groups`,
    );
  const resources = stack.node.findAll().filter(CfnResource.isCfnResource).length;
  if (resources > RESOURCES_PER_STACK)
    faults.push(
      `routes: the stack would have ${resources} resources, and may have ${RESOURCES_PER_STACK}. Each route takes ten: split them between two deployments`,
    );
  return faults;
};

import { Aws, CfnCondition, Fn, type Stack } from 'aws-cdk-lib';
import { acknowledge } from './acknowledge.ts';
import { LONGEST } from './limits.ts';
import { ParameterGroup } from './parameters.ts';

export interface FhirServerParameters {
  readonly settings: { readonly fhirServerUrl: string; readonly fhirServerSecretArn: string };
  /** For policies, which must name some resource: where the parameter is empty, one that cannot exist. */
  readonly secretResource: string;
}

export const fhirServerParameters = (stack: Stack): FhirServerParameters => {
  const group = new ParameterGroup(stack, 'FHIR server (optional)');
  const optional = (name: string, description: string, pattern: string, form: string) =>
    group.text(name, description, {
      default: '',
      maxLength: Math.min(LONGEST.fhirServerUrl, LONGEST.fhirServerSecretArn),
      allowedPattern: `(${pattern})?`,
      constraintDescription: `must be empty, or ${form}`,
    });
  const url = optional(
    'FhirServerUrl',
    'The base URL of a FHIR R4 server to write bundles to',
    'https://(?!healthlake\\.)[^\\s@?#]+|http://(127\\.0\\.0\\.1|localhost)(:\\d+)?(/[^\\s@?#]*)?',
    'an https URL with no password or query, and not HealthLake, whose search lags',
  );
  const secretArn = optional(
    'FhirServerSecretArn',
    'The secret that says how to authenticate to it',
    'arn:[a-z-]+:secretsmanager:[a-z0-9-]+:\\d{12}:secret:[\\w/+=.@-]+-\\w{6}',
    "a secret's whole ARN with its last six characters",
  );
  acknowledge(stack, ['CloudFormation-Validate::W2509'], 'FhirServerSecretArn holds an ARN, not a password.');

  const isEmpty = (value: string) => Fn.conditionEquals(value, '');
  group.rule('SecretNeedsServer', {
    ruleCondition: isEmpty(url),
    assertions: [
      {
        assert: isEmpty(secretArn),
        assertDescription: 'FhirServerSecretArn is set without a server. Set FhirServerUrl too, or neither.',
      },
    ],
  });

  const hasNoSecret = new CfnCondition(stack, 'HasNoFhirServerSecret', { expression: isEmpty(secretArn) });
  const none = `arn:${Aws.PARTITION}:secretsmanager:${Aws.REGION}:${Aws.ACCOUNT_ID}:secret:none`;
  return {
    settings: { fhirServerUrl: url, fhirServerSecretArn: secretArn },
    secretResource: Fn.conditionIf(hasNoSecret.logicalId, none, secretArn).toString(),
  };
};

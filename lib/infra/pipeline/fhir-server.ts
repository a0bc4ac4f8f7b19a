import { Aws, CfnCondition, CfnRule, Fn } from 'aws-cdk-lib';
import { acknowledge } from '../common/acknowledge.ts';
import type { Platform, SettingValues } from './platform.ts';

export interface FhirServer {
  readonly settings: SettingValues;
  /** For policies, which must name some resource. Where the parameter is empty, it is a secret that cannot exist. */
  readonly secretResource: string;
}

/** What a function needs to reach the FHIR server, which the parameters may or may not name. */
export const connectFhirServer = (platform: Platform): FhirServer => {
  const { stack } = platform;
  const { fhirServerUrl: url, fhirServerSecretArn: secretArn } = platform.parameters;
  acknowledge(stack, ['CloudFormation-Validate::W2509'], 'FhirServerSecretArn holds an ARN, not a password.');

  const isEmpty = (value: string) => Fn.conditionEquals(value, '');
  new CfnRule(stack, 'SecretNeedsServer', {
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
    settings: platform.parametersFor('users of the FHIR server'),
    secretResource: Fn.conditionIf(hasNoSecret.logicalId, none, secretArn).toString(),
  };
};

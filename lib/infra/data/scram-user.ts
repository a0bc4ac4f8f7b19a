import { RemovalPolicy } from 'aws-cdk-lib';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { CfnSecret } from 'aws-cdk-lib/aws-secretsmanager';
import type { Construct } from 'constructs';
import { type Deployment, secretNameOf, usernameOf } from '../../pipeline/topology/deployment.ts';
import { acknowledge } from '../common/acknowledge.ts';

/** A SCRAM user's secret. It gets no resource policy here, since MSK attaches its own. */
export const createScramSecret = (
  scope: Construct,
  user: string,
  { deployment, key }: { readonly deployment: Deployment; readonly key: IKey },
  removalPolicy = RemovalPolicy.DESTROY,
): CfnSecret => {
  const secret = new CfnSecret(scope, `User-${user}`, {
    name: secretNameOf(deployment, user),
    description: `The Kafka user of ${user}`,
    kmsKeyId: key.keyArn,
    generateSecretString: {
      secretStringTemplate: JSON.stringify({ username: usernameOf(deployment, user) }),
      generateStringKey: 'password',
      passwordLength: 40,
      // Punctuation breaks the JAAS line of Java clients.
      excludePunctuation: true,
    },
  });
  secret.applyRemovalPolicy(removalPolicy);
  acknowledge(
    secret,
    ['AwsSolutions-SMG4', 'HIPAA.Security-SecretsManagerRotationEnabled'],
    'MSK takes one password at a time and learns of a new one up to ten minutes late, so an operator picks the moment.',
  );
  return secret;
};

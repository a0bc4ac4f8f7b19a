import { Aws } from 'aws-cdk-lib';
import { PolicyStatement, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Architecture, type FunctionProps, Function as LambdaFunction, Runtime } from 'aws-cdk-lib/aws-lambda';
import type { LogGroup } from 'aws-cdk-lib/aws-logs';
import type { Construct } from 'constructs';
import { acknowledge } from './acknowledge.ts';
import { type LogSettings, logGroup } from './log-group.ts';

export interface NodeFunction {
  readonly lambda: LambdaFunction;
  readonly role: Role;
  readonly logGroup: LogGroup;
}

/** Builds the ARN from the name, for policies that must exist before the function does. */
export const functionArnOf = (functionName: string): string =>
  `arn:${Aws.PARTITION}:lambda:${Aws.REGION}:${Aws.ACCOUNT_ID}:function:${functionName}`;

/** A bundled function, with a log group and a role that may write to it and nothing more. */
export const createFunction = (
  scope: Construct,
  logs: LogSettings,
  props: Omit<FunctionProps, 'runtime' | 'handler'>,
): NodeFunction => {
  const group = logGroup(scope, 'Logs', logs);
  const role = new Role(scope, 'Role', { assumedBy: new ServicePrincipal('lambda.amazonaws.com') });
  role.addToPolicy(
    new PolicyStatement({ actions: ['logs:CreateLogStream', 'logs:PutLogEvents'], resources: [group.logGroupArn] }),
  );
  const lambda = new LambdaFunction(scope, 'Function', {
    ...props,
    runtime: Runtime.NODEJS_24_X,
    architecture: Architecture.ARM_64,
    handler: 'index.handler',
    role,
    logGroup: group,
  });
  acknowledge(role, ['HIPAA.Security-IAMNoInlinePolicy'], 'The policy serves this role alone, and ends with it.');
  acknowledge(
    lambda,
    ['HIPAA.Security-LambdaDLQ'],
    'No event is lost with a failed invocation: its source repeats it or reports the failure.',
  );
  acknowledge(
    lambda,
    ['HIPAA.Security-LambdaConcurrency'],
    'Its source bounds its concurrency, and a reservation fails in accounts with the starting quota.',
  );
  acknowledge(
    lambda,
    ['AwsSolutions-L1'],
    'Node 24 is the version that the code is tested on, and Lambda supports it until 2028.',
  );
  return { lambda, role, logGroup: group };
};

import { CloudFormationClient, DescribeStacksCommand, type Stack } from '@aws-sdk/client-cloudformation';
import { OutageError } from '../../core/errors.ts';
import { clientOptions } from './client-options.ts';

/** Explains a failed AWS call of the CLI. These calls carry no patient data, so AWS's own message is passed on. */
export const explained = <Answer>(doing: string, call: Promise<Answer>): Promise<Answer> =>
  call.catch((error: Error) => {
    throw new OutageError(
      'AWS_CALL_FAILED',
      `${doing} failed: ${error.message}. Check AWS_PROFILE, AWS_REGION and your permissions`,
    );
  });

export const findStack = async (StackName: string): Promise<Stack | undefined> => {
  const call = new CloudFormationClient(clientOptions)
    .send(new DescribeStacksCommand({ StackName }))
    .catch((error: Error) => {
      if (error.message.includes('does not exist')) return undefined;
      throw error;
    });
  return (await explained(`Reading the stack ${StackName}`, call))?.Stacks?.[0];
};

export const outputOf = (stack: Stack | undefined, key: string): string | undefined =>
  stack?.Outputs?.find(({ OutputKey }) => OutputKey === key)?.OutputValue;

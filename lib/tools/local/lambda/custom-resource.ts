import { randomUUID } from 'node:crypto';
import { UsageError } from '../../../core/errors.ts';
import { serve } from '../http.ts';
import type { Resource } from '../stacks/deploy.ts';
import type { LocalFunction } from './function.ts';

/** CloudFormation hands every number and boolean over as text. */
const asText = (_: string, value: unknown) => (typeof value === 'object' ? value : `${value}`);

/** Has `provider` create a custom resource, or update it from `previous`, as CloudFormation does. */
export const provide = async (provider: LocalFunction, resource: Resource, previous?: Resource): Promise<void> => {
  let answer: { Status?: string; Reason?: string } = {};
  const server = await serve(({ body }) => {
    answer = JSON.parse(`${body}`);
    return { status: 200 };
  });
  const event = {
    RequestType: previous ? 'Update' : 'Create',
    ResponseURL: server.url,
    StackId: resource.stackName,
    RequestId: randomUUID(),
    ResourceType: resource.type,
    LogicalResourceId: resource.logicalId,
    ResourceProperties: resource.properties,
    ...(previous && { OldResourceProperties: previous.properties }),
  };
  const { error } = await provider.invoke(JSON.stringify(event, asText));
  await Promise.all([server.close(), provider.kill()]);
  if (answer.Status !== 'SUCCESS') throw new UsageError(`${resource.type} failed: ${answer.Reason ?? error}`);
};

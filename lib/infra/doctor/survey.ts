import { CloudFormationClient, paginateListStackResources, type Stack } from '@aws-sdk/client-cloudformation';
import { type Cluster, DescribeClusterV2Command, KafkaClient, type TopicInfo } from '@aws-sdk/client-kafka';
import {
  type EventSourceMappingConfiguration,
  type FunctionConfiguration,
  GetEventSourceMappingCommand,
  GetFunctionConfigurationCommand,
  LambdaClient,
} from '@aws-sdk/client-lambda';
import { ListSubscriptionsByTopicCommand, SNSClient, type Subscription } from '@aws-sdk/client-sns';
import type { Deployment } from '../../pipeline/topology/deployment.ts';
import { clientOptions } from '../../runtime/aws/client-options.ts';
import { explained, findStack, outputOf } from '../../runtime/aws/stacks.ts';
import { listAssociated } from '../admin/associate.ts';
import { listTopics } from '../admin/replica-limit.ts';

/** The result of a call to AWS, or why it failed. One refused call must not hide the other findings. */
export type Answer<Value> = Value | Error;

export interface ClusterSurvey {
  readonly arn: string;
  readonly description: Answer<Cluster | undefined>;
  readonly associated: Answer<Set<string>>;
  readonly topics: Answer<TopicInfo[]>;
}

export interface Survey {
  readonly stacks: readonly { readonly name: string; readonly stack: Stack | undefined }[];
  readonly secretArns: readonly string[];
  readonly functions: readonly Answer<FunctionConfiguration>[];
  readonly triggers: readonly Answer<EventSourceMappingConfiguration>[];
  readonly alertSubscriptions: readonly Answer<Subscription[]>[];
  /** Unset for self-managed Kafka. */
  readonly cluster: ClusterSurvey | undefined;
}

const ask = <Value>(doing: string, call: Promise<Value>): Promise<Answer<Value>> =>
  explained(doing, call).catch((error: Error) => error);

const listResources = async (StackName: string) => {
  const client = new CloudFormationClient(clientOptions);
  const pages = await explained(
    `Listing the stack ${StackName}`,
    Array.fromAsync(paginateListStackResources({ client }, { StackName })),
  );
  return pages.flatMap(({ StackResourceSummaries = [] }) => StackResourceSummaries);
};

const surveyCluster = async (ClusterArn: string): Promise<ClusterSurvey> => {
  const client = new KafkaClient(clientOptions);
  const [description, associated, topics] = await Promise.all([
    ask(
      'Reading the cluster',
      client.send(new DescribeClusterV2Command({ ClusterArn })).then(({ ClusterInfo }) => ClusterInfo),
    ),
    ask("Listing the cluster's secrets", listAssociated(client, ClusterArn)),
    ask('Listing the topics', listTopics(client, ClusterArn)),
  ]);
  return { arn: ClusterArn, description, associated, topics };
};

/** Reads a deployment as it stands. It changes nothing, and reads no secret's value and no record. */
export const survey = async ({ name, dataStackName }: Deployment): Promise<Survey> => {
  const stacks = await Promise.all([dataStackName, name].map(async (name) => ({ name, stack: await findStack(name) })));
  const resources = (await Promise.all(stacks.map(({ name, stack }) => (stack ? listResources(name) : [])))).flat();
  const idsOf = (type: string) =>
    resources.flatMap(({ ResourceType, PhysicalResourceId, ResourceStatus }) =>
      ResourceType === type && PhysicalResourceId && ResourceStatus !== 'DELETE_COMPLETE' ? PhysicalResourceId : [],
    );
  const [lambda, sns] = [new LambdaClient(clientOptions), new SNSClient(clientOptions)];
  // One after another, since Lambda allows an account few such calls a second.
  const each = <Value>(type: string, read: (id: string) => Promise<Value>) =>
    Array.fromAsync(idsOf(type), (id) => ask(`Reading ${id}`, read(id)));
  const clusterArn = outputOf(stacks[0]?.stack, 'ClusterArn');

  const [functions, triggers, alertSubscriptions, cluster] = await Promise.all([
    each('AWS::Lambda::Function', (FunctionName) => lambda.send(new GetFunctionConfigurationCommand({ FunctionName }))),
    each('AWS::Lambda::EventSourceMapping', (UUID) => lambda.send(new GetEventSourceMappingCommand({ UUID }))),
    each(
      'AWS::SNS::Topic',
      async (TopicArn) => (await sns.send(new ListSubscriptionsByTopicCommand({ TopicArn }))).Subscriptions ?? [],
    ),
    clusterArn ? surveyCluster(clusterArn) : undefined,
  ]);
  const secretArns = idsOf('AWS::SecretsManager::Secret').filter((arn) => arn.includes(':AmazonMSK_'));
  return { stacks, secretArns, functions, triggers, alertSubscriptions, cluster };
};

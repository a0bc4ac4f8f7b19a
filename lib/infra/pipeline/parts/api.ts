import { Aws, CfnOutput, Duration, Fn } from 'aws-cdk-lib';
import { AccessLogFormat } from 'aws-cdk-lib/aws-apigateway';
import { HttpApi, HttpMethod, HttpStage, LogGroupLogDestination } from 'aws-cdk-lib/aws-apigatewayv2';
import { HttpIamAuthorizer } from 'aws-cdk-lib/aws-apigatewayv2-authorizers';
import { HttpLambdaIntegration } from 'aws-cdk-lib/aws-apigatewayv2-integrations';
import { ManagedPolicy, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { acknowledge } from '../../common/acknowledge.ts';
import { logGroup } from '../../common/log-group.ts';
import { PipelineFunction } from '../pipeline-function.ts';
import type { Platform } from '../platform.ts';

const { GET, POST, PUT, DELETE } = HttpMethod;

/** The gateway serves no route but these, and each belongs to one permission. */
const PERMISSIONS = {
  Read: {
    description: 'Read messages, errors and subscriptions, which hold patient data',
    routes: { '/read/{name}': [POST], '/fhir/{path+}': [GET] },
  },
  Change: {
    description: 'Send, replay and reprocess messages, and change subscriptions',
    routes: { '/change/{name}': [POST], '/hl7v2': [POST], '/fhir/{path+}': [POST, PUT, DELETE] },
  },
};

/** The access log has the route's pattern, and never the path or query, which can hold patient data. */
const ACCESS_LOG = {
  requestId: '$context.requestId',
  time: '$context.requestTime',
  caller: '$context.identity.userArn',
  address: '$context.identity.sourceIp',
  route: '$context.routeKey',
  status: '$context.status',
};

const addFunction = (platform: Platform): PipelineFunction => {
  const { consumers, errorTopics, deployment } = platform;
  const read = consumers.map(({ topic }) => topic);
  const api = new PipelineFunction(platform, 'api', {
    description: 'Serves the command line and the console',
    writes: read.filter((topic) => !errorTopics.has(topic)),
    callsOutside: true,
    settings: {
      chartTable: platform.data.charts.tableName,
      consumers: platform.consumersSetting,
    },
    memoryMb: 2048,
    // The gateway waits 30 seconds at most.
    timeoutSeconds: 29,
  });
  api.user.allowRead(...platform.data.kafka.topics.keys(), ...read);
  for (const topic of deployment.topics.subscribers) api.user.allow('DESCRIBE', 'TOPIC', topic);
  for (const { groupId } of consumers) api.user.allow('DESCRIBE', 'GROUP', groupId);
  api.grants.items('subscription', 'GetItem', 'Query', 'PutItem', 'UpdateItem', 'DeleteItem');
  api.grants.items('parked#', 'Query');
  api.grants.items('feed', 'Query');
  api.grants.items('replay', 'UpdateItem', 'DeleteItem');
  api.grants.items('progress#', 'PutItem');
  api.grants.conflicts();
  api.grants.objects('errors/records/', 'GetObject');
  api.grants.objects('errors/replayed/', 'PutObject');
  api.grants.objects('bodies/', 'GetObject', 'PutObject');
  api.grants.objects('uploads/', 'GetObject', 'PutObject');
  api.keepActive();
  return api;
};

const addGateway = ({ deployment, data }: Platform, api: PipelineFunction): HttpApi => {
  const gateway = new HttpApi(api, 'Gateway', {
    apiName: deployment.name,
    defaultAuthorizer: new HttpIamAuthorizer(),
    createDefaultStage: false,
  });
  // Under this prefix, one short resource policy covers every log group. The name has the stack's id, since the group
  // outlives the stack and would clash with that of the next.
  const logGroupName = `/aws/vendedlogs/wardwire/${deployment.name}/api-${Fn.select(2, Fn.split('/', Aws.STACK_ID))}`;
  new HttpStage(api, 'Stage', {
    httpApi: gateway,
    autoDeploy: true,
    // Keeps a runaway caller from using up the concurrency that the stages need.
    throttle: { rateLimit: 200, burstLimit: 400 },
    accessLogSettings: {
      destination: new LogGroupLogDestination(logGroup(api, 'AccessLogs', data.logs, logGroupName)),
      format: AccessLogFormat.custom(JSON.stringify(ACCESS_LOG)),
    },
  });
  const integration = new HttpLambdaIntegration('Function', api.lambda, { timeout: Duration.seconds(29) });
  for (const { routes } of Object.values(PERMISSIONS))
    for (const [path, methods] of Object.entries(routes)) gateway.addRoutes({ path, methods, integration });
  return gateway;
};

export const addApi = (platform: Platform): PipelineFunction => {
  const { stack } = platform;
  const api = addFunction(platform);
  const gateway = addGateway(platform, api);
  new CfnOutput(stack, 'ApiUrl', { value: gateway.apiEndpoint });

  const stageArn = `arn:${Aws.PARTITION}:execute-api:${Aws.REGION}:${Aws.ACCOUNT_ID}:${gateway.apiId}/$default`;
  for (const [name, { description, routes }] of Object.entries(PERMISSIONS)) {
    const resources = Object.entries(routes).flatMap(([path, methods]) =>
      methods.map((method) => `${stageArn}/${method}${path.replace(/\{.*\}/, '*')}`),
    );
    const policy = new ManagedPolicy(api, `${name}Policy`, {
      description,
      statements: [
        new PolicyStatement({ actions: ['execute-api:Invoke'], resources }),
        // The command line finds the gateway among the stack's outputs.
        new PolicyStatement({ actions: ['cloudformation:DescribeStacks'], resources: [stack.stackId] }),
      ],
    });
    acknowledge(policy, ['AwsSolutions-IAM5'], "The wildcard stands for the operations under one route's prefix.");
    new CfnOutput(stack, `${name}PolicyArn`, { value: policy.managedPolicyArn, description });
  }
  return api;
};

// Reads what the template says of functions and mappings.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { OutageError, UsageError } from '../../../core/errors.ts';
import type { Gateway } from '../aws/gateway.ts';
import { managedStatements, type Statement } from '../aws/policy.ts';
import type { Cluster } from '../kafka/cluster.ts';
import { awsEnvironment } from '../offline.ts';
import type { Assembly } from '../stacks/assembly.ts';
import type { Deployment, Resource } from '../stacks/deploy.ts';
import type { Json } from '../stacks/template.ts';
import type { FunctionSpec, LocalFunction } from './function.ts';
import type { MappingSpec } from './poller.ts';

export interface Site {
  readonly assembly: Assembly;
  readonly deployment: Deployment;
  readonly gateway: Gateway;
  readonly cluster: Cluster;
}

const DEFAULT_WINDOW_SECONDS = 0.5;

const statementsOf = (deployment: Deployment, roleArn: string): Statement[] => {
  const role = deployment.ofType('AWS::IAM::Role').find(({ attributes }) => attributes.Arn === roleArn);
  const { Policies = [], ManagedPolicyArns = [] } = role?.properties ?? {};
  const attached = [...deployment.ofType('AWS::IAM::Policy'), ...deployment.ofType('AWS::IAM::ManagedPolicy')]
    .filter(
      ({ properties, attributes }) =>
        properties.Roles?.includes(role?.attributes.Ref) || ManagedPolicyArns.includes(attributes.Ref),
    )
    .map(({ properties }) => properties);
  const written = [...Policies, ...attached].flatMap(({ PolicyDocument }) => PolicyDocument.Statement);
  return [...written, ...ManagedPolicyArns.flatMap(managedStatements)];
};

interface Workload {
  readonly name: string;
  readonly roleArn: string;
  readonly variables: Readonly<Record<string, unknown>>;
}

/** The template's variables, and what leads a process to the stand-ins under its own role. */
export const environmentOf = ({ name, roleArn, variables }: Workload, { deployment, gateway, cluster }: Site) => ({
  ...Object.fromEntries(Object.entries(variables).map(([key, value]) => [key, `${value}`])),
  ...awsEnvironment(gateway.url),
  AWS_ACCESS_KEY_ID: gateway.assumeRole(name, statementsOf(deployment, roleArn)),
  NODE_EXTRA_CA_CERTS: cluster.caFile,
  TZ: 'UTC',
});

export const toFunctionSpec = (resource: Resource, site: Site): FunctionSpec => {
  const { assembly } = site;
  const { Handler, Role, Environment, MemorySize = 128, Timeout = 3 } = resource.properties;
  const { Ref: functionName, Arn: arn = '' } = resource.attributes;
  const name = functionName.replace(`${resource.stackName.replace(/-data$/, '')}-`, '');
  const [base, exported] = Handler.split(/\.(?=[^.]*$)/);
  const stem = resolve(assembly.directory, resource.metadata?.['aws:asset:path'] ?? '', base);
  const environment = {
    ...environmentOf({ name, roleArn: Role, variables: Environment?.Variables ?? {} }, site),
    AWS_LAMBDA_FUNCTION_NAME: functionName,
    AWS_LAMBDA_FUNCTION_MEMORY_SIZE: `${MemorySize}`,
  };
  return {
    name,
    functionName,
    arn,
    file: existsSync(`${stem}.mjs`) ? `${stem}.mjs` : `${stem}.js`,
    exported,
    memoryMb: Number(MemorySize),
    timeoutSeconds: Number(Timeout),
    environment,
    runtimeFile: assembly.runtimeFile,
  };
};

export const toMappingSpec = (mapping: Json, target: LocalFunction, cluster: Cluster): Omit<MappingSpec, 'pollers'> => {
  const { Topics, EventSourceArn, BatchSize = 100, MaximumBatchingWindowInSeconds = DEFAULT_WINDOW_SECONDS } = mapping;
  if (mapping.FilterCriteria)
    throw new UsageError(`The local runner cannot apply the event filter of ${target.spec.name}`);
  const SecretId = mapping.SourceAccessConfigurations.find(({ Type }: Json) => Type === 'SASL_SCRAM_512_AUTH')?.URI;
  // Lambda's poller reads the secret with the function's role.
  const { AWS_ACCESS_KEY_ID: accessKeyId = '', AWS_SECRET_ACCESS_KEY: secretAccessKey = '' } = target.spec.environment;
  const secrets = new SecretsManagerClient({ credentials: { accessKeyId, secretAccessKey } });
  return {
    target,
    topic: Topics[0],
    groupId: mapping.AmazonManagedKafkaEventSourceConfig.ConsumerGroupId,
    batchSize: Number(BatchSize),
    windowMs: 1000 * MaximumBatchingWindowInSeconds,
    source: { eventSource: 'aws:kafka', eventSourceArn: EventSourceArn, bootstrapServers: cluster.bootstrap.join() },
    connect: async () => {
      const { SecretString = '' } = await secrets.send(new GetSecretValueCommand({ SecretId })).catch(({ name }) => {
        throw new OutageError('SECRET_UNREADABLE', `The poller cannot read the secret ${SecretId} (${name})`);
      });
      return cluster.connect(JSON.parse(SecretString));
    },
  };
};

import { Annotations, CfnOutput } from 'aws-cdk-lib';
import { ManagedPolicy } from 'aws-cdk-lib/aws-iam';
import { Construct } from 'constructs';
import { TUNING_PARAMETERS, type TuningName } from '../../../core/parameters.ts';
import { modulePath } from '../../../core/paths.ts';
import { toEnvironment } from '../../../core/settings.ts';
import { destinationsOf, formatsOf, type RouteDefinition } from '../../../pipeline/routes/definition.ts';
import { planRoutes } from '../../../pipeline/routes/plan/plan.ts';
import type { RoutePlan } from '../../../pipeline/routes/plan/resolve.ts';
import { type RunSettings, topicIn } from '../../../pipeline/routes/settings.ts';
import { topicNamed } from '../../../pipeline/topology/deployment.ts';
import { faultsIn } from '../../../pipeline/topology/faults.ts';
import { acknowledge } from '../../common/acknowledge.ts';
import { pascalCase } from '../../common/parameters.ts';
import { Grants } from '../grants.ts';
import type { Platform, SettingValues } from '../platform.ts';
import { Stage } from '../stage.ts';

const definedIn = <Values extends object>(values: Values) =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined)) as Values;

const settingsOf = ({ deployment }: Platform, { settings }: RoutePlan): SettingValues => {
  const { topics, schemaRegistry, partitions, slowRecordMs, progressAfter, flushAfter, secrets, producer } = settings;
  const run: RunSettings = { topics, schemaRegistry, partitions, slowRecordMs, progressAfter, flushAfter, secrets };
  return {
    route: JSON.stringify(run),
    ...(producer && { producer: JSON.stringify({ ...deployment.producer, ...producer }) }),
  };
};

const tuningFaults = ({ settings }: RoutePlan): string[] =>
  Object.entries(TUNING_PARAMETERS).flatMap(([name, { min, max }]) => {
    const value = settings[name as TuningName] ?? min;
    return Number.isInteger(value) && value >= min && value <= max
      ? []
      : `for ${name}, use a whole number from ${min} to ${max}`;
  });

/**
 * Finds partitions that a route names and our topics lack. Someone else's topic is checked when the route first runs.
 */
const partitionFaults = ({ deployment }: Platform, { definition, settings, reads }: RoutePlan): string[] => {
  const isOurs = (topic: string) => !deployment.topics.existing.some((name) => topicNamed(deployment, name) === topic);
  const named = [
    ...(deployment.cluster.kind === 'new' ? reads : []).flatMap((topic) =>
      (settings.partitions ?? []).map((partition) => ({ topic, partition })),
    ),
    ...destinationsOf(definition).map(({ topic, partition }) => ({ topic: topicIn(settings, topic), partition })),
  ];
  return named
    .filter(
      ({ topic, partition }) => typeof partition === 'number' && partition >= deployment.partitions && isOurs(topic),
    )
    .map(({ topic, partition }) => `${topic} has no partition ${partition}: name one below ${deployment.partitions}`);
};

const addStage = (platform: Platform, plan: RoutePlan, { steps, format }: RouteDefinition): Stage => {
  const { name, reads, writes, groupId, errorTopic, settings } = plan;
  const { batchSize, batchingWindowSeconds, memoryMb, timeoutSeconds, concurrency, enabled } = settings;
  const stores = steps.some(({ kind }) => kind === 'store');
  const usesServer = stores || format.kind === 'resourceMessage';
  const stage = new Stage(platform, name, {
    description: `The route ${name}`,
    entry: modulePath('functions/route'),
    reads,
    writes,
    groupId,
    errorTopic,
    startingPosition: settings.startingPosition,
    variables: settings.variables,
    callsOutside:
      usesServer ||
      steps.some((step) => 'call' in step) ||
      formatsOf(plan.definition).some(({ kind }) => kind === 'avro'),
    tuning: definedIn({ batchSize, batchingWindowSeconds, memoryMb, timeoutSeconds, concurrency, enabled }),
    settings: {
      ...settingsOf(platform, plan),
      ...platform.parametersFor('every route'),
      ...(stores && platform.chartSettings),
      ...(usesServer && platform.fhirServer.settings),
    },
  });
  if (usesServer) stage.grants.fhirServer();
  if (stores) {
    stage.grants.charts();
    // Even a route with `notify: false` may have to send the events of a write that another function left unfinished.
    stage.user.allowWrite(platform.topics.matching);
  }
  for (const arn of [settings.schemaRegistry?.secretArn, ...Object.values(settings.secrets ?? {})])
    if (arn) stage.grants.readSecret(arn);
  for (const { actions, resources } of settings.permissions ?? []) stage.grants.actions(actions, resources);
  return stage;
};

/** A route that only sends has no function: it gets a Kafka user, and a policy for the role of the program that sends. */
const addSender = (platform: Platform, plan: RoutePlan): void => {
  const { name, writes, settings } = plan;
  const { stack, access } = platform;
  const user = access.user(name);
  user.allowWrite(...writes);
  const policy = new ManagedPolicy(new Construct(stack, name), 'Policy', {
    description: `Send through the route ${name}`,
  });
  const grants = new Grants(platform, policy);
  grants.connect(user);
  grants.objects('bodies/', 'PutObject');
  if (settings.schemaRegistry?.secretArn) grants.readSecret(settings.schemaRegistry.secretArn);
  acknowledge(policy, ['AwsSolutions-IAM5'], 'Large bodies are granted by their prefix.');

  const environment = toEnvironment({ ...platform.settingsFor(name, user), ...settingsOf(platform, plan) });
  new CfnOutput(stack, `${pascalCase(name)}SenderPolicyArn`, { value: policy.managedPolicyArn });
  new CfnOutput(stack, `${pascalCase(name)}SenderSettings`, { value: JSON.stringify(environment) });
};

const soundPlans = (platform: Platform): RoutePlan[] => {
  const { config, deployment, faults } = platform;
  try {
    return planRoutes(config, deployment, (plan) => [...tuningFaults(plan), ...partitionFaults(platform, plan)]);
  } catch (error) {
    faults.push(...faultsIn(error));
    return [];
  }
};

/** Deploys the configuration's routes. */
export const addRoutes = (platform: Platform): void => {
  const { deployment, data, stack } = platform;
  const plans = soundPlans(platform);
  const produced = Object.values(deployment.clients).flatMap(({ produces }) => produces);
  const written = new Set([
    ...data.kafka.topics.keys(),
    ...plans.flatMap(({ writes, errorTopic }) => [...writes, errorTopic]),
    ...produced.map((topic) => topicNamed(deployment, topic)),
  ]);
  for (const plan of plans) {
    const { name, reads, writes, definition } = plan;
    const warn = (id: string, text: string) =>
      Annotations.of(stack).addWarningV2(`wardwire:${name}:${id}`, `routes.${name}: ${text}`);
    for (const topic of [...reads, ...writes]) {
      // A topic that nothing here writes to is taken to be someone else's. If it were created, a misspelt name would go
      // unnoticed.
      data.kafka.addTopic(topic, { isExisting: !written.has(topic) });
      if (!written.has(topic) && deployment.cluster.kind === 'new')
        warn(topic, `nothing may write to ${topic}. Name it under deployment.clients, or in a sendTo route`);
    }
    if (definition.kind === 'route') addStage(platform, plan, definition);
    else addSender(platform, plan);
  }
};

import { groupIdOf, topicNamed } from '../../pipeline/topology/deployment.ts';
import type { Platform } from './platform.ts';

const POLLERS_PER_GROUP = 2000;

const repeated = <Item>(items: readonly Item[], valueToCompare: (item: Item) => string): Item[][] =>
  [...Map.groupBy(items, valueToCompare).values()].filter(({ length }) => length > 1);

/**
 * Wrong routes are left out of the stack, along with their topics and users. Settings that name those must not be
 * reported too.
 */
const lacksRoutes = ({ faults }: Platform): boolean => faults.some((fault) => fault.startsWith('routes.'));

const topicConflicts = (platform: Platform): string[] => {
  const { deployment, topics, data, stages } = platform;
  const declared = [...data.kafka.topics.keys()];
  const undeclared = (where: string, names: readonly string[]) =>
    names
      .filter((name) => !lacksRoutes(platform) && !declared.includes(topicNamed(deployment, name)))
      .map(
        (name) =>
          `${where}: there is no topic ${name}. Use one of ${declared.join(', ')}, or add it to topics.subscribers`,
      );
  return [
    ...repeated(Object.entries(topics), ([, name]) => name).map(
      (roles) =>
        `deployment.topics.names: ${roles.map(([role]) => role).join(' and ')} share a name. Give each its own`,
    ),
    ...repeated(declared, (name) => name.replaceAll('_', '.')).map(
      (names) => `deployment.topics: Kafka takes ${names.join(' and ')} for one topic. Rename one`,
    ),
    ...deployment.topics.subscribers
      .filter((name) => Object.values(topics).includes(name))
      .map(
        (name) =>
          `deployment.topics.subscribers: notifications on ${name} would loop back into the pipeline. Remove it`,
      ),
    ...undeclared('deployment.topics.existing', deployment.topics.existing),
    ...Object.entries(deployment.clients).flatMap(([name, { produces, consumes }]) =>
      undeclared(`deployment.clients.${name}`, [...produces, ...consumes]),
    ),
    ...stages.flatMap(({ name, sources }) =>
      undeclared(
        name,
        sources.map(({ topic }) => topic),
      ),
    ),
  ];
};

const consumerConflicts = (platform: Platform): string[] => {
  const { deployment, consumers, access } = platform;
  const { clients, provisionedPollers, cluster } = deployment;
  const clientGroups = Object.entries(clients).map(([name, { groupId }]) => ({
    name,
    groupId: groupId ?? groupIdOf(deployment, name),
  }));
  const mostPollers = Math.floor(POLLERS_PER_GROUP / consumers.length);
  return [
    ...repeated(consumers, ({ groupId }) => groupId).map(
      (sharing) =>
        `deployment.groupIds: ${sharing.map(({ stage }) => stage).join(' and ')} share a group, which Lambda refuses. Give each its own`,
    ),
    ...clientGroups.flatMap(({ name, groupId }) =>
      consumers
        .filter((consumer) => consumer.groupId === groupId || consumer.stage === name)
        .map(
          ({ stage }) =>
            `deployment.clients.${name}: it would take records away from ${stage}. Give it another name and group`,
        ),
    ),
    ...((provisionedPollers?.maximum ?? 0) > mostPollers
      ? [
          `deployment.provisionedPollers.maximum: ${consumers.length} triggers share ${POLLERS_PER_GROUP} pollers. Use at most ${mostPollers}`,
        ]
      : []),
    ...Object.keys(cluster.kind === 'self-managed' ? cluster.secretArns : {})
      .filter((name) => !lacksRoutes(platform) && !access.users.has(name))
      .map(
        (name) =>
          `deployment.cluster.secretArns.${name}: no function has this name. Use ${[...access.users.keys()].join(', ')}`,
      ),
  ];
};

/** Faults that show only once every stage, route and client is declared. */
export const findConflicts = (platform: Platform): string[] => [
  ...topicConflicts(platform),
  ...consumerConflicts(platform),
];

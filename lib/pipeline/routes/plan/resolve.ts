// One route as one deployment sees it.

import { UsageError } from '../../../core/errors.ts';
import { type Deployment, groupIdOf, topicNamed } from '../../topology/deployment.ts';
import { destinationsOf, type RouteDefinition, type SenderDefinition } from '../definition.ts';
import { type ResolvedSettings, routeSchema, senderSchema } from '../settings.ts';

export interface RoutePlan {
  readonly name: string;
  readonly definition: RouteDefinition | SenderDefinition;
  /** With the environment's laid over them, and every topic's whole name in `topics`. */
  readonly settings: ResolvedSettings;
  readonly reads: readonly string[];
  readonly writes: readonly string[];
  readonly groupId: string;
  readonly errorTopic: string;
}

type Definition = RoutePlan['definition'];

export const wrongRoutes = (faults: readonly string[]): UsageError =>
  new UsageError(['The routes are wrong:', ...new Set(faults)].join('\n  - '));

/** Checks every environment's settings, so that a slip in production's shows while staging is deployed. */
export const resolveSettings = (path: string, definition: Definition, environment: string) => {
  const schema = definition.kind === 'route' ? routeSchema : senderSchema;
  const { environments = {}, ...shared } = definition.settings;
  const check = (where: string, layer: object) => {
    const issues = schema.safeParse(layer).error?.issues ?? [];
    return {
      faults: issues.map(({ path, message }) => `${[where, ...path].join('.')}: ${message}`),
      wrong: issues.map(({ path }) => path[0]),
    };
  };
  const layers = Object.entries(environments);
  const asked = { ...shared, ...layers.find(([name]) => name === environment)?.[1] };
  // The sound ones are kept, so that the checks which follow can still find their faults.
  const { wrong } = check(path, asked);
  return {
    settings: Object.fromEntries(Object.entries(asked).filter(([name]) => !wrong.includes(name))) as ResolvedSettings,
    faults: [
      check(path, shared),
      ...layers.map(([name, layer]) => check(`${path}.environments.${name}`, layer)),
    ].flatMap(({ faults }) => faults),
  };
};

export const toPlan = (
  name: string,
  definition: Definition,
  settings: ResolvedSettings,
  deployment: Deployment,
): RoutePlan => {
  const renamed = new Map(Object.entries(settings.topics ?? {}));
  const whole = (topic: string) => topicNamed(deployment, renamed.get(topic) ?? topic);
  const read = definition.kind === 'route' ? definition.topics : [];
  const written = destinationsOf(definition).map(({ topic }) => topic);
  const notifies = definition.kind === 'route' && definition.steps.some((step) => step.kind === 'store' && step.notify);
  const { groupId, partitions, errorTopic = 'errors' } = settings;
  return {
    name,
    definition,
    settings: { ...settings, topics: Object.fromEntries([...read, ...written].map((topic) => [topic, whole(topic)])) },
    reads: [...new Set(read.map(whole))],
    writes: [...new Set([...written.map(whole), ...(notifies ? [deployment.topicNames.matching] : [])])],
    // In a group that it shared, a route would not get every record of the partitions that it names.
    groupId: groupId && partitions ? `${groupId}.${name}` : (groupId ?? groupIdOf(deployment, name)),
    errorTopic: whole(errorTopic),
  };
};

/** The settings of one route in one deployment, for a program that has no stack to ask. */
export const settingsIn = (deployment: Deployment, definition: Definition): ResolvedSettings => {
  const { settings, faults } = resolveSettings('route', definition, deployment.name);
  if (faults.length) throw wrongRoutes(faults);
  return toPlan('route', definition, settings, deployment).settings;
};

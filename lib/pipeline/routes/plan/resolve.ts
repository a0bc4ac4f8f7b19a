// Resolves a route's settings, topic names and group id for one deployment.

import { UsageError } from '../../../core/errors.ts';
import { type Deployment, groupIdOf, topicNamed } from '../../topology/deployment.ts';
import { destinationsOf, type RouteDefinition, type SenderDefinition } from '../definition.ts';
import { type ResolvedSettings, routeSchema, senderSchema } from '../settings.ts';

export interface RoutePlan {
  readonly name: string;
  readonly definition: RouteDefinition | SenderDefinition;
  /** The settings with this environment's overrides applied. `topics` has the full name of every topic. */
  readonly settings: ResolvedSettings;
  readonly reads: readonly string[];
  readonly writes: readonly string[];
  readonly groupId: string;
  readonly errorTopic: string;
}

type Definition = RoutePlan['definition'];

export const wrongRoutes = (faults: readonly string[]): UsageError =>
  new UsageError(['The routes are wrong:', ...new Set(faults)].join('\n  - '));

/** Checks the settings of every environment, so that a mistake in production's is found when staging is deployed. */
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
  // Keep the valid settings, so that later checks can still run and report their own faults.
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
    // A route with `partitions` gets its own group. In a shared group, other members would take some of its partitions.
    groupId: groupId && partitions ? `${groupId}.${name}` : (groupId ?? groupIdOf(deployment, name)),
    errorTopic: whole(errorTopic),
  };
};

/** Resolves one route's settings from the configuration alone, for a sender that runs outside the stack. */
export const settingsIn = (deployment: Deployment, definition: Definition): ResolvedSettings => {
  const { settings, faults } = resolveSettings('route', definition, deployment.name);
  if (faults.length) throw wrongRoutes(faults);
  return toPlan('route', definition, settings, deployment).settings;
};

// Turns the routes of a configuration into what one deployment needs, and reports all their faults together.
import type { Deployment } from '../../topology/deployment.ts';
import type { RoutesConfig } from '../definition.ts';
import type { ResolvedSettings } from '../settings.ts';
import { type RoutePlan, resolveSettings, toPlan, wrongRoutes } from './resolve.ts';
import { nameFaults, routeFaults } from './route-faults.ts';
import { topologyFaults } from './topology.ts';

const unusedNames = ({ name, settings }: RoutePlan, renamed: ResolvedSettings['topics'] = {}): string[] =>
  Object.keys(renamed)
    .filter((topic) => !Object.hasOwn(settings.topics ?? {}, topic) && topic !== settings.errorTopic)
    .map((topic) => `routes.${name}.topics: the route has no topic ${topic} to rename`);

/** `moreFaults` lets the stack add what only it knows, such as Lambda's limits. */
export const planRoutes = (
  { routes = {} }: RoutesConfig,
  deployment: Deployment,
  moreFaults: (plan: RoutePlan) => string[] = () => [],
): RoutePlan[] => {
  const faults: string[] = [];
  const plans = Object.entries(routes).flatMap(([name, route]) => {
    const path = `routes.${name}`;
    const definition = route?.definition;
    if (!definition) {
      faults.push(`${path}: make it with from(...) or sendTo(...)`);
      return [];
    }
    const resolved = resolveSettings(path, definition, deployment.name);
    const plan = toPlan(name, definition, resolved.settings, deployment);
    const own = [...nameFaults(plan, deployment), ...routeFaults(plan), ...moreFaults(plan)];
    faults.push(
      ...resolved.faults,
      ...unusedNames(plan, resolved.settings.topics),
      ...own.map((fault) => `${path}: ${fault}`),
    );
    return plan;
  });
  faults.push(...topologyFaults(plans, deployment));
  if (faults.length) throw wrongRoutes(faults);
  return plans;
};

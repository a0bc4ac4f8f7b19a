// Checks how the routes connect to each other and to the built-in stages.
import type { Deployment } from '../../topology/deployment.ts';
import { BUILT_IN_STAGES, TOPIC_ROLES, topicOfRole } from '../../topology/stages.ts';
import type { RoutePlan } from './resolve.ts';
import { when } from './route-faults.ts';

interface Flow {
  readonly reads: readonly string[];
  readonly writes: readonly string[];
}

const canEndLoop = ({ definition }: RoutePlan): boolean =>
  definition.kind === 'route' && definition.steps.some(({ kind }) => kind === 'filter' || kind === 'flatMap');

const leadsBack = (start: Flow, flows: readonly Flow[]): boolean => {
  const reached = new Set(start.writes);
  for (const topic of reached)
    for (const { reads, writes } of flows) if (reads.includes(topic)) for (const next of writes) reached.add(next);
  return start.reads.some((topic) => reached.has(topic));
};

export const topologyFaults = (plans: readonly RoutePlan[], { topicNames, topics }: Deployment): string[] => {
  const { errors, audit } = topicNames;
  const unending = plans.filter((plan) => !canEndLoop(plan));
  const stageFlows = BUILT_IN_STAGES.filter(({ filters }) => !filters).map(({ reads, writes = [] }) => ({
    reads: [topicNames[reads]],
    writes: writes.map((role) => topicNames[role]),
  }));
  const flows = [...unending, ...stageFlows];
  const routes = plans.filter(({ definition }) => definition.kind === 'route');
  const errorTopics = new Set([errors, ...routes.map(({ errorTopic }) => errorTopic)]);
  const carriesData = new Set([
    ...Object.values(topicNames).filter((topic) => topic !== errors),
    ...topics.subscribers,
  ]);
  const internal = TOPIC_ROLES.filter((role) => topicOfRole(role).isInternal).map((role) => topicNames[role]);

  return plans.flatMap((plan) => {
    const { name, reads, writes, errorTopic, groupId } = plan;
    const rival = routes.includes(plan) && routes.find((other) => other.groupId === groupId);
    return [
      ...when(
        unending.includes(plan) && leadsBack(plan, flows),
        'what it writes comes back to it without end. Write to another topic, or add a filter',
      ),
      ...when(reads.includes(audit), `each batch writes to ${audit}, so reading it would never end`),
      ...when(reads.includes(errorTopic), `it reads its own error topic, ${errorTopic}. Give it another errorTopic`),
      ...when(carriesData.has(errorTopic), `${errorTopic} carries the pipeline's records. Give it another errorTopic`),
      ...writes.flatMap((topic) => [
        ...when(internal.includes(topic), `only the pipeline writes to ${topic}`),
        ...when(errorTopics.has(topic), `${topic} is an error topic. Throw a PermanentError to send a record there`),
      ]),
      ...when(
        rival && rival !== plan,
        `it shares the group ${groupId} with ${rival ? rival.name : ''}, which Lambda refuses. One route already spreads ` +
          'its partitions over many consumers; for each route to get every record, give each its own group or partitions',
      ),
    ].map((fault) => `routes.${name}: ${fault}`);
  });
};

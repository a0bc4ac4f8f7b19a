import type { Resource } from '../../../pipeline/topology/definition.ts';
import { type BuiltInStage, builtInStage, readsErrors } from '../../../pipeline/topology/stages.ts';
import { declareTuning } from '../../common/parameters.ts';
import type { Platform, SettingValues } from '../platform.ts';
import { Stage } from '../stage.ts';

const settingsForResource = (platform: Platform, resource: Resource): SettingValues => {
  if (resource === 'charts') return platform.chartSettings;
  if (resource === 'fhirServer') return platform.fhirServer.settings;
  if (resource === 'subscribers') return { partitions: `${platform.deployment.partitions}` };
  if (resource === 'alerts') return { alertTopicArn: platform.data.alerts.topicArn };
  return {};
};

const grantResource = ({ data }: Platform, { grants }: Stage, resource: Resource): void => {
  if (resource === 'charts') grants.charts();
  if (resource === 'fhirServer') grants.fhirServer();
  if (resource === 'alerts') grants.actions(['sns:Publish'], [data.alerts.topicArn]);
  if (typeof resource === 'string') return;
  if ('items' in resource) grants.items(resource.items, ...resource.actions);
  else grants.objects(resource.objects, ...resource.actions);
};

const startingPositionOf = ({ deployment, data, topics }: Platform, { reads, takesStartingPosition }: BuiltInStage) =>
  takesStartingPosition === 'always' || (takesStartingPosition && data.kafka.topics.get(topics[reads])?.isExisting)
    ? deployment.startingPosition
    : 'earliest';

/** Builds one entry of the table in lib/pipeline/topology/pipeline.ts. */
export const addBuiltInStage = (platform: Platform, definition: BuiltInStage): void => {
  const { topics, deployment, stack } = platform;
  const { name, description, reads, tuning, slowPathOf } = definition;
  const fastPath = platform.stages.find((stage) => stage.name === slowPathOf);
  const { name: owner, writes = [], uses = [] } = (fastPath && builtInStage(fastPath.name)) ?? definition;
  const hasSubscribers = uses.includes('subscribers');
  const stage = new Stage(platform, name, {
    description,
    user: owner,
    reads: readsErrors(name) ? [...platform.errorTopics] : [topics[reads]],
    writes: [...(hasSubscribers ? deployment.topics.subscribers : []), ...writes.map((role) => topics[role])],
    produces: !readsErrors(name),
    startingPosition: startingPositionOf(platform, definition),
    callsOutside: hasSubscribers || uses.includes('fhirServer'),
    settings: Object.assign(
      platform.parametersFor(owner),
      ...uses.map((resource) => settingsForResource(platform, resource)),
    ),
    tuning: fastPath ? { ...fastPath.tuning, ...tuning } : declareTuning(stack, name, tuning),
  });
  for (const resource of uses) grantResource(platform, stage, resource);
};

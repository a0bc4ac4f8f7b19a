import { type DeploymentConfig, deploymentSchema, mismatches, type ParsedDeployment } from './deployment-schema.ts';
import { describeIssues, salvage, wrongSettings } from './faults.ts';
import { TOPIC_ROLES, type TopicRole, type Topics, topicOfRole } from './stages.ts';

export type { DeploymentConfig };

/** A deployment's settings, checked, with every default and name filled in. */
export interface Deployment extends ParsedDeployment {
  readonly dataStackName: string;
  readonly topicNames: Topics;
}

const topicNamesOf = ({ prefix, names, smileCdr }: ParsedDeployment['topics']): Topics => {
  const smileName = smileCdr && `subscription-matching-${smileCdr.nodeId}-${smileCdr.moduleId}`;
  const matching = smileCdr?.replaceHyphensWithPeriods ? smileName?.replaceAll('-', '.') : smileName;
  const defaultName = (role: TopicRole) => (role === 'matching' && matching) || topicOfRole(role).name;
  return Object.fromEntries(TOPIC_ROLES.map((role) => [role, names[role] ?? prefix + defaultName(role)])) as Topics;
};

/**
 * Gives every fault, and a deployment with defaults in place of the wrong settings, so that later checks can still run.
 */
export const checkDeployment = (config: DeploymentConfig = {}): { deployment: Deployment; faults: string[] } => {
  const issues = deploymentSchema.safeParse(config).error?.issues ?? [];
  const sound = salvage(deploymentSchema, config);
  // Where the cluster or network is wrong, a default has taken its place. Comparing other settings with that would
  // report false faults.
  const isShapeKnown =
    sound.cluster.kind === (config.cluster?.kind ?? 'new') && !issues.some(({ path }) => path[0] === 'network');
  return {
    deployment: { ...sound, dataStackName: `${sound.name}-data`, topicNames: topicNamesOf(sound.topics) },
    faults: [...describeIssues('deployment', issues), ...(isShapeKnown ? mismatches(sound) : [])],
  };
};

export const resolveDeployment = (config?: DeploymentConfig): Deployment => {
  const { deployment, faults } = checkDeployment(config);
  if (faults.length) throw wrongSettings(faults);
  return deployment;
};

/** The topic that a role such as `hl7v2` stands for. Any other text is a topic's own name. */
export const topicNamed = ({ topicNames }: Deployment, roleOrName: string): string =>
  Object.hasOwn(topicNames, roleOrName) ? topicNames[roleOrName as keyof Topics] : roleOrName;

export const groupIdOf = ({ name, groupIds }: Deployment, consumer: string): string =>
  new Map(Object.entries(groupIds)).get(consumer) ?? `${name}.${consumer}`;

export const usernameOf = ({ name }: Pick<Deployment, 'name'>, user: string): string => `${name}-${user}`;

/** MSK takes only secrets whose names start this way. */
export const secretNameOf = ({ name }: Pick<Deployment, 'name'>, user: string): string => `AmazonMSK_${name}_${user}`;

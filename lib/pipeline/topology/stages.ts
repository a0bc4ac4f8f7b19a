// What follows from the tables in pipeline.ts.
import { z } from 'zod';
import { readSettings } from '../../core/settings.ts';
import type { StageDefinition, TopicDefinition } from './definition.ts';
import { STAGES, TOPICS } from './pipeline.ts';

export type TopicRole = keyof typeof TOPICS;
export type StageName = keyof typeof STAGES;
/** A deployment's name for each built-in topic. */
export type Topics = Record<TopicRole, string>;

export interface BuiltInStage extends StageDefinition<TopicRole> {
  readonly name: StageName;
}

export const TOPIC_ROLES = Object.keys(TOPICS) as TopicRole[];

export const topicOfRole = (role: TopicRole): TopicDefinition => TOPICS[role];

/** The topics' names, as the stack gave them to this function. */
export const readTopics = (environment?: NodeJS.ProcessEnv): Topics =>
  z.record(z.enum(TOPIC_ROLES), z.string()).parse(readSettings(['topics'], environment).topics);

export const BUILT_IN_STAGES: readonly BuiltInStage[] = Object.entries(STAGES).map(([name, stage]) => ({
  ...stage,
  name: name as StageName,
}));

/** Undefined for a route, and for a stage that a user's CDK app adds. */
export const builtInStage = (name: string): BuiltInStage | undefined =>
  BUILT_IN_STAGES.find((stage) => stage.name === name);

/** The topic that a built-in stage reads. */
export const sourceTopicOf = (name: string): TopicDefinition | undefined => {
  const stage = builtInStage(name);
  return stage && TOPICS[stage.reads];
};

/** Such a stage has nowhere to send a failure, so it fails no record and has none to replay. */
export const readsErrors = (name: string): boolean => builtInStage(name)?.reads === 'errors';

/** The stages that have a Kafka user, parameters and an entry in `groupIds` of their own. */
export const CONFIGURABLE_STAGES = BUILT_IN_STAGES.filter(({ slowPathOf }) => !slowPathOf).map(({ name }) => name);

/** The stages that a message passes on its way to a healthy subscriber, in order. */
export const MAIN_LINE = CONFIGURABLE_STAGES.filter((name) => !readsErrors(name));

/** The Kafka users that every deployment has. */
export const BUILT_IN_USERS = ['admin', ...CONFIGURABLE_STAGES, 'tick', 'watch', 'api'] as const;

/** The Lambda functions that are built in. The code of each is `functions/<name>.ts`. */
export const BUILT_IN_FUNCTIONS = [
  ...new Set([...BUILT_IN_USERS, ...BUILT_IN_STAGES.map(({ name }) => name), 'partition-guard'] as const),
];

/** Whether a route or an outside client of this name would clash with a built-in part. */
export const isReservedName = (name: string): boolean => [...BUILT_IN_FUNCTIONS, 'listener'].includes(name);

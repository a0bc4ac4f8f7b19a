import { Validations } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';

/** Tells cdk-nag and a reviewer why `rules` do not apply to a construct. */
export const acknowledge = (construct: IConstruct, rules: readonly string[], reason: string): void => {
  for (const id of rules) Validations.of(construct).acknowledge({ id, reason });
};

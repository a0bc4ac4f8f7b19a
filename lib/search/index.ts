export { type Criteria, CriteriaError, matches, parseCriteria } from './criteria.ts';
export type { CustomParameters } from './definitions.ts';
export { type Explanation, explain, type Reason } from './explain.ts';
export { SubscriptionIndex } from './subscription-index.ts';
export type { CriteriaOptions } from './syntax.ts';

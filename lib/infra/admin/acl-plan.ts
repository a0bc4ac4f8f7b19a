import { type Acl, CLUSTER } from './acl.ts';

/** An ACL as the cluster has it, which may be of a kind that we never write. */
export type LiveAcl = Readonly<Record<keyof Acl, string>>;

export interface AclGoal {
  readonly acls: readonly Acl[];
  /** The principal that applies them. */
  readonly admin: string;
  /** The principal with which the brokers copy from each other. */
  readonly brokers: string;
  /** Users that an earlier deployment had, whose ACLs go unless they are in `acls`. */
  readonly formerPrincipals: readonly string[];
  /** Set on a cluster that others use too. */
  readonly shared?: { readonly ownTopics: readonly string[]; readonly foreignTopics: readonly string[] } | undefined;
}

export interface AclPlan {
  /** The lists are created in order, one request each. */
  readonly create: readonly (readonly Acl[])[];
  readonly remove: readonly LiveAcl[];
}

const literal =
  (principal: string, operation: Acl['operation'], resourceType: Acl['resourceType']) =>
  (resourceName: string): Acl => ({ principal, resourceType, resourceName, patternType: 'LITERAL', operation });

/**
 * MSK's guide calls the brokers super users, and yet says to let them read each topic that has ACLs:
 * https://docs.aws.amazon.com/msk/latest/developerguide/msk-acls.html. So the brokers get an ACL on
 * each resource that our ACLs close.
 */
const forBrokers = ({ brokers, shared }: AclGoal): Acl[] => [
  ...(shared?.ownTopics ?? ['*']).map(literal(brokers, 'READ', 'TOPIC')),
  ...(shared ? [] : [literal(brokers, 'CLUSTER_ACTION', 'CLUSTER')(CLUSTER)]),
];

const idOf = ({ principal, resourceType, resourceName, patternType, operation }: LiveAcl) =>
  JSON.stringify([principal, resourceType, resourceName, patternType, operation]);

const covers = (acl: LiveAcl, { resourceType, resourceName }: Acl) =>
  acl.resourceType === resourceType &&
  (acl.patternType === 'PREFIXED'
    ? resourceName.startsWith(acl.resourceName)
    : ['*', resourceName].includes(acl.resourceName));

/**
 * MSK leaves a resource open to all until its first ACL, which shuts out everyone else. So on a shared cluster we
 * never write the first ACL of something that is not ours: it is open to our users already.
 */
const withinReach = ({ acls, admin, shared }: AclGoal, live: readonly LiveAcl[]): readonly Acl[] => {
  if (!shared) return acls;
  const forAdmin = (operation: Acl['operation']) => literal(admin, operation, 'TOPIC');
  const isOurs = ({ resourceType, resourceName }: Acl) =>
    resourceType === 'GROUP' || (resourceType === 'TOPIC' && shared.ownTopics.includes(resourceName));
  return [...shared.ownTopics.map(forAdmin('ALL')), ...shared.foreignTopics.map(forAdmin('DESCRIBE')), ...acls].filter(
    (acl) => isOurs(acl) || live.some((other) => covers(other, acl)),
  );
};

/**
 * The ACLs of the admin and the brokers are created first, in one request, so that neither is locked out. They are kept
 * when a topic is no longer used, so that it stays closed. The ACLs of other people's users are never changed.
 */
export const planAcls = (goal: AclGoal, live: readonly LiveAcl[]): AclPlan => {
  const wanted = [...forBrokers(goal), ...withinReach(goal, live)];
  const [wantedIds, liveIds] = [new Set(wanted.map(idOf)), new Set(live.map(idOf))];
  const missing = wanted.filter((acl) => !liveIds.has(idOf(acl)));
  const managed = new Set([...goal.acls.map(({ principal }) => principal), ...goal.formerPrincipals]);
  managed.delete(goal.admin);
  const isFirst = ({ principal }: Acl) => principal === goal.admin || principal === goal.brokers;
  // Release 0.1.0 gave this where the admin now has its operations by name.
  const tooWide = goal.shared ? undefined : idOf(literal(goal.admin, 'ALL', 'CLUSTER')(CLUSTER));
  return {
    create: [missing.filter(isFirst), missing.filter((acl) => !isFirst(acl))].filter(({ length }) => length),
    remove: live.filter((acl) => (managed.has(acl.principal) || idOf(acl) === tooWide) && !wantedIds.has(idOf(acl))),
  };
};

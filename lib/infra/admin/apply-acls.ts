import kafkajs, { type AclEntry, type Admin } from 'kafkajs';
import { UsageError } from '../../core/errors.ts';
import { type AclGoal, type LiveAcl, planAcls } from './acl-plan.ts';

const { AclOperationTypes, AclPermissionTypes, AclResourceTypes, ResourcePatternTypes } = kafkajs;

const codeOf = (codes: object, name: string) => (codes as Record<string, number>)[name] as number;
const nameOfCode = (codes: object, code: number) => `${Object.entries(codes).find(([, value]) => value === code)?.[0]}`;

const toEntry = ({ principal, resourceType, resourceName, patternType, operation }: LiveAcl): AclEntry => ({
  principal,
  host: '*',
  resourceType: codeOf(AclResourceTypes, resourceType),
  resourceName,
  resourcePatternType: codeOf(ResourcePatternTypes, patternType),
  operation: codeOf(AclOperationTypes, operation),
  permissionType: AclPermissionTypes.ALLOW,
});

const readAcls = async (admin: Admin): Promise<LiveAcl[]> => {
  const { resources } = await admin.describeAcls({
    resourceType: AclResourceTypes.ANY,
    resourcePatternType: ResourcePatternTypes.ANY,
    operation: AclOperationTypes.ANY,
    permissionType: AclPermissionTypes.ANY,
  });
  return resources.flatMap(({ resourceType, resourceName, resourcePatternType, acls }) =>
    acls.map(({ principal, host, operation, permissionType }) => ({
      // A denial, or a rule for one host, closes its resource as any ACL does. It is the operator's, so it must never
      // be removed.
      principal: host === '*' && permissionType === AclPermissionTypes.ALLOW ? principal : '',
      resourceType: nameOfCode(AclResourceTypes, resourceType),
      resourceName,
      patternType: nameOfCode(ResourcePatternTypes, resourcePatternType),
      operation: nameOfCode(AclOperationTypes, operation),
    })),
  );
};

export const applyAcls = async (admin: Admin, goal: AclGoal): Promise<void> => {
  try {
    const { create, remove } = planAcls(goal, await readAcls(admin));
    for (const acls of create) await admin.createAcls({ acl: acls.map(toEntry) });
    if (remove.length) await admin.deleteAcls({ filters: remove.map(toEntry) });
  } catch (error) {
    if ((error as { type?: string }).type !== 'CLUSTER_AUTHORIZATION_FAILED') throw error;
    throw new UsageError(
      `${goal.admin} may not change ACLs. Allow it Alter on the cluster, or set cluster.adminSecretArn to a user that may`,
    );
  }
};

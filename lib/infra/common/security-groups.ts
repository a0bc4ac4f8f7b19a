import { CfnSecurityGroupEgress, CfnSecurityGroupIngress, type ISecurityGroup } from 'aws-cdk-lib/aws-ec2';
import type { Construct } from 'constructs';

interface Link {
  readonly from: ISecurityGroup;
  readonly to: ISecurityGroup;
  readonly port: number;
}

// The CDK names its own rules after their place in the app. A move would then make each again, which EC2 refuses.

const tcp = (description: string, port: number) => ({ description, ipProtocol: 'tcp', fromPort: port, toPort: port });

/** Lets one group's members into another, and leaves the first group as it is. */
export const admit = (scope: Construct, id: string, { from, to, port }: Link): void => {
  new CfnSecurityGroupIngress(scope, `${id}In`, {
    ...tcp(id, port),
    groupId: to.securityGroupId,
    sourceSecurityGroupId: from.securityGroupId,
  });
};

/** Opens a port from one group to another, at both ends. */
export const connect = (scope: Construct, id: string, link: Link): void => {
  admit(scope, id, link);
  new CfnSecurityGroupEgress(scope, `${id}Out`, {
    ...tcp(id, link.port),
    groupId: link.from.securityGroupId,
    destinationSecurityGroupId: link.to.securityGroupId,
  });
};

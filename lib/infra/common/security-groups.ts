import { CfnSecurityGroupEgress, CfnSecurityGroupIngress, type ISecurityGroup } from 'aws-cdk-lib/aws-ec2';
import type { Construct } from 'constructs';

interface Link {
  readonly from: ISecurityGroup;
  readonly to: ISecurityGroup;
  readonly port: number;
}

// These rules are written by hand, since the CDK derives its rules' ids from their path in the app. Moving the stack
// within an app would then create each rule a second time, which EC2 refuses.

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

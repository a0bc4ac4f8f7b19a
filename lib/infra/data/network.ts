import { Aws, CfnCondition, CfnRule, Fn, Stack } from 'aws-cdk-lib';
import {
  type CfnSubnet,
  FlowLogDestination,
  GatewayVpcEndpointAwsService,
  InterfaceVpcEndpointAwsService,
  IpAddresses,
  type IVpc,
  Peer,
  Port,
  SecurityGroup,
  SubnetType,
  Vpc,
} from 'aws-cdk-lib/aws-ec2';
import { Construct } from 'constructs';
import type { Deployment } from '../../pipeline/topology/deployment.ts';
import { acknowledge } from '../common/acknowledge.ts';
import { type LogSettings, logGroup } from '../common/log-group.ts';

type Settings<Kind> = Extract<Deployment['network'], { kind: Kind }>;

// Each account maps zone names to zones differently, so in us-east-1 any name may be use1-az3, where MSK does not run.
const US_EAST_1_ZONES = ['use1-az2', 'use1-az4', 'use1-az6'];

export class Network extends Construct {
  /** Its private subnets hold the brokers and the functions. */
  readonly vpc: IVpc;
  /** Its members may reach the brokers and AWS's own services. */
  readonly clients: SecurityGroup;

  constructor(scope: Construct, id: string, settings: Deployment['network'], logs: LogSettings) {
    super(scope, id);
    this.vpc = settings.kind === 'new' ? this.#create(settings, logs) : this.#adopt(settings);
    this.clients = new SecurityGroup(this, 'Clients', {
      vpc: this.vpc,
      description: 'Kafka clients of Wardwire',
      allowAllOutbound: false,
    });
    this.clients.addEgressRule(Peer.anyIpv4(), Port.HTTPS, 'AWS services');
  }

  #adopt({ vpcId, subnetIds }: Settings<'existing'>): IVpc {
    // The CDK wants a zone for each subnet, though no template shows it.
    const availabilityZones = subnetIds.map((_, index) => `zone-${index}`);
    const vpc = Vpc.fromVpcAttributes(this, 'Vpc', { vpcId, availabilityZones, privateSubnetIds: subnetIds });
    acknowledge(this, ['Construct-Annotations::@aws-cdk/aws-ec2:noSubnetRouteTableId'], 'No route is read or changed.');
    return vpc;
  }

  #create({ cidr, natGateways, zoneIds }: Settings<'new'>, logs: LogSettings): IVpc {
    const vpc = new Vpc(this, 'Vpc', {
      ipAddresses: IpAddresses.cidr(cidr),
      maxAzs: 3,
      natGateways,
      restrictDefaultSecurityGroup: false,
      subnetConfiguration: [
        { name: 'Nat', subnetType: SubnetType.PUBLIC, cidrMask: 28, mapPublicIpOnLaunch: false },
        { name: 'Private', subnetType: SubnetType.PRIVATE_WITH_EGRESS },
      ],
      gatewayEndpoints: {
        S3: { service: GatewayVpcEndpointAwsService.S3 },
        DynamoDb: { service: GatewayVpcEndpointAwsService.DYNAMODB },
      },
    });
    vpc.addFlowLog('FlowLog', { destination: FlowLogDestination.toCloudWatchLogs(logGroup(this, 'FlowLogs', logs)) });
    this.#placeInZones(vpc, zoneIds);
    this.#addLambdaEndpoint(vpc, cidr);
    acknowledge(vpc, ['HIPAA.Security-VPCDefaultSecurityGroupClosed'], 'Nothing is put in the default group.');
    acknowledge(vpc, ['HIPAA.Security-VPCNoUnrestrictedRouteToIGW'], 'The public subnets hold only NAT gateways.');
    acknowledge(vpc, ['HIPAA.Security-IAMNoInlinePolicy'], 'The policy serves the flow log alone, and ends with it.');
    acknowledge(
      vpc,
      ['CloudFormation-Validate::F3020'],
      "One condition picks either a zone's name or its id, never both.",
    );
    return vpc;
  }

  /**
   * The pollers invoke the functions from inside the VPC, so without this every record would pass through NAT:
   * https://docs.aws.amazon.com/lambda/latest/dg/with-msk-cluster-network.html
   */
  #addLambdaEndpoint(vpc: Vpc, cidr: string): void {
    const group = new SecurityGroup(this, 'Endpoint', {
      vpc,
      description: 'The Lambda endpoint of Wardwire',
      allowAllOutbound: false,
    });
    // With private DNS, every call to Lambda from the VPC comes to this endpoint, and not only those of the pollers.
    group.addIngressRule(Peer.ipv4(cidr), Port.HTTPS, 'The VPC');
    vpc.addInterfaceEndpoint('Lambda', {
      service: InterfaceVpcEndpointAwsService.LAMBDA,
      securityGroups: [group],
      open: false,
    });
  }

  #placeInZones(vpc: Vpc, zoneIds: readonly string[] | undefined): void {
    const stack = Stack.of(this);
    new CfnRule(stack, 'ThreeZones').addAssertion(
      Fn.conditionNot(Fn.conditionEquals(Aws.REGION, 'us-west-1')),
      'Three copies need three zones, and us-west-1 offers two. Choose another Region.',
    );
    const isUsEast1 = zoneIds
      ? undefined
      : new CfnCondition(stack, 'IsUsEast1', { expression: Fn.conditionEquals(Aws.REGION, 'us-east-1') });
    for (const subnets of [vpc.publicSubnets, vpc.privateSubnets])
      subnets.forEach(({ node, availabilityZone }, index) => {
        const subnet = node.defaultChild as CfnSubnet;
        subnet.availabilityZone =
          isUsEast1 && Fn.conditionIf(isUsEast1.logicalId, Aws.NO_VALUE, availabilityZone).toString();
        subnet.availabilityZoneId = isUsEast1
          ? Fn.conditionIf(isUsEast1.logicalId, US_EAST_1_ZONES[index], Aws.NO_VALUE).toString()
          : zoneIds?.[index];
      });
  }
}

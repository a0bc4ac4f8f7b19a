// What AWS's documents limit or charge for, and no template's schema shows.
import { readFileSync } from 'node:fs';
import { from } from 'wardwire';
import { addWardwire } from '../../lib/infra/wardwire.ts';
import { SHAPES } from './shapes.ts';
import { newApp, ofType, resolve, stacksOf, synth } from './support.ts';

const live = await resolve(synth());

test.each(['admin', 'api'])('%s is invoked daily, so that Lambda keeps it active', (name) => {
  const { defaultName } = live.resources.find(({ properties }) => properties === live.lambda(name));
  const rule = live.all('AWS::Events::Rule').find(({ Targets }) => Targets[0].Arn === `${defaultName}-Arn`);
  expect(rule).toMatchObject({ ScheduleExpression: 'rate(1 day)', State: 'ENABLED' });
});

test("the pollers reach Lambda through an endpoint in each of the brokers' subnets, and not through NAT", () => {
  const endpoint = live.all('AWS::EC2::VPCEndpoint').find(({ ServiceName }) => ServiceName.endsWith('.lambda'));
  expect(endpoint).toMatchObject({
    VpcEndpointType: 'Interface',
    PrivateDnsEnabled: true,
    SubnetIds: live.one('AWS::MSK::Cluster').BrokerNodeGroupInfo.ClientSubnets,
  });
  const group = live.resources.find(({ defaultName }) => `${defaultName}-GroupId` === endpoint.SecurityGroupIds[0]);
  expect(group.properties.SecurityGroupIngress).toMatchObject([
    { CidrIp: live.one('AWS::EC2::VPC').CidrBlock, FromPort: 443, ToPort: 443 },
  ]);
});

test("the manual's two environments fit a Region's five Elastic IPs", () => {
  const manual = readFileSync(new URL('../../docs/deployment.md', import.meta.url), 'utf8');
  const example = manual.match(/^const \{ data \} = addWardwire.*?(?=```)/ms)[0];
  const app = newApp();
  new Function('addWardwire', 'app', 'loaded', example)(addWardwire, app, {});
  const counts = stacksOf(app).map((stack) => ofType(stack, 'AWS::EC2::EIP').length);
  expect(counts.filter(Boolean)).toHaveLength(2);
  expect(counts.reduce((sum, count) => sum + count)).toBeLessThanOrEqual(5);
});

describe('partitions beyond what the brokers may hold', () => {
  const smallest = { BrokerType: 'kafka.t3.small', KafkaVersion: '3.9.x' };

  test('are refused before a new cluster is made, until it has more or larger brokers', async () => {
    const stacks = synth({ partitions: 300 });
    await expect(resolve(stacks)).rejects.toThrow('Each of 3 brokers would hold over 1500');
    await expect(resolve(stacks, { ...smallest, BrokerCount: 6 })).rejects.toThrow('6 brokers would hold over 300');
    await resolve(stacks, { BrokerCount: 6 });
    await resolve(stacks, { BrokerType: 'kafka.m7g.2xlarge' });
  });

  test("count routes' topics, and Kafka's own", async () => {
    const { length } = live.all('AWS::MSK::Topic');
    const routes = (count) =>
      Object.fromEntries(Array.from({ length: count }, (_, at) => [`ward-${at}`, from('bundles').to(`ward-${at}`)]));
    // Ten topics of 25 and the 50 partitions of the groups' offsets make 300.
    const withTopics = (count) => resolve(synth({ partitions: 25 }, { routes: routes(count - length) }), smallest);
    await withTopics(10);
    await expect(withTopics(11)).rejects.toThrow('over 300');
  });

  test('are left to the guard on an existing cluster', async () => {
    const existing = await resolve(synth(SHAPES['existing MSK with Smile CDR']));
    const guards = [existing, live].map((stacks) => stacks.one('Custom::PartitionGuard').SharedReplicationFactor);
    expect(guards).toEqual([3, undefined]);
    for (const action of ['kafka:ListTopics', 'kafka:DescribeClusterV2'])
      expect(existing.granted('partition-guard', action)).toContain(existing.trigger('store').EventSourceArn);
  });
});

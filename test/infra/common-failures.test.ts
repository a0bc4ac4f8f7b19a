// The ten ways in which Lambda on MSK most often goes wrong.
import { manyClients, SHAPES } from './shapes.ts';
import { ofType, resolve, synth } from './support.ts';

const STAGES = ['transform', 'store', 'match', 'deliver', 'forward-errors'];
const stacks = synth({ clients: manyClients });
const [data, pipeline] = stacks;
const live = await resolve(stacks);
const cluster = live.one('AWS::MSK::Cluster');
const [brokerGroup] = cluster.BrokerNodeGroupInfo.SecurityGroups;
const access = live.one('Custom::KafkaAccess');
const keyArn = cluster.EncryptionInfo.EncryptionAtRest.DataVolumeKMSKeyId;

const rules = (direction, groupId) => [
  ...live.all(`AWS::EC2::SecurityGroup${direction}`).filter(({ GroupId }) => GroupId === groupId),
  ...(live.resources.find(({ defaultName }) => `${defaultName}-GroupId` === groupId).properties[
    `SecurityGroup${direction}`
  ] ?? []),
];
const port = (number, more) => expect.objectContaining({ FromPort: number, ToPort: number, ...more });

const leavesThroughNat = (subnetId) => {
  const { RouteTableId } = live
    .all('AWS::EC2::SubnetRouteTableAssociation')
    .find(({ SubnetId }) => SubnetId === subnetId);
  return live.all('AWS::EC2::Route').some((route) => route.RouteTableId === RouteTableId && route.NatGatewayId);
};

test("1. the poller has a way out of the brokers' subnets", () => {
  expect(cluster.BrokerNodeGroupInfo.ClientSubnets.map(leavesThroughNat)).toEqual([true, true, true]);
  expect(rules('Egress', brokerGroup)).toContainEqual(port(443, { CidrIp: '0.0.0.0/0' }));
});

test("2. the brokers' group admits itself, also on an existing cluster", async () => {
  expect(rules('Ingress', brokerGroup)).toContainEqual(port(9096, { SourceSecurityGroupId: brokerGroup }));
  expect(rules('Egress', brokerGroup)).toContainEqual(port(9096, { DestinationSecurityGroupId: brokerGroup }));
  const existing = await resolve(synth(SHAPES['existing MSK with Smile CDR']));
  expect(existing.all('AWS::EC2::SecurityGroupIngress')).toContainEqual(
    port(9096, { GroupId: 'sg-0123abcd', SourceSecurityGroupId: 'sg-0123abcd' }),
  );
});

test.each(STAGES)('3. the role of %s reads and decrypts its own secret and no other user, with no cycle', (stage) => {
  const [{ Type, URI }] = live.trigger(stage).SourceAccessConfigurations;
  expect([Type, URI]).toEqual(['SASL_SCRAM_512_AUTH', `AmazonMSK_wardwire_${stage}`]);
  expect(live.granted(stage, 'secretsmanager:GetSecretValue').filter((arn) => /AmazonMSK|secret:\*/.test(arn))).toEqual(
    [URI],
  );
  expect(new Set(live.granted(stage, 'kms:Decrypt'))).toEqual(new Set([keyArn]));
  for (const action of ['kafka:DescribeClusterV2', 'kafka:GetBootstrapBrokers', 'kafka:ListScramSecrets'])
    expect(live.granted(stage, action)).toEqual([live.trigger(stage).EventSourceArn]);
  expect(JSON.stringify(data.template)).not.toContain('Fn::ImportValue');
});

test('4. each secret is one that MSK takes, and is associated before any trigger starts', () => {
  const secrets = live
    .all('AWS::SecretsManager::Secret')
    .filter(({ Description }) => Description?.includes('Kafka user'));
  expect(secrets.length).toBeGreaterThan(20);
  for (const secret of secrets)
    expect(secret).toMatchObject({
      Name: expect.stringMatching(/^AmazonMSK_/),
      KmsKeyId: keyArn,
      GenerateSecretString: { ExcludePunctuation: true },
    });
  expect(live.all('AWS::SecretsManager::ResourcePolicy')).toEqual([]);
  expect(live.all('AWS::MSK::BatchScramSecret').map(({ SecretArnList }) => SecretArnList.length <= 10)).toEqual([true]);
  expect(access.Users.map(({ secretArn }) => secretArn).sort()).toEqual(secrets.map(({ Name }) => Name).sort());

  const [{ id }] = ofType(pipeline, 'Custom::KafkaAccess');
  for (const { DependsOn } of ofType(pipeline, 'AWS::Lambda::EventSourceMapping')) expect(DependsOn).toContain(id);
  expect(live.lambda('admin').Timeout).toBeGreaterThan(12 * 60);
  expect(Number(access.ServiceTimeout)).toBeGreaterThan(live.lambda('admin').Timeout);
});

test.each(STAGES)('5. the user of %s has what the poller needs, and nobody is locked out by a flag', (stage) => {
  const { Topics, AmazonManagedKafkaEventSourceConfig } = live.trigger(stage);
  const allowed = (user) =>
    access.Acls.filter(({ principal }) => principal === `User:wardwire-${user}`).map(
      ({ operation, resourceName }) => `${operation} ${resourceName}`,
    );
  expect(allowed(stage).filter((acl) => !acl.startsWith('WRITE'))).toEqual([
    `READ ${Topics[0]}`,
    `READ ${AmazonManagedKafkaEventSourceConfig.ConsumerGroupId}`,
    'DESCRIBE_CONFIGS kafka-cluster',
    ...(stage === 'deliver' ? ['READ subscription.slow', 'READ wardwire.deliver-slow'] : []),
  ]);
  expect(allowed('admin')).toContain('ALTER kafka-cluster');
  expect(allowed('admin')).not.toContain('ALL kafka-cluster');
  expect(live.one('AWS::MSK::Configuration').ServerProperties).not.toContain('allow.everyone');
});

test('6. every topic that is read or written is created, in the stack that deploys first', () => {
  const used = access.Acls.filter(({ resourceType, resourceName }) => resourceType === 'TOPIC' && resourceName !== '*');
  expect(new Set(ofType(data, 'AWS::MSK::Topic').map(({ Properties }) => Properties.TopicName))).toEqual(
    new Set(used.map(({ resourceName }) => resourceName)),
  );
  expect(live.one('AWS::MSK::Configuration').ServerProperties).toContain('auto.create.topics.enable=false');
});

test('7. no two triggers collide, and other settings leave their ids alone', () => {
  const triggers = live.all('AWS::Lambda::EventSourceMapping');
  expect(new Set(triggers.map((trigger) => trigger.AmazonManagedKafkaEventSourceConfig.ConsumerGroupId)).size).toBe(
    triggers.length,
  );
  const ids = (stack) => ofType(stack, 'AWS::Lambda::EventSourceMapping').map(({ id }) => id);
  expect(ids(synth({ partitions: 24, provisionedPollers: { maximum: 4 } })[1])).toEqual(ids(pipeline));
});

test('8. the cluster gets supported zones, a broker that runs its version, and a short log policy', async () => {
  const zones = live.all('AWS::EC2::Subnet').map(({ AvailabilityZoneId }) => AvailabilityZoneId);
  expect(new Set(zones)).toEqual(new Set(['use1-az2', 'use1-az4', 'use1-az6']));
  expect(cluster.LoggingInfo.BrokerLogs.CloudWatchLogs.Enabled).toBe(true);
  expect(live.all('AWS::Logs::LogGroup').map(({ LogGroupName }) => LogGroupName)).toContain(
    '/aws/vendedlogs/msk/wardwire',
  );
  await expect(resolve(stacks, { BrokerType: 'kafka.t3.small' })).rejects.toThrow('cannot run KRaft');
  await expect(resolve(stacks, { BrokerCount: 4 })).rejects.toThrow('BrokerCount');
});

test.each([...STAGES, 'tick', 'watch', 'api', 'admin'])(
  '9. %s is in the VPC, and admitted on the SCRAM port',
  (name) => {
    const {
      SubnetIds,
      SecurityGroupIds: [group],
    } = live.lambda(name).VpcConfig;
    expect(SubnetIds).toEqual(cluster.BrokerNodeGroupInfo.ClientSubnets);
    expect(rules('Ingress', brokerGroup)).toContainEqual(port(9096, { SourceSecurityGroupId: group }));
    expect(rules('Egress', group)).toEqual(
      expect.arrayContaining([port(9096, { DestinationSecurityGroupId: brokerGroup }), port(443)]),
    );
  },
);

test.each(STAGES)('10. the trigger of %s skips and drops nothing, and its lag is watched', (stage) => {
  const trigger = live.trigger(stage);
  expect(trigger.StartingPosition).toBe('TRIM_HORIZON');
  expect(Object.keys(trigger).join()).not.toMatch(
    /DestinationConfig|MaximumRetryAttempts|MaximumRecordAge|Bisect|FunctionResponseTypes|Filter/,
  );
  for (const alarm of [`lag/${stage}`, `lag-near-retention/${stage}`, `trigger-stopped/${stage}/${trigger.Topics[0]}`])
    expect(live.alarm(alarm).AlarmActions).toHaveLength(1);
});

test('an acknowledged record has two copies', () => {
  for (const { ReplicationFactor, Configs } of live.all('AWS::MSK::Topic')) {
    expect(ReplicationFactor).toBe(3);
    expect(JSON.parse(atob(Configs))).toMatchObject({
      'min.insync.replicas': '2',
      'unclean.leader.election.enable': 'false',
    });
  }
});

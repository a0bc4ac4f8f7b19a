import { execFile } from 'node:child_process';
import { modulePath } from '../../../lib/core/paths.ts';
import { checkTrigger } from '../../../lib/infra/doctor/triggers.ts';
import { jsonAnswer, serve } from '../../../lib/tools/local/http.ts';

const CLUSTER = 'arn:aws:kafka:us-east-1:111122223333:cluster/wardwire/id-1';
const SECRET = 'arn:aws:secretsmanager:us-east-1:111122223333:secret:AmazonMSK_wardwire_transform-AbC123';
const RESOURCES = {
  'wardwire-data': { 'AWS::SecretsManager::Secret': SECRET, 'AWS::SNS::Topic': 'alerts' },
  wardwire: { 'AWS::Lambda::Function': 'wardwire-transform', 'AWS::Lambda::EventSourceMapping': 'uuid-1' },
};
const HEALTHY = {
  stackStatus: 'UPDATE_COMPLETE',
  clusterState: 'ACTIVE',
  associated: [SECRET],
  topics: ['hl7v2.in', 'errors'],
  partitions: 12,
  timezone: 'America/Chicago',
  trigger: { State: 'Enabled', LastProcessingResult: 'OK' },
  subscriptionArn: 'arn:aws:sns:us-east-1:111122223333:alerts:1',
};

const members = (items) =>
  items
    .map(
      (item) =>
        `<member>${Object.entries(item)
          .map(([name, value]) => `<${name}>${value}</${name}>`)
          .join('')}</member>`,
    )
    .join('');

const answerQuery = (form, account) => {
  const [action, stack] = [form.get('Action'), form.get('StackName')];
  if (stack && !RESOURCES[stack])
    return {
      status: 400,
      body: `<ErrorResponse><Error><Code>ValidationError</Code><Message>Stack with id ${stack} does not exist</Message></Error></ErrorResponse>`,
    };
  const result = {
    DescribeStacks: () =>
      `<Stacks>${members([{ StackStatus: account.stackStatus, Outputs: members([{ OutputKey: 'ClusterArn', OutputValue: CLUSTER }]) }])}</Stacks>`,
    ListStackResources: () =>
      `<StackResourceSummaries>${members(Object.entries(RESOURCES[stack]).map(([ResourceType, PhysicalResourceId]) => ({ ResourceType, PhysicalResourceId })))}</StackResourceSummaries>`,
    ListSubscriptionsByTopic: () =>
      `<Subscriptions>${members([{ SubscriptionArn: account.subscriptionArn }])}</Subscriptions>`,
  }[action]();
  return { status: 200, body: `<${action}Response><${action}Result>${result}</${action}Result></${action}Response>` };
};

/** Answers as AWS would, on the wire, for a deployment in the state `account`. */
const answer =
  (account) =>
  ({ url, body }) => {
    if (url === '/') return answerQuery(new URLSearchParams(`${body}`), account);
    if (account.denied && url.includes(account.denied)) return jsonAnswer(403, { message: 'You may not list topics' });
    if (url.includes('scram-secrets')) return jsonAnswer(200, { secretArnList: account.associated });
    if (url.includes('/topics'))
      return jsonAnswer(200, {
        topics: account.topics.map((topicName) => ({
          topicName,
          partitionCount: account.partitions,
          replicationFactor: 3,
        })),
      });
    if (url.includes('/clusters/'))
      return jsonAnswer(200, {
        clusterInfo: {
          state: account.clusterState,
          provisioned: {
            numberOfBrokerNodes: 3,
            brokerNodeGroupInfo: { instanceType: 'kafka.t3.small' },
            clientAuthentication: { sasl: { scram: { enabled: true } } },
          },
        },
      });
    if (url.includes('event-source-mappings'))
      return jsonAnswer(200, {
        FunctionArn: 'arn:function:wardwire-transform',
        Topics: ['hl7v2.in'],
        ...account.trigger,
      });
    const Variables = { WARDWIRE_TOPICS: '{"errors":"errors"}', WARDWIRE_TIMEZONE: account.timezone };
    return jsonAnswer(200, { FunctionName: 'wardwire-transform', State: 'Active', Environment: { Variables } });
  };

const doctor = async (changes, ...args) => {
  const aws = await serve(answer({ ...HEALTHY, ...changes }));
  const env = { ...process.env, AWS_ENDPOINT_URL: aws.url };
  return new Promise((done) =>
    execFile(process.execPath, [modulePath('lib/tools/cli/main'), 'doctor', ...args], { env }, (error, stdout) =>
      done({ code: error?.code ?? 0, stdout }),
    ),
  ).finally(aws.close);
};

test('a healthy deployment exits 0', async () => {
  const { code, stdout } = await doctor({}, '--json');
  const findings = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(findings.map(({ verdict }) => verdict)).toEqual(Array(9).fill('ok'));
  expect(code).toBe(0);
});

test('every fault is named with its fix', async () => {
  const { code, stdout } = await doctor({
    stackStatus: 'UPDATE_ROLLBACK_FAILED',
    clusterState: 'FAILED',
    associated: [],
    topics: ['hl7v2.in'],
    partitions: 251,
    timezone: 'America/Chicgo',
    trigger: { State: 'Enabled', LastProcessingResult: 'PROBLEM: SASL authentication failed.' },
    subscriptionArn: 'PendingConfirmation',
  });
  expect(code).toBe(1);
  for (const finding of [
    /FAULT +stack wardwire: is UPDATE_ROLLBACK_FAILED\n.*describe-stack-events/,
    /FAULT +cluster: is FAILED/,
    /FAULT +cluster: has 301 copies of partitions on each broker.*\n.*larger brokers/,
    /FAULT +secret AmazonMSK_wardwire_transform.*\n.*batch-associate-scram-secret --cluster-arn arn/,
    /FAULT +topic errors: does not exist/,
    /FAULT +function wardwire-transform: .*Chicgo/,
    /FAULT +trigger wardwire-transform on hl7v2.in: PROBLEM: SASL.*\n.*ten minutes/,
    /warning +alerts: reach nobody/,
  ])
    expect(stdout).toMatch(finding);
});

test('a call that is refused is a fault, and hides no other finding', async () => {
  const { code, stdout } = await doctor({ denied: '/topics' });
  expect(stdout).toMatch(/topics: could not be checked\n.*You may not list topics.*ok +trigger/s);
  expect(code).toBe(1);
});

test('a deployment that is not there is said to be so', async () => {
  expect(await doctor({}, '--stack', 'staging')).toEqual({
    code: 1,
    stdout: expect.stringContaining('stack staging: is not in this account'),
  });
});

test.each([
  [
    'Enabled',
    'PROBLEM: Connection error. Your VPC must be able to connect to Lambda and STS, as well as Secrets Manager if authentication is required.',
    'NAT gateway',
  ],
  ['Enabled', 'PROBLEM: Connection error. Please check your event source connection configuration.', 'admit itself'],
  ['Enabled', 'PROBLEM: Cluster failed to authorize Lambda.', 'ACL'],
  ['Enabled', 'PROBLEM: Server failed to authenticate Lambda.', 'associated'],
  ['Enabled', 'PROBLEM: Function call failed', 'Its log'],
  ['Enabled', 'PROBLEM: Something new', 'Troubleshooting'],
  ['Disabled', 'OK', 'Enabled parameter'],
])('a trigger that is %s with "%s" gets its own fix', (State, LastProcessingResult, fix) => {
  expect(checkTrigger({ State, LastProcessingResult })).toMatchObject({
    verdict: 'fault',
    fix: expect.stringContaining(fix),
  });
});

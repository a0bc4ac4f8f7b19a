import { KafkaClient } from '@aws-sdk/client-kafka';
import { LambdaClient } from '@aws-sdk/client-lambda';
import { from } from 'wardwire';
import { reconcileAccess } from '../../../lib/infra/admin/access.ts';
import { jsonAnswer, serve } from '../../../lib/tools/local/http.ts';
import { SHAPES } from '../shapes.ts';
import { resolve, synth } from '../support.ts';

const deployed = (deployment, reads = ['one', 'two']) =>
  resolve(synth(deployment, { routes: { copy: from(reads).to('out') } }));
const usual = await deployed({});
const regrouped = await deployed({ groupIds: { store: 'renamed' } });

/** As Lambda lists what a template made. */
const toListed = ({ FunctionName, SelfManagedEventSource, ...mapping }) => ({
  ...mapping,
  FunctionArn: `arn:aws:lambda:us-east-1:111122223333:function:${FunctionName}`,
  SelfManagedEventSource: SelfManagedEventSource && {
    Endpoints: { KAFKA_BOOTSTRAP_SERVERS: SelfManagedEventSource.Endpoints.KafkaBootstrapServers },
  },
});

// CloudFormation hands numbers over as text.
const accessOf = (stacks) =>
  JSON.parse(JSON.stringify(stacks.one('Custom::KafkaAccess'), (_, value) => (value?.toFixed ? `${value}` : value)));

/** How an update ends. One that is let through stops at its next step, where MSK is down. */
const update = async ({ live, previous = accessOf(live), goal }) => {
  const listed = live.all('AWS::Lambda::EventSourceMapping').map(toListed);
  const aws = await serve(({ url }) => {
    if (!url.includes('event-source-mappings')) return jsonAnswer(403, {});
    const at = Number(new URL(url, aws.url).searchParams.get('Marker'));
    return jsonAnswer(200, { EventSourceMappings: [listed[at]], NextMarker: listed[at + 1] && `${at + 1}` });
  });
  const clients = [KafkaClient, LambdaClient].map((Client) => new Client({ endpoint: aws.url }));
  const reconcile = reconcileAccess({ clusterArn: 'cluster' }, ...clients);
  const { message } = await reconcile(accessOf(goal), previous, 0).catch((error) => error);
  await aws.close();
  return message.startsWith('Gave up associating') ? 'let through' : message;
};

test("a stage's new group is refused before any secret or ACL is touched, and the rollback passes", async () => {
  expect(await update({ live: usual, goal: regrouped })).toMatch(
    /^Lambda cannot change the group of store from wardwire.store to renamed\. .*runbook/,
  );
  expect(await update({ live: usual, previous: accessOf(regrouped), goal: usual })).toBe('let through');
});

test('a stack that has not described its triggers before is compared too', async () => {
  const previous = { ...accessOf(usual), Triggers: undefined };
  expect(await update({ live: usual, previous, goal: usual })).toBe('let through');
  expect(await update({ live: usual, previous, goal: regrouped })).toContain('the group of store');
});

test('a route may lose its last topic, but not its first, whose group would pass to the next', async () => {
  expect(await update({ live: usual, goal: await deployed({}, ['one', 'three']) })).toBe('let through');
  expect(await update({ live: usual, goal: await deployed({}, ['two']) })).toMatch(
    /the topic of copy from one to two, or the group of copy from wardwire.copy.two to wardwire.copy\./,
  );
});

test("on self-managed Kafka, the brokers and the start are fixed too, and the brokers' order is not", async () => {
  const { cluster } = SHAPES['self-managed with SCRAM'];
  const on = (brokers, startingPosition) => deployed({ cluster: { ...cluster, brokers }, startingPosition });
  const live = await on(['a:9093', 'b:9093'], '2027-01-31T08:00:00Z');
  expect(await update({ live, goal: await on(['b:9093', 'a:9093'], '2027-01-31T09:00:00+01:00') })).toBe('let through');
  const refusal = await update({ live, goal: await on(['c:9093'], '2027-02-01T08:00:00Z') });
  expect(refusal).toContain('the brokers of store from a:9093,b:9093 to c:9093');
  expect(refusal).toContain('the starting position of transform from 2027-01-31T08:00:00.000Z to 2027-02-01');
  await expect(async () => on(Array.from({ length: 11 }, (_, index) => `b${index}:9093`))).rejects.toThrow(
    'deployment.cluster.brokers: Lambda takes ten at most',
  );
});

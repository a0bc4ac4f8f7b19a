import { avro, from, json, sendTo, text } from 'wardwire';
import { planRoutes } from '../../../lib/pipeline/routes/plan/plan.ts';
import { resolveDeployment } from '../../../lib/pipeline/topology/deployment.ts';

const plan = (routes, deployment = {}) => planRoutes({ routes }, resolveDeployment(deployment));
const copy = from('in').to('out');
const secretArn = 'arn:aws:secretsmanager:us-east-1:111122223333:secret:registry-AbC123';

test("an environment's settings, and its topics' names, take the place of the route's", () => {
  const route = from(['in', 'bundles'])
    .to('out')
    .with({
      batchSize: 5,
      concurrency: 2,
      errorTopic: 'failed',
      environments: {
        staging: { batchSize: 50, groupId: 'trial', topics: { in: 'staging.in', failed: 'staging.failed' } },
      },
    });
  expect(plan({ route })).toMatchObject([
    { reads: ['in', 'fhir.bundles'], groupId: 'wardwire.route', errorTopic: 'failed', settings: { batchSize: 5 } },
  ]);
  expect(plan({ route }, { name: 'staging', topics: { prefix: 's.' } })).toMatchObject([
    {
      reads: ['staging.in', 's.fhir.bundles'],
      groupId: 'trial',
      errorTopic: 'staging.failed',
      settings: { batchSize: 50, concurrency: 2 },
    },
  ]);
});

test('routes that name partitions each get a group of their own', () => {
  const route = copy.with({ groupId: 'crm', partitions: [0] });
  expect(plan({ a: route, b: route }).map(({ groupId }) => groupId)).toEqual(['crm.a', 'crm.b']);
});

test('a loop is allowed where a step can end it', () => {
  expect(
    plan({
      retry: from('in')
        .filter(() => false)
        .to('in'),
    }),
  ).toHaveLength(1);
});

test.each([
  [{ a: {} }, 'routes.a: make it with from'],
  [{ Results: copy }, 'routes.Results: for its name, use up to 24'],
  [{ store: copy }, 'a built-in function has this name'],
  [{ a: from('in') }, 'it does nothing'],
  [{ a: from([]).to('out') }, 'name a topic to read'],
  [{ a: from('one two').to('out') }, 'for the topic "one two"'],
  [{ a: from('in').map('name') }, 'map takes a function'],
  [{ a: from('in', json).to('out') }, 'call each format'],
  [{ a: from('in').to('out', json) }, 'call each format'],
  [{ a: from('in', json({ type: 'object' })).to('out') }, 'takes a zod schema'],
  [{ a: from('in', text('Klingon')).to('out') }, 'there is no encoding Klingon'],
  [{ a: from('in', text('UTF-16')).to('out') }, 'name the byte order'],
  [{ a: sendTo('out', avro('string')) }, 'needs a registry'],
  [{ a: sendTo('out', avro({ type: 'strnig' })) }, 'its Avro schema is wrong'],
  [{ a: sendTo('out', text()).with({ groupId: 'g' }) }, 'Unrecognized key: "groupId"'],
  [{ a: copy.with({ schemaRegistry: { url: 'http://registry', secretArn } }) }, 'use https'],
  [{ a: copy.with({ schemaRegistry: { url: 'https://me:secret@registry' } }) }, 'with no password'],
  [{ a: copy.with({ environments: { other: { batchsize: 1 } } }) }, 'routes.a.environments.other: Unrecognized key'],
  [{ a: copy.with({ topics: { inn: 'x' } }) }, 'no topic inn to rename'],
  [{ a: copy.with({ variables: { WARDWIRE_STAGE: 'x' } }) }, 'no prefix of'],
  [{ a: copy.with({ groupId: 'g'.repeat(200), partitions: [0] }) }, 'shorten groupId'],
  [{ a: from('in').to('out', { partition: -1 }) }, 'partition takes a whole number'],
  [{ a: from('in').to('out', { keys: 'a' }) }, 'not keys'],
  [
    {
      a: from('in')
        .flatMap(() => [])
        .store(),
    },
    'store takes one bundle',
  ],
  [{ a: from('in').to('in') }, 'comes back to it'],
  [{ a: copy, b: from('out').to('in') }, 'comes back to it'],
  [{ a: from('matching').to('hl7v2') }, 'comes back to it'],
  [{ a: from('audit').log('x') }, 'would never end'],
  [{ a: from('errors').log('x') }, 'reads its own error topic'],
  [{ a: copy.with({ errorTopic: 'bundles' }) }, 'Give it another errorTopic'],
  [{ a: copy.with({ errorTopic: 'out' }) }, 'out is an error topic'],
  [{ a: from('in').to('delivery') }, 'only the pipeline writes'],
  [{ a: from('in').to('slow') }, 'only the pipeline writes'],
  [{ a: copy.with({ errorTopic: 'slow' }) }, 'Give it another errorTopic'],
  [{ a: copy.with({ groupId: 'g' }), b: copy.with({ groupId: 'g' }) }, 'routes.b: it shares the group g with a'],
])('refuses fault %#', (routes, fault) => expect(() => plan(routes)).toThrow(fault));

test('all faults are named at once', () => {
  const routes = { a: from('in', text('x')).to('in').with({ startingPosition: 'soon' }), B: copy };
  expect(() => plan(routes)).toThrow(/startingPosition.*no encoding x.*routes.B.*comes back/s);
});

import { allows } from '../../lib/tools/local/aws/policy.ts';
import { SHAPES } from './shapes.ts';
import { resolve, synth } from './support.ts';

const FUNCTIONS = [
  'admin',
  'transform',
  'store',
  'match',
  'deliver',
  'deliver-slow',
  'forward-errors',
  'tick',
  'watch',
  'api',
];
const live = await resolve(synth());
const may = (name, action, resource, context) => allows(live.policyOf(name), { action, resource, context });

test.each(FUNCTIONS)('%s uses the key only through the services that store its data', (name) => {
  const [key] = live.granted(name, 'kms:GenerateDataKey');
  expect(may(name, 'kms:Decrypt', key, { 'kms:viaservice': ['secretsmanager.us-east-1.amazonaws.com'] })).toBe(true);
  expect(may(name, 'kms:Decrypt', key)).toBe(false);
});

test.each(FUNCTIONS)('the code of %s cannot grant itself the key, and MSK gets its grant through admin', (name) => {
  const [key] = live.granted(name, 'kms:GenerateDataKey');
  const verdicts = ['false', 'true'].map((via) => may(name, 'kms:CreateGrant', key, { 'aws:viaawsservice': [via] }));
  expect(verdicts).toEqual([false, name === 'admin']);
});

test.each(FUNCTIONS)('Lambda may manage the network interfaces of %s, and its code may not', (name) => {
  const [, arn] = JSON.stringify(live.policyOf(name)).match(/"lambda:SourceFunctionArn":"(.*?)"/);
  expect(arn).toMatch(new RegExp(`:function:${live.lambda(name).FunctionName}$`));
  expect(may(name, 'ec2:DeleteNetworkInterface', 'eni')).toBe(true);
  expect(may(name, 'ec2:DeleteNetworkInterface', 'eni', { 'lambda:sourcefunctionarn': [arn] })).toBe(false);
});

test.each([
  ['store', 'UpdateItem', 'progress#wardwire.store#fhir.bundles', 'progress#wardwire.match#subscription.matching'],
  ['tick', 'Query', 'parked#', 'parked#subscription.delivery:0#lab'],
  ['watch', 'Query', 'parked#', 'parked#subscription.delivery:0#lab'],
])('%s may %s on %s, and not on %s', (name, action, ...keys) => {
  const [table] = live.granted(name, 'dynamodb:Query');
  const verdicts = keys.map((key) => may(name, `dynamodb:${action}`, table, { 'dynamodb:leadingkeys': [key] }));
  expect(verdicts).toEqual([true, false]);
});

test.each(['default', 'self-managed with PLAIN'])('on %s, a stopped stage is seen from outside it', async (shape) => {
  const { alarm } = await resolve(synth(SHAPES[shape]));
  for (const name of ['lag-near-retention/store', 'trigger-stopped/store/fhir.bundles'])
    expect(JSON.stringify(alarm(name))).toContain('{"Name":"service","Value":"watch"}');
});

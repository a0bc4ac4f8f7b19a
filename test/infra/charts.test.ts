import { allows } from '../../lib/tools/local/aws/policy.ts';
import { ofType, resolve, synth } from './support.ts';

const stacks = synth();
const live = await resolve(stacks);
const functions = live.all('AWS::Lambda::Function').map(({ FunctionName }) => FunctionName.replace(/^wardwire-/, ''));
const table = live
  .granted('store', 'dynamodb:BatchGetItem')
  .find((arn) => arn.includes(live.setting('store', 'CHART_TABLE')));
const whoMay = (action, resource, context) =>
  functions.filter((name) => allows(live.policyOf(name), { action, resource, context })).sort();

test('the chart table is encrypted with our key, can be restored, outlives its stack, and lets nothing expire', () => {
  const [key] = ofType(stacks[0], 'AWS::KMS::Key');
  const charts = ofType(stacks[0], 'AWS::DynamoDB::Table').find(({ id }) => id.startsWith('Charts'));
  expect(charts).toMatchObject({
    DeletionPolicy: 'RetainExceptOnCreate',
    UpdateReplacePolicy: 'Retain',
    Properties: {
      SSESpecification: { SSEEnabled: true, KMSMasterKeyId: { 'Fn::GetAtt': [key.id, 'Arn'] } },
      PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true },
    },
  });
  expect(charts.Properties).not.toHaveProperty('TimeToLiveSpecification');
  expect(live.setting('store', 'CHART_TABLE')).not.toBe(live.setting('store', 'TABLE'));
});

test.each([
  ['BatchGetItem', 'a chart', ['store']],
  ['Query', 'a chart', ['store']],
  ['PutItem', 'a chart', ['store']],
  ['DeleteItem', 'a chart', ['store']],
  ['GetItem', 'a chart', []],
  ['UpdateItem', 'a chart', []],
  ['Scan', 'a chart', []],
  ['Query', 'conflicts', ['api', 'store']],
  ['PutItem', 'conflicts', ['store']],
])('%s on %s is open to %j', (action, key, names) =>
  expect(whoMay(`dynamodb:${action}`, table, { 'dynamodb:leadingkeys': [key] })).toEqual(names),
);

test.each([
  ['GetObject', 'charts/attachments/a', ['store']],
  ['PutObject', 'charts/items/a', ['store']],
  ['DeleteObject', 'charts/items/a', ['store']],
  ['DeleteObject', 'charts/attachments/a', []],
])('%s on %s is open to %j', (action, key, names) => {
  const prefix = live.granted('store', 's3:GetObject').find((arn) => arn.endsWith('/charts/*'));
  expect(whoMay(`s3:${action}`, prefix.replace('charts/*', key))).toEqual(names);
});

test("no rule of the bucket lets a chart's objects expire", () => {
  const [archive] = live
    .all('AWS::S3::Bucket')
    .filter(({ LifecycleConfiguration: { Rules } }) => Rules.some(({ Prefix }) => Prefix === 'errors/'));
  const expiring = archive.LifecycleConfiguration.Rules.filter(({ ExpirationInDays }) => ExpirationInDays);
  expect(expiring.filter(({ Prefix = '' }) => 'charts/'.startsWith(Prefix) || Prefix.startsWith('charts/'))).toEqual(
    [],
  );
});

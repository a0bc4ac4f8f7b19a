import { FHIR_ROUTES } from '../../lib/api/fhir-routes.ts';
import { OPERATIONS } from '../../lib/api/operations/index.ts';
import { allows } from '../../lib/tools/local/aws/policy.ts';
import { resolve, synth } from '../infra/support.ts';

let stack;
beforeAll(async () => {
  stack = await resolve(synth());
});

const ROUTES = [...Object.keys(OPERATIONS).map((name) => `POST /${name}`), ...Object.keys(FHIR_ROUTES), 'POST /hl7v2'];

test('every route of the gateway takes IAM authentication', () => {
  const types = stack.all('AWS::ApiGatewayV2::Route').map(({ AuthorizationType }) => AuthorizationType);
  expect(new Set(types)).toEqual(new Set(['AWS_IAM']));
});

test.each(ROUTES)('%s is allowed by its own policy, and not by the other', (route) => {
  const allowing = stack.all('AWS::IAM::ManagedPolicy').filter(({ PolicyDocument: { Statement } }) => {
    const [stage] = Statement[0].Resource[0].match(/^.*\$default/);
    return allows(Statement, { action: 'execute-api:Invoke', resource: `${stage}/${route.replace(' ', '')}` });
  });
  const isRead = /^(GET |POST \/read\/)/.test(route);
  expect(allowing.map(({ Description }) => Description)).toEqual([expect.stringMatching(isRead ? /^Read/ : /^Send/)]);
});

test("the gateway's log names the caller, and neither path nor query", () => {
  const { Format } = stack.one('AWS::ApiGatewayV2::Stage').AccessLogSettings;
  expect(Format).toContain('$context.identity.userArn');
  expect(Format).not.toMatch(/path|query/i);
});

test('the function can mark an error, but not rewrite or delete one', () => {
  expect(
    stack
      .granted('api', 's3:PutObject')
      .map((arn) => arn.replace(/^.*?\//, ''))
      .sort(),
  ).toEqual(['bodies/*', 'errors/replayed/*', 'uploads/*']);
  expect(stack.granted('api', 's3:DeleteObject')).toEqual([]);
});

import { deploy } from '../../../lib/tools/local/stacks/deploy.ts';

const data = {
  stackName: 'data',
  template: {
    Parameters: { Days: { Type: 'Number', Default: 14, MinValue: 1, MaxValue: 90 } },
    Resources: {
      Table: { Type: 'Table' },
      Kept: { Type: 'AWS::SSM::Parameter', Properties: { Name: '/days', Value: '14' } },
    },
    Outputs: { Arn: { Value: { 'Fn::GetAtt': ['Table', 'Arn'] }, Export: { Name: 'table' } } },
  },
};

const app = {
  stackName: 'app',
  template: {
    Parameters: {
      Zone: { Type: 'String', AllowedPattern: '[A-Za-z/]+' },
      Email: { Type: 'String', Default: '' },
      Stored: { Type: 'AWS::SSM::Parameter::Value<String>', Default: '/days' },
    },
    Conditions: { HasEmail: { 'Fn::Not': [{ 'Fn::Equals': [{ Ref: 'Email' }, ''] }] } },
    Rules: {
      NotMars: {
        Assertions: [
          { Assert: { 'Fn::Not': [{ 'Fn::Equals': [{ Ref: 'Zone' }, 'Mars'] }] }, AssertDescription: 'Too far' },
        ],
      },
    },
    Resources: {
      Mail: { Type: 'Mail', Condition: 'HasEmail' },
      Function: {
        Type: 'Function',
        Properties: {
          Table: { 'Fn::Join': ['/', [{ 'Fn::ImportValue': 'table' }, 'index']] },
          // biome-ignore lint/suspicious/noTemplateCurlyInString: CloudFormation's own syntax
          Name: { 'Fn::Sub': '${AWS::StackName}-${Zone}-${Stored}' },
          Mail: { 'Fn::If': ['HasEmail', { Ref: 'Mail' }, { Ref: 'AWS::NoValue' }] },
        },
      },
    },
  },
};

const deployWith = (parameters) => deploy([data, app], parameters, { Table: () => ({ Ref: 't', Arn: 'arn:t' }) });

test('works out values across stacks, and leaves out what a condition turns off', async () => {
  const plain = await deployWith({ Zone: 'UTC' });
  expect(plain.ofType('Function')[0].properties).toStrictEqual({ Table: 'arn:t/index', Name: 'app-UTC-14' });
  expect(plain.ofType('Mail')).toEqual([]);
  const mailing = await deployWith({ Zone: 'UTC', Email: 'a@example.org' });
  expect(mailing.ofType('Function')[0].properties.Mail).toBe('app-Mail');
});

test.each([
  [{}, 'Zone needs a value'],
  [{ Zone: '+1' }, 'must match'],
  [{ Zone: 'UTC', Days: 91 }, 'from 1 to 90'],
  [{ Zone: 'UTC', Day: 1 }, 'no parameter Day'],
  [{ Zone: 'Mars' }, 'Too far'],
])('refuses %j', (parameters, message) => expect(deployWith(parameters)).rejects.toThrow(message));

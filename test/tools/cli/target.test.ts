import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startDeployed } from '../../api/deployed.ts';
import { labResult } from '../../support/messages.ts';

const input = labResult({ patient: 'A', number: 1 });
const sentTo = ({ api }) => api.logOf('hl7', 0).records.length;

const withAnError = async () => {
  const stack = await startDeployed();
  await stack.api.fail('transform', stack.api.append({ topic: 'hl7', value: input }));
  return stack;
};

describe('with no `dev` running', () => {
  test.each([
    'send --json',
    'listen --port 0',
    'subscriptions add --criteria Patient --endpoint http://127.0.0.1:9 --json',
    'subscriptions remove labs',
    'give-up store',
    'subscriptions pause labs',
    'subscriptions resume labs',
    'subscriptions test labs',
    'replay --all --yes --json',
    'reprocess --since 1d --yes',
  ])('`%s` leaves alone a stack that nobody named', async (command) => {
    await using stack = await withAnError();
    const { status, stdout, stderr } = await stack.run(command.split(' '), { input, env: { WARDWIRE_STACK: '' } });
    expect([status, stdout, stack.changes]).toEqual([2, '', []]);
    expect(stderr).toContain('the stack wardwire in eu-west-1 is changed only when --stack');
  });

  test('it is still read, and counted', async () => {
    await using stack = await withAnError();
    expect((await stack.run(['replay', '--all', '--dry-run'])).stdout).toContain('1 open error');
  });

  test('its console reads, and refuses each action that changes', async () => {
    await using stack = await withAnError();
    const link = (await stack.start(['console']).said(/#token=.*\n/)).stdout.trim();
    const ask = async (name, question) => {
      const headers = { authorization: `Bearer ${link.split('#token=')[1]}` };
      const body = JSON.stringify(question);
      return (await fetch(new URL(`/actions/${name}`, link), { method: 'POST', headers, body })).json();
    };
    const { id, chosen } = await ask('countReplay', { stage: 'transform', cause: 'TEST_FAULT' });
    for (const name of ['replay', 'pause', 'resume', 'test'])
      expect((await ask(name, { id })).reason).toContain('--stack');
    expect([chosen, stack.changes]).toEqual([1, []]);
  });

  test.each([
    ['--stack', ['--stack', 'live'], {}],
    ['--config', ['--config', 'live.ts'], { WARDWIRE_STACK: 'other' }],
    ['WARDWIRE_STACK', [], { WARDWIRE_STACK: 'live' }],
  ])('%s names the stack, and a command with --json says where it goes', async (_, options, env) => {
    await using stack = await startDeployed();
    writeFileSync(join(stack.folder, 'live.ts'), "export default { deployment: { name: 'live' } };");
    const { stdout, stderr } = await stack.run(['send', '--json', ...options], { input, env });
    expect([JSON.parse(stdout).sent, sentTo(stack)]).toEqual([1, 1]);
    expect(stderr).toContain('the stack live in eu-west-1');
  });

  test('--local goes before the variable', async () => {
    await using stack = await startDeployed();
    const { status } = await stack.run(['send', '--local'], { input, env: { WARDWIRE_STACK: 'live' } });
    expect([status, stack.changes]).toEqual([2, []]);
  });

  test.each([
    ['send one.hl7', 'y', 0, 2],
    ['send one.hl7', '', 2, 1],
    ['replay --all --yes', 'y', 0, 2],
  ])('at a terminal `%s` asks, and takes "%s" for an answer', async (command, answer, status, records) => {
    await using stack = await withAnError();
    writeFileSync(join(stack.folder, 'one.hl7'), input);
    const { child, said, ended } = stack.start(command.split(' '), { isTerminal: true });
    await said(/Change the stack wardwire in eu-west-1\? \[y\/N\]/);
    child.stdin.write(`${answer}\n`);
    expect([(await ended).status, sentTo(stack)]).toEqual([status, records]);
  });
});

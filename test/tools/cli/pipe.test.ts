import { execFileSync } from 'node:child_process';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { toFrame } from '../../../lib/hl7v2/mllp/frames.ts';
import { waitFor } from '../../../lib/tools/local/wait.ts';
import { startDeployed } from '../../api/deployed.ts';
import { labResult } from '../../support/messages.ts';

const framed = (number) => toFrame(Buffer.from(labResult({ patient: 'A', number })));
const sentTo = ({ api }) => api.logOf('hl7', 0).records.map(({ value }) => `${value}`.split('|')[9]);

test('`send` on a pipe says that the API is down, and goes on in order when it is back', async () => {
  await using stack = await startDeployed();
  const { child, said, ended } = stack.start(['send', '--stack', 'live']);
  child.stdin.write(framed(1));
  await waitFor('the first message', () => sentTo(stack).length);
  stack.intercept = () => 503;
  child.stdin.write(framed(2));
  await said(/answers 503.*up to stdin, message 1/);
  child.stdin.write(framed(3));
  stack.intercept = () => undefined;
  await waitFor('the others, with the pipe still open', () => sentTo(stack).length === 3);
  child.stdin.end();
  expect([(await ended).status, sentTo(stack)]).toEqual([0, ['M1', 'M2', 'M3']]);
});

test.each(['-', 'named'])(
  '`send %s` ends when it gives up, with the pipe open, and says how far it got',
  async (name) => {
    await using stack = await startDeployed();
    execFileSync('mkfifo', [join(stack.folder, 'named')]);
    await using named = await open(join(stack.folder, 'named'), 'r+');
    const { child, ended } = stack.start(['send', name, '--stack', 'live', '--json']);
    const pipe = name === '-' ? child.stdin : named;
    await pipe.write(framed(1));
    await waitFor('the first message', () => sentTo(stack).length);
    stack.intercept = () => 403;
    await pipe.write(framed(2));
    const { status, stdout, stderr } = await ended;
    expect([status, JSON.parse(stdout).sent]).toEqual([2, 1]);
    expect(stderr).toMatch(/^Stopped. Sent 1 message, up to \w+, message 1.*\nwardwire: The API refuses/m);
  },
);

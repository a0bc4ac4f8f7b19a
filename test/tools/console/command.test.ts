import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { packageRoot } from '../../../lib/core/paths.ts';
import { jsonAnswer, serve } from '../../../lib/tools/local/http.ts';

test('`wardwire console` prints its link, signs the calls that the page asks for, and ends at Ctrl-C', async () => {
  await using stack = new AsyncDisposableStack();
  const signatures = [];
  const api = await serve(({ headers }) => {
    signatures.push(headers.authorization);
    return jsonAnswer(200, { subscriptions: [] });
  });
  stack.defer(api.close);
  const folder = stack.adopt(mkdtempSync(join(tmpdir(), 'console-')), (path) => rmSync(path, { recursive: true }));
  const credentials = { accessKeyId: 'KEY', secretAccessKey: 'SECRET' };
  const devFile = join(folder, 'dev.json');
  writeFileSync(devFile, JSON.stringify({ url: api.url, region: 'us-east-1', credentials, pid: process.pid }));

  const command = spawn(process.execPath, [join(packageRoot, 'lib/tools/cli/main.ts'), 'console', '--local'], {
    env: { ...process.env, WARDWIRE_DEV_FILE: devFile },
  });
  stack.defer(() => command.kill());
  const exited = once(command, 'exit');
  const { value: link } = await createInterface({ input: command.stdout })[Symbol.asyncIterator]().next();
  const response = await fetch(new URL('/actions/subscriptions', link), {
    method: 'POST',
    headers: { authorization: `Bearer ${link.split('#token=')[1]}` },
    body: '{"filter":""}',
  });

  expect(await response.json()).toEqual({ subscriptions: [], omitted: 0 });
  expect(signatures).toEqual([expect.stringContaining('Credential=KEY/')]);
  command.kill('SIGINT');
  expect(await exited).toEqual([0, null]);
});

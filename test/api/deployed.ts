// The real commands, against a "deployed" stack on loopback: a CloudFormation that knows it, and its API in memory.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { packageRoot } from '../../lib/core/paths.ts';
import { serve } from '../../lib/tools/local/http.ts';
import { awsEnvironment } from '../../lib/tools/local/offline.ts';
import { memoryApi } from './memory.ts';

const IN_TERMINAL = [
  'python3',
  '-c',
  'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))',
];

const describeStack = (url) =>
  `<DescribeStacksResponse><DescribeStacksResult><Stacks><member>
    <StackId>arn:aws:cloudformation:eu-west-1:1:stack/any/1</StackId>
    <Outputs><member><OutputKey>ApiUrl</OutputKey><OutputValue>${url}</OutputValue></member></Outputs>
  </member></Stacks></DescribeStacksResult></DescribeStacksResponse>`;

export const startDeployed = async (services = {}) => {
  const folder = mkdtempSync(join(tmpdir(), 'wardwire-'));
  const children = [];
  const gateway = await serve(async ({ method, url, headers, body }) => {
    if (method !== 'GET' && !url.startsWith('/read/')) stack.changes.push(url);
    const status = await stack.intercept(url);
    if (status) return { status, body: '{}' };
    const { statusCode, json } = await stack.api.request(method, url, body, { headers });
    return { status: statusCode, body: JSON.stringify(json) };
  });
  const cloudFormation = await serve(() => ({ status: 200, body: describeStack(gateway.url) }));

  const stack = {
    folder,
    api: memoryApi(services),
    /** The paths of the requests that would change something. */
    changes: [],
    /** May give a status to answer with, in the API's place. */
    intercept: (_path) => undefined,
    start(args, { env = {}, isTerminal = false } = {}) {
      const wardwire = [process.execPath, join(packageRoot, 'lib/tools/cli/main.ts'), ...args];
      const [program, ...rest] = isTerminal ? [...IN_TERMINAL, ...wardwire] : wardwire;
      const child = spawn(program, rest, {
        cwd: folder,
        env: {
          PATH: process.env.PATH,
          ...awsEnvironment(cloudFormation.url),
          WARDWIRE_DEV_FILE: join(folder, 'dev.json'),
          ...env,
        },
      });
      children.push(child);
      const output = { stdout: '', stderr: '' };
      for (const name of ['stdout', 'stderr']) child[name].on('data', (chunk) => (output[name] += chunk));
      child.stdin.on('error', () => {});
      const ended = once(child, 'close').then(([status]) => ({ status, ...output }));
      const said = (pattern) =>
        new Promise((resolve, reject) => {
          const look = () => pattern.test(output.stdout + output.stderr) && resolve(output);
          for (const stream of [child.stdout, child.stderr]) stream.on('data', look);
          look();
          ended.then(() => reject(new Error(`It ended without saying ${pattern}: ${output.stdout}${output.stderr}`)));
        });
      return { child, ended, said };
    },
    run(args, { input = '', ...options } = {}) {
      const { child, ended } = stack.start(args, options);
      child.stdin.end(input);
      return ended;
    },
    async [Symbol.asyncDispose]() {
      for (const child of children) child.kill('SIGKILL');
      await Promise.all([gateway.close(), cloudFormation.close()]);
      rmSync(folder, { recursive: true });
    },
  };
  return stack;
};

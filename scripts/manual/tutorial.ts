// Does what docs/tutorial.md tells a reader to do, up to the deployment. Each `text` block must appear in some terminal.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { packageRoot } from '../../lib/core/paths.ts';
import { blocksOf, showsLines } from './blocks.ts';

const PATIENCE_MS = 10 * 60_000;
const IN_ANOTHER_TERMINAL = /^# In a \w+ terminal\n/;
/** These only read, and a reader who was too quick for the pipeline would run them again. */
const REPEATABLE = /^npx wardwire (trace|errors) /;

const freePort = async (): Promise<number> => {
  await using server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  return (server.address() as AddressInfo).port;
};

const readSteps = async (source: string) => {
  const page = readFileSync(join(packageRoot, 'docs', 'tutorial.md'), 'utf8');
  const [steps = '', deployment] = page.split(/^## \d+\. Deploy$/m);
  if (!deployment) throw new Error('The tutorial has no step "Deploy", before which this check must stop');
  return blocksOf(steps.replaceAll('8099', `${await freePort()}`).replaceAll('GIT_URL_OR_TARBALL', source));
};

/** Installs the package from `source` into a new folder under `directory`. */
export const followTutorial = async (source: string, directory: string, env: NodeJS.ProcessEnv): Promise<void> => {
  let [cwd, command, output] = [directory, '', ''];
  const terminals: ChildProcess[] = [];
  const fail = (why: string) => new Error(`The tutorial ${why}\nAfter:\n${command}\nThe terminals showed:\n${output}`);

  const start = (code: string): ChildProcess => {
    // In a process group of its own, as in a terminal, where Ctrl-C reaches all that npx has started.
    const shell = spawn('bash', ['-ec', code], { cwd, env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
    for (const stream of [shell.stdout, shell.stderr])
      stream.setEncoding('utf8').on('data', (text) => (output += text));
    return shell;
  };

  const run = async (code: string): Promise<boolean> => (await once(start(code), 'close'))[0] === 0;

  const waitFor = async (shown: string): Promise<void> => {
    for (const deadline = Date.now() + PATIENCE_MS; !showsLines(output, shown); await sleep(500)) {
      const hasStopped = terminals.some(({ exitCode }) => exitCode !== null);
      if (hasStopped || Date.now() > deadline) throw fail(`shows this, which never came:\n${shown}`);
      if (REPEATABLE.test(command)) await run(command);
    }
  };

  try {
    for (const { language, code, file } of await readSteps(source)) {
      if (language === 'text') {
        await waitFor(code);
        continue;
      }
      // Only what follows this step may satisfy the next `text` block.
      [command, output] = [file ? `Saving ${file}` : code, ''];
      if (file) writeFileSync(join(cwd, file), code);
      else if (language !== 'sh') throw fail('has a block that is neither a file nor a command');
      else if (IN_ANOTHER_TERMINAL.test(code)) terminals.push(start(code));
      else if (!(await run(code)) && !REPEATABLE.test(code)) throw fail('has a command that fails');
      cwd = join(cwd, command.match(/^cd (\w+)$/m)?.[1] ?? '');
    }
  } finally {
    for (const terminal of terminals.filter(({ exitCode }) => exitCode === null)) {
      process.kill(-(terminal.pid as number), 'SIGINT');
      await once(terminal, 'close');
    }
  }
};

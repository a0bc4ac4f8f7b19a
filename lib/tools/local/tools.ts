import { spawnSync } from 'node:child_process';
import { delimiter, join } from 'node:path';
import { UsageError } from '../../core/errors.ts';
import { installOnce, runTool } from './install.ts';

const TOOLS = {
  java: { name: 'Java 17 or later', probe: ['java', '--version'], least: [17, 0], conda: 'openjdk=21' },
  maven: { name: 'Maven 3.6 or later', probe: ['mvn', '--batch-mode', '--version'], least: [3, 6], conda: 'maven' },
  python: {
    name: 'Python 3.10 or later, with its venv module',
    // Debian ships Python without the part that gives a virtual environment its pip.
    probe: ['python3', '-c', 'import ensurepip, sys; print(sys.version)'],
    least: [3, 10],
    conda: 'python=3.12',
  },
} as const;

const ask = (program: string, ...args: string[]) => spawnSync(program, args, { encoding: 'utf8', env: process.env });

/** Makes sure that a new enough tool is on this process's PATH, from conda-forge if need be. */
export const requireTool = async (tool: keyof typeof TOOLS): Promise<void> => {
  const { name, probe, least, conda } = TOOLS[tool];
  const [program, ...args] = probe;
  const [, major = 0, minor = 0] = /\b(\d+)(?:\.(\d+))?\b/.exec(ask(program, ...args).stdout ?? '') ?? [];
  if (Number(major) > least[0] || (Number(major) === least[0] && Number(minor) >= least[1])) return;
  const installer = ['micromamba', 'conda'].find((candidate) => ask(candidate, '--version').status === 0);
  if (!installer)
    throw new UsageError(`The local pipeline needs ${name}. Install it, or install micromamba and run this again.`);
  const directory = await installOnce(tool, conda, (target) =>
    runTool(installer, [
      'create',
      '-y',
      '-q',
      '-p',
      join(target, 'env'),
      '--override-channels',
      '-c',
      'conda-forge',
      conda,
    ]),
  );
  process.env.PATH = [join(directory, 'env', 'bin'), process.env.PATH].join(delimiter);
};

/** The `bin` folder of a virtual environment that holds `requirements`, each such as `cfn-lint==1.40.0`. */
export const pythonEnvironment = async (name: string, requirements: readonly string[]): Promise<string> => {
  const directory = await installOnce(name, requirements, async (target) => {
    await requireTool('python');
    await runTool('python3', ['-m', 'venv', target]);
    await runTool(join(target, 'bin', 'pip'), ['install', '--quiet', '--disable-pip-version-check', ...requirements]);
  });
  return join(directory, 'bin');
};

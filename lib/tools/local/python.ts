import { join } from 'node:path';
import { installOnce, runTool } from './install.ts';
import { requireTool } from './tools.ts';

/** The `bin` folder of a virtual environment that holds `requirements`, each such as `cfn-lint==1.40.0`. */
export const pythonEnvironment = async (name: string, requirements: readonly string[]): Promise<string> => {
  const directory = await installOnce(name, requirements, async (target) => {
    await requireTool('python');
    await runTool('python3', ['-m', 'venv', target]);
    await runTool(join(target, 'bin', 'pip'), ['install', '--quiet', '--disable-pip-version-check', ...requirements]);
  });
  return join(directory, 'bin');
};

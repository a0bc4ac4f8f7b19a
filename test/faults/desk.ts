// The operator's side: a configuration file to mend, and the `wardwire` command.
import { execFile } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { modulePath } from '../../lib/core/paths.ts';

export const openDesk = async () => {
  const directory = await mkdtemp(join(tmpdir(), 'wardwire-faults-'));
  const [configFile, devFile] = [join(directory, 'wardwire.config.ts'), join(directory, 'dev.json')];
  const configure = (feed) => writeFile(configFile, `export default { feeds: { WARD: ${JSON.stringify(feed)} } };`);
  await configure({});
  return {
    configFile,
    configure,
    attach: (pipeline) => writeFile(devFile, JSON.stringify({ ...pipeline.api, pid: process.pid })),

    /** Runs `replay` or `reprocess`, and gives how many records it sent. */
    async resend(...args) {
      const command = [modulePath('lib/tools/cli/main'), ...args, '--yes', '--json', '--local'];
      const env = { ...process.env, WARDWIRE_DEV_FILE: devFile };
      const { stdout } = await promisify(execFile)(process.execPath, command, { env });
      return JSON.parse(stdout).chosen;
    },

    close: () => rm(directory, { recursive: true }),
  };
};

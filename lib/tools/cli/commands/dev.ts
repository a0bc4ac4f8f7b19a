import { resolve } from 'node:path';
import { createClient } from '../../../api/client/client.ts';
import { announceDev } from '../../../api/client/dev-endpoint.ts';
import { startConsole } from '../../console/server.ts';
import { watchModule } from '../../local/watch.ts';
import { remark } from '../../text/terminal.ts';
import { type ExitCode, untilInterrupted, type Values } from '../command.ts';
import { showActivity } from '../local/activity.ts';
import { LOCAL_OPTIONS } from '../local/options.ts';
import { type Session, withSession } from '../local/session.ts';

export const operands = '[FILE...]';

export const description = `\
Starts the whole pipeline on a local Kafka, sends any files, serves the console, and stays up until Ctrl-C. Other
commands, such as send, status and trace, find it by themselves. When wardwire.config.ts is saved it deploys again,
keeping topics, subscriptions and errors. Nothing is kept after it stops.`;

export const OPTIONS = LOCAL_OPTIONS;

const reload = async ({ pipeline }: Session): Promise<void> => {
  remark('The configuration has changed. Deploying it');
  try {
    await pipeline.reload();
    remark('Deployed');
  } catch (error) {
    console.error(`Not deployed, so the earlier configuration runs on. ${(error as Error).message}`);
  }
};

export const run = async (values: Values<typeof OPTIONS>, files: string[]): Promise<ExitCode> => {
  // The watch begins before the configuration is first read, so that a save during the slow start is not missed.
  using watcher = await watchModule(resolve(values.config ?? 'wardwire.config.ts'));
  return await withSession(values, files, async (session): Promise<ExitCode> => {
    await using stack = new AsyncDisposableStack();
    stack.adopt(showActivity(session), (activity) => activity.stop());
    await stack.use(watcher).follow(() => reload(session));
    stack.defer(announceDev(session.pipeline.api));
    const api = createClient(session.pipeline.api);
    const page = await startConsole({ ...api, name: 'the local pipeline' });
    stack.defer(page.stop);
    remark(`The console is at ${page.url}`);
    remark('Ready. Try `wardwire send FILE` or `wardwire status` in another terminal. Ctrl-C stops it');
    for (const { where, reason } of (await session.send(api)).refused) remark(`${where}: ${reason}`);
    await untilInterrupted();
    return 0;
  });
};

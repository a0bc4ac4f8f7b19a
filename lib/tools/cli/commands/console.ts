import { connect } from '../../../api/client/connect.ts';
import { startConsole } from '../../console/server.ts';
import { printJson, remark } from '../../text/terminal.ts';
import { type ExitCode, untilInterrupted, type Values } from '../command.ts';
import { PIPELINE_OPTIONS, parseWholeNumber } from '../operating/options.ts';

export const description = `\
Serves a page on this computer that shows a pipeline's rates, messages, errors and subscriptions, until Ctrl-C.
Whoever has the link that it prints acts with your permissions. It changes a deployed stack only if that is named.`;

export const OPTIONS = {
  port: { value: 'N', help: 'Listen on this port of 127.0.0.1, and not on a free one' },
  ...PIPELINE_OPTIONS,
} as const;

export const run = async (values: Values<typeof OPTIONS>): Promise<ExitCode> => {
  const port = parseWholeNumber('port', values.port ?? '0', 0, 65_535);
  const pipeline = await connect(values);
  const { url, stop } = await startConsole(pipeline, port);
  const stopped = untilInterrupted();
  remark(`The console for ${pipeline.name} is at this link until Ctrl-C. Keep the link to yourself.`);
  if (pipeline.kind === 'assumed') remark('It only reads. To change the stack from it, start it with --stack.');
  if (values.json) printJson({ url });
  else console.log(url);
  await stopped;
  await stop();
  return 0;
};

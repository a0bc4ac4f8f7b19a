import { connect } from '../../../api/client/connect.ts';
import { startConsole } from '../../console/server.ts';
import { printJson, remark } from '../../text/terminal.ts';
import { type ExitCode, parseOptions } from '../command.ts';
import { untilInterrupted } from '../interrupt.ts';
import { PIPELINE_HELP, PIPELINE_OPTIONS, parseWholeNumber, refuseExtra } from '../operating/options.ts';

export const help = `Usage: wardwire console [OPTIONS]

Serves a page on this computer that shows a pipeline's rates, messages, errors and subscriptions, until Ctrl-C.
Whoever has the link that it prints acts with your permissions. It changes a deployed stack only if that is named.

  --port N          Listen on this port of 127.0.0.1, and not on a free one
${PIPELINE_HELP}`;

export const run = async (args: string[]): Promise<ExitCode> => {
  const { values, positionals } = parseOptions(args, { ...PIPELINE_OPTIONS, port: { type: 'string', default: '0' } });
  refuseExtra(positionals);
  const port = parseWholeNumber('port', values.port, 0, 65_535);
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

import { UsageError } from '../../../core/errors.ts';
import { printJson } from '../../text/terminal.ts';
import { type ExitCode, parseOptions } from '../command.ts';
import { connectToChange } from '../operating/confirm.ts';
import { PIPELINE_HELP, PIPELINE_OPTIONS, refuseExtra } from '../operating/options.ts';

export const help = `Usage: wardwire give-up STAGE [OPTIONS]

A partition waits when several records in a row fail at one step of a stage or route, since that looks like an outage.
This says that the records are at fault. The partitions that wait now send each record that keeps failing there to the
error topic, until the step next succeeds. \`wardwire replay\` brings them back.

${PIPELINE_HELP}`;

export const run = async (args: string[]): Promise<ExitCode> => {
  const { values, positionals } = parseOptions(args, PIPELINE_OPTIONS);
  const [stage, ...extra] = positionals;
  if (!stage) throw new UsageError('name a stage or route, as in `wardwire give-up store`');
  refuseExtra(extra);
  const pipeline = await connectToChange(values);
  const done = await pipeline.call('change/give-up', { stage });
  if (values.json) printJson(done);
  else console.log(`Any partition of ${stage} that waits on ${pipeline.name} now gives its failing records up.`);
  return 0;
};

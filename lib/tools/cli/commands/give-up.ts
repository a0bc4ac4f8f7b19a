import { UsageError } from '../../../core/errors.ts';
import { printJson } from '../../text/terminal.ts';
import type { ExitCode, Values } from '../command.ts';
import { connectToChange } from '../operating/confirm.ts';
import { PIPELINE_OPTIONS } from '../operating/options.ts';

export const operands = '[STAGE]';

export const forms = ['STAGE [options]'];

export const description = `\
A partition waits when several records in a row fail at one step of a stage or route, since that looks like an outage.
This says that the records are at fault. The partitions that wait now send each record that keeps failing there to the
error topic, until the step next succeeds. \`wardwire replay\` brings them back.`;

export const OPTIONS = PIPELINE_OPTIONS;

export const run = async (values: Values<typeof OPTIONS>, [stage]: string[]): Promise<ExitCode> => {
  if (!stage) throw new UsageError('name a stage or route, as in `wardwire give-up store`');
  const pipeline = await connectToChange(values);
  const done = await pipeline.call('change/give-up', { stage });
  if (values.json) printJson(done);
  else console.log(`Any partition of ${stage} that waits on ${pipeline.name} now gives its failing records up.`);
  return 0;
};

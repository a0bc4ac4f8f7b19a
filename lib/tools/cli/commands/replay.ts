import { connect } from '../../../api/client/connect.ts';
import { planReplay } from '../../../api/client/resend.ts';
import { UsageError } from '../../../core/errors.ts';
import { PERIOD_HELP, PERIOD_OPTIONS, parsePeriod } from '../../text/time.ts';
import { type ExitCode, parseOptions } from '../command.ts';
import { CONFIRM_HELP, CONFIRM_OPTIONS, carryOut } from '../operating/confirm.ts';
import { PIPELINE_HELP, PIPELINE_OPTIONS } from '../operating/options.ts';

export const help = `Usage: wardwire replay [ID...] [OPTIONS]

Sends failed records back to the stage that failed, and marks their errors as replayed. It counts first, and asks.
A message takes its place in the chart by its time. A notification sends its resource's newest state, or nothing.

  --cause CODE      The open errors of this cause
  --stage NAME      The open errors of this stage
${PERIOD_HELP}
  --all             Every open error
  --out-of-order    Also replay another system's events that have left their topic, although they may be stale
${CONFIRM_HELP}
${PIPELINE_HELP}`;

export const run = async (args: string[]): Promise<ExitCode> => {
  const { values, positionals: ids } = parseOptions(args, {
    ...PIPELINE_OPTIONS,
    ...PERIOD_OPTIONS,
    ...CONFIRM_OPTIONS,
    cause: { type: 'string' },
    stage: { type: 'string' },
    all: { type: 'boolean' },
    'out-of-order': { type: 'boolean' },
  });
  const { cause, stage, since, until, all } = values;
  if (!(ids.length || cause || stage || since || until || all))
    throw new UsageError('name errors by id, --cause, --stage, --since or --until, or take them --all');
  const options = { ids, cause, stage, ...parsePeriod(values), outOfOrder: values['out-of-order'] };
  const pipeline = await connect(values);
  return carryOut(pipeline, await planReplay(pipeline, options), { noun: 'open error', verb: 'replay' }, values);
};

import { connect } from '../../../api/client/connect.ts';
import { planReprocess } from '../../../api/client/resend.ts';
import { UsageError } from '../../../core/errors.ts';
import { PERIOD_HELP, PERIOD_OPTIONS, parsePeriod } from '../../text/time.ts';
import { type ExitCode, parseOptions } from '../command.ts';
import { CONFIRM_HELP, CONFIRM_OPTIONS, carryOut } from '../operating/confirm.ts';
import { PIPELINE_HELP, PIPELINE_OPTIONS, refuseExtra } from '../operating/options.ts';

export const help = `Usage: wardwire reprocess [OPTIONS]

Converts earlier messages again under the present configuration. Subscribers are told of what that changes in the
charts. It counts first, and asks.

  --feed NAME       The messages of this feed, as \`wardwire status\` names it
  --patient ID      The messages of this patient, by the identifier alone or as AUTHORITY|ID
${PERIOD_HELP}
  --quiet           Fill the charts after an upgrade, without telling subscribers again
${CONFIRM_HELP}
${PIPELINE_HELP}`;

export const run = async (args: string[]): Promise<ExitCode> => {
  const { values, positionals } = parseOptions(args, {
    ...PIPELINE_OPTIONS,
    ...PERIOD_OPTIONS,
    ...CONFIRM_OPTIONS,
    feed: { type: 'string' },
    patient: { type: 'string' },
    quiet: { type: 'boolean' },
  });
  refuseExtra(positionals);
  const { feed, patient, since, until, quiet } = values;
  if (!(feed || patient || since || until))
    throw new UsageError('name messages by --feed, --patient, --since or --until');
  const options = { feed, patient, quiet, ...parsePeriod(values) };
  const pipeline = await connect(values);
  return carryOut(pipeline, await planReprocess(pipeline, options), { noun: 'message', verb: 'reprocess' }, values);
};

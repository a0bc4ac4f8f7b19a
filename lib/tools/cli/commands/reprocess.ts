import { connect } from '../../../api/client/connect.ts';
import { planReprocess } from '../../../api/client/resend.ts';
import { UsageError } from '../../../core/errors.ts';
import { parsePeriod } from '../../text/time.ts';
import type { ExitCode, Values } from '../command.ts';
import { CONFIRM_OPTIONS, carryOut } from '../operating/confirm.ts';
import { PERIOD_OPTIONS, PIPELINE_OPTIONS } from '../operating/options.ts';

export const description = `\
Converts earlier messages again under the present configuration. Subscribers are told of what that changes in the
charts. It counts first, and asks.`;

export const OPTIONS = {
  feed: { value: 'NAME', help: 'The messages of this feed, as `wardwire status` names it' },
  patient: { value: 'ID', help: 'The messages of this patient, by the identifier alone or as AUTHORITY|ID' },
  ...PERIOD_OPTIONS,
  quiet: { help: 'Fill the charts after an upgrade, without telling subscribers again' },
  ...CONFIRM_OPTIONS,
  ...PIPELINE_OPTIONS,
} as const;

export const run = async (values: Values<typeof OPTIONS>): Promise<ExitCode> => {
  const { feed, patient, since, until, quiet } = values;
  if (!(feed || patient || since || until))
    throw new UsageError('name messages by --feed, --patient, --since or --until');
  const options = { feed, patient, quiet, ...parsePeriod(values) };
  const pipeline = await connect(values);
  return carryOut(pipeline, await planReprocess(pipeline, options), { noun: 'message', verb: 'reprocess' }, values);
};

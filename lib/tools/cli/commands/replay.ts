import { connect } from '../../../api/client/connect.ts';
import { planReplay } from '../../../api/client/resend.ts';
import { UsageError } from '../../../core/errors.ts';
import { parsePeriod } from '../../text/time.ts';
import type { ExitCode, Values } from '../command.ts';
import { CONFIRM_OPTIONS, carryOut } from '../operating/confirm.ts';
import { PERIOD_OPTIONS, PIPELINE_OPTIONS } from '../operating/options.ts';

export const operands = '[ID...]';

export const description = `\
Sends failed records back to the stage that failed, and marks their errors as replayed. It counts first, and asks.
A message takes its place in the chart by its time. A notification sends its resource's newest state, or nothing.`;

export const OPTIONS = {
  cause: { value: 'CODE', help: 'The open errors of this cause' },
  stage: { value: 'NAME', help: 'The open errors of this stage' },
  ...PERIOD_OPTIONS,
  all: { help: 'Every open error' },
  'out-of-order': {
    help: "Also replay another system's events that have left their topic, although they may be stale",
  },
  ...CONFIRM_OPTIONS,
  ...PIPELINE_OPTIONS,
} as const;

export const run = async (values: Values<typeof OPTIONS>, ids: string[]): Promise<ExitCode> => {
  const { cause, stage, since, until, all } = values;
  if (!(ids.length || cause || stage || since || until || all))
    throw new UsageError('name errors by id, --cause, --stage, --since or --until, or take them --all');
  const options = { ids, cause, stage, ...parsePeriod(values), outOfOrder: values['out-of-order'] };
  const pipeline = await connect(values);
  return carryOut(pipeline, await planReplay(pipeline, options), { noun: 'open error', verb: 'replay' }, values);
};

import type { Identifier } from 'fhir/r4.d.ts';
import { connect } from '../../../api/client/connect.ts';
import { UsageError } from '../../../core/errors.ts';
import { formatTable, printJson, remark } from '../../text/terminal.ts';
import { formatTime } from '../../text/time.ts';
import { type ExitCode, parseOptions } from '../command.ts';
import { PIPELINE_HELP, PIPELINE_OPTIONS, refuseExtra } from '../operating/options.ts';

export const help = `Usage: wardwire patient conflicts [OPTIONS]

Lists the record numbers that a message gives one patient, and that were not joined because birth date, sex or given
name differ or are missing. A merge from the sender joins them, and so does a message whose demographics agree.

${PIPELINE_HELP}`;

const describe = (number: Identifier | undefined): string => `${number?.system}|${number?.value}`;

export const run = async (args: string[]): Promise<ExitCode> => {
  const { values, positionals } = parseOptions(args, PIPELINE_OPTIONS);
  const [action, ...extra] = positionals;
  if (action !== 'conflicts') throw new UsageError('say what to do: conflicts');
  refuseExtra(extra);
  const { conflicts, isPartial } = await (await connect(values)).call('read/conflicts', {});
  conflicts.sort((a, b) => a.at - b.at);
  const rows = conflicts.map(({ at, numbers }) => [formatTime(at), ...numbers.map(describe)]);
  if (values.json) for (const conflict of conflicts) printJson(conflict);
  else
    console.log(rows.length ? formatTable(['SINCE', 'FILED UNDER', 'NOT JOINED TO'], rows) : 'There are no conflicts.');
  if (isPartial) remark('There are more than these.');
  return 0;
};

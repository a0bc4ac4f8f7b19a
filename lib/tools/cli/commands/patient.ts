import type { Identifier } from 'fhir/r4.d.ts';
import { connect } from '../../../api/client/connect.ts';
import { UsageError } from '../../../core/errors.ts';
import { formatTable, printJson, remark } from '../../text/terminal.ts';
import { formatTime } from '../../text/time.ts';
import type { ExitCode, Values } from '../command.ts';
import { PIPELINE_OPTIONS } from '../operating/options.ts';

export const operands = '[ACTION]';

export const forms = ['conflicts [options]'];

export const description = `\
Lists the record numbers that a message gives one patient, and that were not joined because birth date, sex or given
name differ or are missing. A merge from the sender joins them, and so does a message whose demographics agree.`;

export const OPTIONS = PIPELINE_OPTIONS;

const describe = (number: Identifier | undefined): string => `${number?.system}|${number?.value}`;

export const run = async (values: Values<typeof OPTIONS>, [action]: string[]): Promise<ExitCode> => {
  if (action !== 'conflicts') throw new UsageError('say what to do: conflicts');
  const { conflicts, isPartial } = await (await connect(values)).call('read/conflicts', {});
  conflicts.sort((a, b) => a.at - b.at);
  const rows = conflicts.map(({ at, numbers }) => [formatTime(at), ...numbers.map(describe)]);
  if (values.json) for (const conflict of conflicts) printJson(conflict);
  else
    console.log(rows.length ? formatTable(['SINCE', 'FILED UNDER', 'NOT JOINED TO'], rows) : 'There are no conflicts.');
  if (isPartial) remark('There are more than these.');
  return 0;
};

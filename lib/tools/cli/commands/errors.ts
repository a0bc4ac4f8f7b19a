import type { ApiClient, Output } from '../../../api/client/client.ts';
import { connect } from '../../../api/client/connect.ts';
import { describeErrors, errorWithId, filterErrors, groupErrors, listErrors } from '../../../api/client/errors.ts';
import { UsageError } from '../../../core/errors.ts';
import type { ErrorSummary } from '../../../pipeline/errors/archive.ts';
import { formatPosition } from '../../../runtime/kafka/span.ts';
import { formatBlock, formatCount, formatFields, formatTable, printJson, remark } from '../../text/terminal.ts';
import { formatTime, parsePeriod } from '../../text/time.ts';
import { describeMessage, formatValue, patientOf } from '../../text/views.ts';
import type { ExitCode, Values } from '../command.ts';
import { PERIOD_OPTIONS, PIPELINE_OPTIONS, parseWholeNumber, refuseOptions } from '../operating/options.ts';

export const operands = '[ACTION] [ID]';

export const forms = ['[list] [options]', 'show ID [--raw]'];

export const description = `\
list groups the open errors by cause. show prints one with the record that failed; the beginning of an id will do.`;

export const OPTIONS = {
  each: { help: 'List single errors. So do --cause and --last' },
  cause: { value: 'CODE', help: 'Only this cause' },
  stage: { value: 'NAME', help: 'Only this stage' },
  all: { help: 'Also those that were replayed' },
  last: { value: 'N', help: 'Of single errors, the newest N (default: 50)' },
  ...PERIOD_OPTIONS,
  raw: { help: "Write only the record's original bytes, to a file or a pipe" },
  ...PIPELINE_OPTIONS,
} as const;

const timeOf = (iso: string) => formatTime(Date.parse(iso));

const printGroups = async (pipeline: ApiClient, errors: readonly ErrorSummary[], { json }: Values<typeof OPTIONS>) => {
  const groups = await groupErrors(pipeline, errors);
  if (json) return groups.forEach(printJson);
  const rows = groups.map(({ count, stage, code, lastAt, newest }) => [
    count,
    stage,
    code,
    timeOf(lastAt),
    newest.id,
    newest.message,
  ]);
  console.log(formatTable(['COUNT', 'STAGE', 'CAUSE', 'LAST', 'NEWEST ID', 'ITS MESSAGE'], rows));
};

const printEach = async (pipeline: ApiClient, errors: readonly ErrorSummary[], values: Values<typeof OPTIONS>) => {
  const shown = errors.slice(-parseWholeNumber('last', values.last ?? '50', 1, 1_000_000));
  const described = (await describeErrors(pipeline, shown)).map((error, index) => ({ ...error, ...shown[index] }));
  const rows = described.map(({ id, failedAt, stage, code, isReplayed, about, message }) => [
    id,
    timeOf(failedAt),
    stage,
    isReplayed ? `${code} (replayed)` : code,
    patientOf(about.key),
    about.controlId,
    message,
  ]);
  if (values.json) described.forEach(printJson);
  else console.log(formatTable(['ID', 'TIME', 'STAGE', 'CAUSE', 'PATIENT', 'CONTROL ID', 'MESSAGE'], rows));
  if (shown.length < errors.length)
    remark(`These are the newest of ${formatCount(errors.length, 'error')}. --last shows more.`);
};

const list = async (values: Values<typeof OPTIONS>): Promise<ExitCode> => {
  refuseOptions('list', values, ['raw']);
  const filter = { ...parsePeriod(values), cause: values.cause, stage: values.stage };
  const pipeline = await connect(values);
  const errors = filterErrors(await listErrors(pipeline, filter), filter).filter(
    ({ isReplayed }) => values.all || !isReplayed,
  );
  if (!errors.length) remark(`There are no ${values.all ? '' : 'open '}errors.`);
  else await (values.each || values.cause || values.last ? printEach : printGroups)(pipeline, errors, values);
  return 0;
};

const writeRaw = async (pipeline: ApiClient, error: ErrorSummary): Promise<ExitCode> => {
  for (let from: number | undefined = 0; from !== undefined; ) {
    const part: Output<'read/error-bytes'> = await pipeline.call('read/error-bytes', { error, from });
    process.stdout.write(Buffer.from(part.base64, 'base64'));
    from = part.next;
  }
  return 0;
};

const show = async (id: string, values: Values<typeof OPTIONS>): Promise<ExitCode> => {
  refuseOptions('show', values, ['each', 'cause', 'stage', 'last', 'since', 'until']);
  if (values.raw) refuseOptions('--raw', values, ['json']);
  if (values.raw && process.stdout.isTTY) throw new UsageError('--raw writes to a file or a pipe, not to a terminal');
  const pipeline = await connect(values);
  const summary = errorWithId(await listErrors(pipeline), id);
  if (values.raw) return writeRaw(pipeline, summary);
  const error = { ...summary, ...(await pipeline.call('read/error', summary)) };
  const { record } = error;
  const fields = formatFields({
    Error: `${error.id} (${error.isReplayed ? 'replayed' : 'open'})`,
    Time: timeOf(error.failedAt),
    Stage: error.stage,
    Cause: `${error.code}: ${error.message}`,
    Position: error.position,
    About: describeMessage(record.message ?? { key: record.key }) || undefined,
    Record: formatPosition(error.source),
  });
  const answer = error.detail ? `\n\nThe destination's answer:\n${formatBlock(error.detail)}` : '';
  if (values.json) printJson(error);
  else console.log(`${fields}\n\n${formatValue(record, true)}${answer}`);
  return 0;
};

export const run = async (values: Values<typeof OPTIONS>, [action = 'list', id]: string[]): Promise<ExitCode> => {
  if (action === 'show' && id) return show(id, values);
  if (action === 'list' && id === undefined) return list(values);
  throw new UsageError('write `wardwire errors list` or `wardwire errors show ID`');
};

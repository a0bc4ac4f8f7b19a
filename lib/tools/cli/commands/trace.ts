import type { Bundle } from 'fhir/r4.d.ts';
import { connect } from '../../../api/client/connect.ts';
import { findMessages, type Trace, traceMessages } from '../../../api/client/trace.ts';
import type { RecordView } from '../../../api/records.ts';
import { UsageError } from '../../../core/errors.ts';
import { formatBlock, formatCount, formatTable, printable, printJson, remark } from '../../text/terminal.ts';
import { parsePeriod } from '../../text/time.ts';
import { cellsOf, formatHeading, formatValue } from '../../text/views.ts';
import type { ExitCode, Values } from '../command.ts';
import { PERIOD_OPTIONS, PIPELINE_OPTIONS, parseWholeNumber } from '../operating/options.ts';

export const operands = '[ID]';

export const forms = ['ID | --patient ID | --control-id ID [options]'];

export const description = `\
Follows messages through the pipeline: each with its bundle, its matches and its deliveries. A bare ID is tried as
both a patient and a control id. Exits 1 when no message is found.`;

export const OPTIONS = {
  patient: { value: 'ID', help: "The patient's identifier, alone or as AUTHORITY|ID" },
  'control-id': { value: 'ID', help: 'MSH-10' },
  last: { value: 'N', default: '10', help: 'Show the newest N messages' },
  full: { help: 'Print each message and bundle whole' },
  ...PERIOD_OPTIONS,
  ...PIPELINE_OPTIONS,
} as const;

const summarize = ({ value, isTruncated }: RecordView): string => {
  if (isTruncated) return 'too large to list';
  const { entry = [] } = JSON.parse(value) as Bundle;
  const types = Map.groupBy(entry, ({ resource, request }) => resource?.resourceType ?? request?.method);
  return [...types].map(([type, { length }]) => `${length} ${type}`).join(', ');
};

const formatBundle = (bundle: RecordView, isFull: boolean | undefined): string => {
  try {
    return isFull ? `  Bundle:\n${formatValue(bundle, true)}` : `  Bundle: ${printable(summarize(bundle))}`;
  } catch {
    // Another producer may have written anything to that topic.
    return `  Bundle:\n${formatValue(bundle, isFull)}`;
  }
};

const formatTrace = ({ origin, record, bundle, steps }: Trace, isFull: boolean | undefined): string =>
  [
    record ? `${formatHeading(record)}\n${formatValue(record, isFull)}` : printable(`${origin} has left its topic`),
    bundle && formatBundle(bundle, isFull),
    steps.length
      ? `  Steps:\n${formatBlock(formatTable(['TIME', 'STAGE', 'RESULT', 'RESOURCE', 'DETAIL'], steps.map(cellsOf)))}`
      : '  No stage has finished with it yet. `wardwire status` shows the lag.',
  ]
    .filter(Boolean)
    .join('\n');

export const run = async (values: Values<typeof OPTIONS>, [id]: string[]): Promise<ExitCode> => {
  if ([id, values.patient, values['control-id']].filter(Boolean).length !== 1)
    throw new UsageError('name one patient or one control id, as in `wardwire trace --patient 12345`');
  const last = parseWholeNumber('last', values.last, 1, 1000);
  const query = { ...parsePeriod(values), patient: values.patient ?? id, controlId: values['control-id'] ?? id };

  const pipeline = await connect(values);
  const found = await findMessages(pipeline, query);
  if (!found.length) {
    remark(`No such message is in the topics of ${pipeline.name}. Ids are matched exactly, letter case too.`);
    return 1;
  }
  const traces = await traceMessages(pipeline, found.slice(-last));
  if (values.json) traces.forEach(printJson);
  else console.log(traces.map((trace) => formatTrace(trace, values.full)).join('\n\n'));
  if (found.length > last)
    remark(`These are the newest of ${formatCount(found.length, 'message')}. --last shows more.`);
  return 0;
};

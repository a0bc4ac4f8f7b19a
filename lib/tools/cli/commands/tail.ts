import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../../../api/client/connect.ts';
import { UsageError } from '../../../core/errors.ts';
import { TOPIC_ROLES } from '../../../pipeline/topology/stages.ts';
import type { Span } from '../../../runtime/kafka/span.ts';
import { printJson, remark } from '../../text/terminal.ts';
import { parsePeriod } from '../../text/time.ts';
import { formatHeading, formatValue } from '../../text/views.ts';
import type { ExitCode, Values } from '../command.ts';
import { PERIOD_OPTIONS, PIPELINE_OPTIONS, parseWholeNumber } from '../operating/options.ts';

export const operands = '[TOPIC]';

export const forms = ['TOPIC [options]'];

export const description = `\
Prints a topic's newest records. It joins no group and commits no offset. TOPIC is a name, or one of these:
${TOPIC_ROLES.join(', ')}.`;

export const OPTIONS = {
  last: { value: 'N', short: 'n', help: 'The newest N records (default: 10; with --since, all)' },
  follow: { short: 'f', help: 'Go on printing as records arrive' },
  full: { help: 'Print each value whole' },
  ...PERIOD_OPTIONS,
  ...PIPELINE_OPTIONS,
} as const;

const POLL_MS = 1000;

export const run = async (values: Values<typeof OPTIONS>, [topic]: string[]): Promise<ExitCode> => {
  if (!topic) throw new UsageError('name a topic, as in `wardwire tail hl7v2`');
  if (values.follow && values.until) throw new UsageError('--follow cannot go with --until');
  const period = parsePeriod(values);
  const count = values.last ?? (values.since ? undefined : '10');
  const last = count === undefined ? undefined : parseWholeNumber('last', count, 0, 1000);

  const pipeline = await connect(values);
  let cursor: Span[] | undefined;
  let printed = 0;
  while (true) {
    const page = await pipeline.call('read/tail', { topic, last, cursor, ...period });
    for (const record of page.records)
      if (values.json) printJson(record);
      else console.log(`${formatHeading(record)}\n${formatValue(record, values.full)}`);
    printed += page.records.length;
    cursor = page.cursor;
    if (page.hasMore) continue;
    if (!values.follow) break;
    await sleep(POLL_MS);
  }
  if (!printed) remark(`${topic} has no such record.`);
  return 0;
};

import { builtInStage } from '../../../pipeline/topology/stages.ts';
import type { AuditRecord } from '../../../runtime/kafka/audit.ts';
import { GroupConsumer } from '../../local/kafka/consumer.ts';
import { printable } from '../../text/terminal.ts';
import { cellsOf } from '../../text/views.ts';
import type { Session } from './session.ts';

/** Past this many lines, a batch is only counted. */
const LINES_A_BATCH = 20;

const linesOf = ({ entries, ...batch }: AuditRecord): string[] => {
  const isQuiet = builtInStage(batch.stage)?.isQuiet;
  const shown = entries.filter(({ result, note }) => result === 'failed' || (!isQuiet && note));
  const lines = shown.slice(0, LINES_A_BATCH).map((entry) => {
    const [time, stage = '', ...rest] = cellsOf({ ...batch, ...entry });
    return [time, stage.padEnd(9), entry.note?.type, entry.note?.controlId, ...rest].filter(Boolean).join('  ');
  });
  return shown.length > LINES_A_BATCH
    ? [...lines, `… and ${shown.length - LINES_A_BATCH} more in ${batch.stage}`]
    : lines;
};

/** Prints a line for each message, delivery and failure as it happens. */
export const showActivity = ({ pipeline, operator }: Session): Pick<GroupConsumer, 'stop'> =>
  new GroupConsumer({
    topic: operator.settings.topics.audit,
    groupId: 'wardwire-dev',
    connect: async () => pipeline.cluster.connect(),
    onRecords: (_, messages) => {
      for (const { value } of messages)
        for (const line of value?.length ? linesOf(JSON.parse(value.toString())) : []) console.log(printable(line));
    },
    // The stages' own pollers already report trouble with Kafka.
    onError: () => {},
  });

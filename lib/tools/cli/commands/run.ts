import { EXAMPLE_ERRORS } from '../../local/example.ts';
import { takeStock } from '../../local/outcome.ts';
import { formatCount, remark } from '../../text/terminal.ts';
import type { ExitCode, Values } from '../command.ts';
import { LOCAL_OPTIONS } from '../local/options.ts';
import { withSession } from '../local/session.ts';
import { settle } from '../local/settle.ts';
import { formatSummary } from '../local/summary.ts';

export const operands = '[FILE...]';

export const description = `\
Starts the whole pipeline on a local Kafka, sends the files, waits until each message is delivered or archived as an
error, says what became of them and stops. After five minutes with no progress it lists what is left, and exits 1.
With no arguments it runs the example. Otherwise no FILE, or -, is stdin.`;

export const OPTIONS = LOCAL_OPTIONS;

export const run = async (given: Values<typeof OPTIONS>, named: string[]): Promise<ExitCode> => {
  const isBare = !named.length && Object.values(given).every((value) => value === undefined);
  const values = isBare ? { ...given, example: true } : given;
  const files = named.length || values.example || values.produce ? named : ['-'];
  return withSession(values, files, async ({ pipeline, operator, subscriptionIds, held, send }) => {
    if (files.includes('-') && process.stdin.isTTY) remark('Reading messages from stdin. End them with Ctrl-D');
    const { sent, refused } = await send();
    if (files.length || values.example) remark(`Sent ${formatCount(sent, 'message')}`);
    const left = await settle(operator);
    const outcome = await takeStock(operator);
    console.log(formatSummary({ refused, left, subscriptionIds, held, ...outcome }));
    const isAccountedFor = !left && outcome.messages.unfinished === 0;
    const faults = refused.length + outcome.errors.length + pipeline.denials.length;
    return isAccountedFor && faults <= (values.example ? EXAMPLE_ERRORS : 0) ? 0 : 1;
  });
};

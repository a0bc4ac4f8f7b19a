import { sendMessages } from '../../../api/client/send.ts';
import type { OutageError } from '../../../core/errors.ts';
import { formatCount, printable, printJson, remark } from '../../text/terminal.ts';
import type { ExitCode, Values } from '../command.ts';
import { connectToChange } from '../operating/confirm.ts';
import { PIPELINE_OPTIONS } from '../operating/options.ts';
import { createProgress } from '../operating/progress.ts';
import { messagesIn, sizeOf } from '../streams.ts';

export const operands = '[FILE...]';

export const description = `\
Sends HL7 v2 messages to a running pipeline, in order. A file may hold any number, plain, in a batch or in MLLP
frames. No FILE, or -, is stdin. Text that is no message is refused here; a faulty message is sent, and then appears
in \`wardwire errors\`.`;

export const OPTIONS = PIPELINE_OPTIONS;

/** How long an outage is waited out for a pipe, which unlike a file cannot be read again. */
const PATIENCE_SECONDS = 30;

export const run = async (values: Values<typeof OPTIONS>, named: string[]): Promise<ExitCode> => {
  const files = named.length ? named : ['-'];
  const sizes = await Promise.all(files.map(sizeOf));
  const pipeline = await connectToChange(values);
  const hasPipe = sizes.includes(undefined);
  const progress = createProgress(hasPipe ? undefined : sizes.reduce((sum = 0, size = 0) => sum + size));
  const totals = { sent: 0, refused: 0, bytes: 0 };
  let lastSent: string | undefined;

  const refuse = (where: string, reason: string) => {
    totals.refused++;
    progress.clear();
    remark(`wardwire: ${where}: ${reason}`);
  };
  // As a failed export leaves it.
  for (const file of files.filter((_, index) => sizes[index] === 0)) refuse(file, 'the file is empty');
  const howFar = () =>
    lastSent ? `Sent ${formatCount(totals.sent, 'message')}, up to ${lastSent}.` : 'No message is known to be sent.';
  let isWaiting = false;
  const keepsTrying = (outage: OutageError, waitedMs: number) => {
    progress.clear();
    if (!isWaiting) remark(`wardwire: ${outage.message}. ${howFar()} Trying on for ${PATIENCE_SECONDS} seconds`);
    isWaiting = true;
    return waitedMs < PATIENCE_SECONDS * 1000;
  };
  const failed = new AbortController();
  try {
    await sendMessages(
      pipeline,
      messagesIn(files, refuse, failed.signal),
      ({ bytes, where }, refusal) => {
        if (isWaiting) remark('Sending again.');
        isWaiting = false;
        if (refusal) return refuse(where, refusal);
        totals.sent++;
        totals.bytes += bytes.length;
        lastSent = where;
        progress.show(totals.sent, totals.bytes);
      },
      { keepsTrying: hasPipe ? keepsTrying : undefined, onFailure: () => failed.abort() },
    );
  } catch (error) {
    progress.clear();
    remark(`Stopped. ${howFar()} A message that is sent twice keeps its id, so it is safe to start again.`);
    if (values.json) printJson(totals);
    throw error;
  }
  progress.clear();
  const refused = totals.refused ? `, and refused ${totals.refused}` : '';
  if (values.json) printJson(totals);
  else console.log(printable(`Sent ${formatCount(totals.sent, 'message')} to ${pipeline.name}${refused}.`));
  return totals.refused ? 1 : 0;
};

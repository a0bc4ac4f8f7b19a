import { createInterface } from 'node:readline/promises';
import { connect, type Guarded, notNamed, type Target } from '../../../api/client/connect.ts';
import type { Plan } from '../../../api/client/resend.ts';
import { UsageError } from '../../../core/errors.ts';
import { formatCount, printJson, remark } from '../../text/terminal.ts';
import type { ExitCode } from '../command.ts';

export const CONFIRM_OPTIONS = {
  'dry-run': { help: 'Only count' },
  yes: { short: 'y', help: 'Send without asking' },
} as const;

interface Words {
  /** What was chosen, in the singular. */
  readonly noun: string;
  readonly verb: string;
}

const agrees = async (question: string): Promise<boolean> => {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const reply = await terminal.question(`${question} [y/N] `).catch(() => '');
  terminal.close();
  return /^y(es)?$/i.test(reply.trim());
};

/** A deployed stack that nobody named is changed only if a person says so. */
const confirmTarget = async (pipeline: Guarded): Promise<void> => {
  if (pipeline.kind !== 'assumed') return;
  const question = `No \`wardwire dev\` is running. Change ${pipeline.name}?`;
  if (!process.stdin.isTTY || !(await agrees(question))) throw notNamed(pipeline);
  pipeline.confirm();
};

/** `connect`, for a command that changes something. With `--json`, it names the pipeline on stderr. */
export const connectToChange = async (options: Target & { json?: boolean | undefined }): Promise<Guarded> => {
  const pipeline = await connect(options);
  await confirmTarget(pipeline);
  if (options.json && pipeline.kind === 'named') remark(`This goes to ${pipeline.name}.`);
  return pipeline;
};

/** Shows the count, asks, and sends. */
export const carryOut = async (
  pipeline: Guarded,
  plan: Plan,
  { noun, verb }: Words,
  options: { yes?: boolean | undefined; 'dry-run'?: boolean | undefined; json?: boolean | undefined },
): Promise<ExitCode> => {
  const describe = ({ chosen, later }: Pick<Plan, 'chosen' | 'later'>) =>
    formatCount(chosen, noun) +
    (later ? `, followed by ${formatCount(later, 'later record')} so that the newest state arrives last` : '');
  const { chosen, later, expired } = plan;
  const gone = expired ? ` Only in the archive by now: ${expired}.` : '';
  const count = chosen
    ? `To ${verb} on ${pipeline.name}: ${describe(plan)}.${gone}`
    : `There is no ${noun} to ${verb}.`;
  if (options['dry-run'] || !chosen) {
    if (options.json) printJson({ isSent: false, chosen, later, expired });
    else console.log(count);
    return 0;
  }
  remark(count);
  if (pipeline.kind === 'assumed') await confirmTarget(pipeline);
  else if (!options.yes) {
    if (!process.stdin.isTTY) throw new UsageError('nothing was sent. Add --yes to send, or --dry-run to only count');
    if (!(await agrees('Go ahead?'))) {
      remark('Nothing was sent.');
      return 0;
    }
  }
  const sent = await plan.run(() => remark('Another replay is under way, or was cut short just now. Waiting for it'));
  if (sent.replayedMeanwhile)
    remark(`Left out ${formatCount(sent.replayedMeanwhile, 'error')} that had been replayed since the count.`);
  for (const { id, reason } of sent.refused) remark(`wardwire: ${id} stays open. ${reason}`);
  if (options.json) printJson({ isSent: true, ...sent });
  else console.log(`Sent ${describe(sent)}.`);
  return sent.refused.length ? 1 : 0;
};

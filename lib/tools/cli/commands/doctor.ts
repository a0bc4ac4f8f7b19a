import { UsageError } from '../../../core/errors.ts';
import { diagnose } from '../../../infra/doctor/diagnose.ts';
import type { Finding } from '../../../infra/doctor/finding.ts';
import { survey } from '../../../infra/doctor/survey.ts';
import { loadTarget, TARGET_HELP, TARGET_OPTIONS } from '../../../pipeline/config/target.ts';
import { printableLines } from '../../text/terminal.ts';
import { type ExitCode, parseOptions } from '../command.ts';

export const help = `Usage: wardwire doctor [--stack NAME] [--config FILE] [--json]

Reads a deployment with your AWS credentials, and says what is wrong and how to mend it: the stacks, the cluster, its
users and topics, the functions, their triggers and the alerts. It changes nothing. Exit 1: it found a fault.

${TARGET_HELP}
  --json         One finding a line`;

const format = ({ verdict, subject, message, fix }: Finding): string =>
  `${(verdict === 'fault' ? 'FAULT' : verdict).padEnd(9)}${subject}: ${message}${fix ? `\n${' '.repeat(9)}-> ${fix}` : ''}`;

export const run = async (args: string[]): Promise<ExitCode> => {
  const { values, positionals } = parseOptions(args, { ...TARGET_OPTIONS, json: { type: 'boolean' } });
  if (positionals.length) throw new UsageError(`name the deployment with --stack ${positionals[0]}`);
  const findings = diagnose(await survey(await loadTarget(values)));
  for (const finding of findings) console.log(printableLines(values.json ? JSON.stringify(finding) : format(finding)));
  const { fault = [], warning = [], ok = [] } = Object.groupBy(findings, ({ verdict }) => verdict);
  console.error(`\nFaults: ${fault.length}. Warnings: ${warning.length}. In order: ${ok.length}.`);
  return fault.length ? 1 : 0;
};

import { diagnose } from '../../../infra/doctor/diagnose.ts';
import type { Finding } from '../../../infra/doctor/finding.ts';
import { survey } from '../../../infra/doctor/survey.ts';
import { loadTarget } from '../../../pipeline/config/target.ts';
import { printableLines } from '../../text/terminal.ts';
import type { ExitCode, Values } from '../command.ts';
import { TARGET_OPTIONS } from '../operating/options.ts';

export const description = `\
Reads a deployment with your AWS credentials, and says what is wrong and how to mend it: the stacks, the cluster, its
users and topics, the functions, their triggers and the alerts. It changes nothing. Exit 1: it found a fault.`;

export const OPTIONS = {
  ...TARGET_OPTIONS,
  json: { help: 'One finding a line' },
} as const;

const format = ({ verdict, subject, message, fix }: Finding): string =>
  `${(verdict === 'fault' ? 'FAULT' : verdict).padEnd(9)}${subject}: ${message}${fix ? `\n${' '.repeat(9)}-> ${fix}` : ''}`;

export const run = async (values: Values<typeof OPTIONS>): Promise<ExitCode> => {
  const findings = diagnose(await survey(await loadTarget(values)));
  for (const finding of findings) console.log(printableLines(values.json ? JSON.stringify(finding) : format(finding)));
  const { fault = [], warning = [], ok = [] } = Object.groupBy(findings, ({ verdict }) => verdict);
  console.error(`\nFaults: ${fault.length}. Warnings: ${warning.length}. In order: ${ok.length}.`);
  return fault.length ? 1 : 0;
};

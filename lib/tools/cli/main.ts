import { pathToFileURL } from 'node:url';
import { OutageError, PermanentError, UsageError } from '../../core/errors.ts';
import { modulePath } from '../../core/paths.ts';
import { printableLines } from '../text/terminal.ts';
import type { Command } from './command.ts';

const SUMMARIES: Readonly<Record<string, string>> = {
  convert: 'Turn HL7 v2 messages into FHIR R4 bundles',
  match: 'Print which subscriptions match which resources',
  run: 'Send files through the whole pipeline on a local Kafka',
  dev: 'Start the local pipeline and its console, and stay up',
  init: 'Write a CDK app that deploys Wardwire',
  listen: 'Receive messages over MLLP',
  send: 'Send files to a running pipeline',
  subscriptions: 'Add, list, test, pause, resume or remove subscriptions',
  status: 'Show feeds, lag, errors and parked deliveries',
  trace: 'Follow a patient or a control id to each subscriber',
  patient: 'List the record numbers that could not be joined',
  tail: "Print a topic's newest records",
  errors: 'List or show what failed',
  replay: 'Send failed records back to the stage that failed',
  reprocess: 'Convert earlier messages again',
  'give-up': 'Send the records that a partition waits for to the error topic',
  console: 'Serve the console for a running pipeline',
  connection: "Print an outside Kafka client's properties",
  doctor: 'Say what is wrong with a deployed stack, and how to mend it',
};

const overview = `Usage: wardwire COMMAND [OPTIONS]

${Object.entries(SUMMARIES)
  .map(([name, summary]) => `  ${name.padEnd(15)}${summary}`)
  .join('\n')}

wardwire COMMAND --help gives a command's options.
Exit 0: all done. 1: some input was refused and the rest done. 2: wrong usage or settings.`;

const asksForHelp = (arg: string | undefined) => arg === '--help' || arg === '-h';

const main = async ([name, ...args]: string[]): Promise<number> => {
  if (asksForHelp(name) || name === 'help') {
    console.log(overview);
    return 0;
  }
  if (!name || !Object.hasOwn(SUMMARIES, name))
    throw new UsageError(`${name ? `there is no command "${name}"` : 'name a command'}\n\n${overview}`);
  // Loaded on demand, so that `convert` does not wait for the CDK.
  const command: Command = await import(pathToFileURL(modulePath(`lib/tools/cli/commands/${name}`)).href);
  if (!args.some(asksForHelp)) return command.run(args);
  console.log(command.help);
  return 0;
};

// A reader such as `head` has seen enough.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE') process.exit();
  throw error;
});

try {
  process.exitCode = await main(process.argv.slice(2));
} catch (error) {
  if (!(error instanceof UsageError || error instanceof OutageError || error instanceof PermanentError)) throw error;
  console.error(printableLines(`wardwire: ${error.message}`));
  process.exitCode = error instanceof UsageError ? 2 : 1;
}

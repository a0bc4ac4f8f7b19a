import { pathToFileURL } from 'node:url';
import { Command, CommanderError } from 'commander';
import { OutageError, PermanentError, UsageError } from '../../core/errors.ts';
import { modulePath } from '../../core/paths.ts';
import { printableLines } from '../text/terminal.ts';
import { configure } from './command.ts';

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

/** Commander quotes an unknown option with its value, which may be a secret or a record number. */
const reword = (error: string): string =>
  error.replace(/^(error: unknown option '[^=]*)=.*'/s, "$1=...'").replace(/^error:/, 'wardwire:');

const program = new Command('wardwire')
  .usage('COMMAND [options]')
  .enablePositionalOptions()
  .configureHelp({ helpWidth: 120, subcommandTerm: (command) => command.name() })
  .configureOutput({ outputError: (text, write) => write(printableLines(reword(text))) })
  .showHelpAfterError('--help gives the usage.')
  .addHelpText(
    'after',
    `
wardwire COMMAND --help gives a command's options.
Exit 0: all done. 1: some input was refused and the rest done. 2: wrong usage or settings.`,
  )
  .exitOverride();

const main = async (args: readonly string[]): Promise<void> => {
  const chosen = args.find((arg) => Object.hasOwn(SUMMARIES, arg));
  for (const [name, summary] of Object.entries(SUMMARIES)) {
    const command = program.command(name).summary(summary);
    // Only the chosen command is loaded, so that `convert` and `match` do not wait for Kafka, AWS or CDK code.
    if (name === chosen)
      configure(command, await import(pathToFileURL(modulePath(`lib/tools/cli/commands/${name}`)).href), args);
  }
  await program.parseAsync(args, { from: 'user' });
};

const exitCodeFor = (error: unknown): number => {
  // Commander has already printed the help, or what is wrong with the usage.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  if (!(error instanceof UsageError || error instanceof OutageError || error instanceof PermanentError)) throw error;
  console.error(printableLines(`wardwire: ${error.message}`));
  return error instanceof UsageError ? 2 : 1;
};

// A reader such as `head` has seen enough.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE') process.exit();
  throw error;
});

try {
  await main(process.argv.slice(2));
} catch (error) {
  process.exitCode = exitCodeFor(error);
}

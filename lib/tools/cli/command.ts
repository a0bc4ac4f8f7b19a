import { once } from 'node:events';
import { type Command, InvalidArgumentError, Option } from 'commander';

/** 0: all done. 1: some input was refused and the rest done. A `UsageError` gives 2. */
export type ExitCode = 0 | 1;

interface OptionSpec {
  readonly help: string;
  /** What its value is called in the help. Unset for a switch. */
  readonly value?: string;
  readonly short?: string;
  readonly default?: string;
  readonly isRepeatable?: true;
  /** Printed below the list of options. */
  readonly footnote?: string;
}

/** By long name, without the dashes. Parsing, the help and the type of the values all come from this. */
export type Options = Readonly<Record<string, OptionSpec>>;

export type Values<Table extends Options> = {
  readonly [Name in keyof Table]: Table[Name] extends { isRepeatable: true }
    ? string[] | undefined
    : Table[Name] extends { default: string }
      ? string
      : (Table[Name] extends { value: string } ? string : boolean) | undefined;
};

/** What each file of `commands/` exports. */
export interface CommandModule {
  /** In commander's notation, such as `[FILE...]`. A command reports a missing one itself, to say what it may be. */
  readonly operands?: string;
  /** Usage lines in place of commander's own, each without `wardwire NAME`. */
  readonly forms?: readonly string[];
  readonly description: string;
  readonly OPTIONS?: Options;
  run(values: object, operands: string[]): Promise<ExitCode>;
}

const toOption = (name: string, spec: OptionSpec, args: readonly string[]): Option => {
  const flags = `${spec.short ? `-${spec.short}, ` : ''}--${name}${spec.value ? ` <${spec.value}>` : ''}`;
  const option = new Option(flags, spec.isRepeatable ? `${spec.help}. May be repeated` : spec.help).default(
    spec.default,
    spec.default,
  );
  if (!spec.value) return option;
  return option.argParser((text, earlier: string | string[] = []) => {
    // Commander takes whatever follows as the value, so `--id --local` would lose `--local` and use a deployed stack.
    if (/^-./.test(text) && args.includes(text))
      throw new InvalidArgumentError(`Give it a value, or write --${name}=${text} if that is the value.`);
    return spec.isRepeatable ? [...earlier, text] : text;
  });
};

/** Gives `command` the operands, options, help and action of its module. `args` is the whole command line. */
export const configure = (command: Command, module: CommandModule, args: readonly string[]): void => {
  const { operands, forms, description, OPTIONS = {}, run } = module;
  const options = Object.entries(OPTIONS).map(([name, spec]) => toOption(name, spec, args));
  command.description(description);
  if (operands) command.arguments(operands);
  if (forms) command.usage(forms.join(`\n       wardwire ${command.name()} `));
  for (const option of options) command.addOption(option);
  for (const { footnote } of Object.values(OPTIONS)) if (footnote) command.addHelpText('after', `\n${footnote}`);
  command.action(async () => {
    const values = options.map((option) => [option.name(), command.getOptionValue(option.attributeName())]);
    process.exitCode = await run(Object.fromEntries(values), command.args);
  });
};

/** Resolves at Ctrl-C or a request to end. From this call on, the first of these no longer kills the process. */
export const untilInterrupted = (): Promise<unknown> =>
  Promise.race(['SIGINT', 'SIGTERM'].map((signal) => once(process, signal)));

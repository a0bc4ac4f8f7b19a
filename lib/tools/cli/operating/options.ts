import { UsageError } from '../../../core/errors.ts';

/** What every command that calls a running pipeline takes. Pass the values to `connect`. */
export const PIPELINE_OPTIONS = {
  stack: { type: 'string' },
  config: { type: 'string' },
  local: { type: 'boolean' },
  json: { type: 'boolean' },
} as const;

export const PIPELINE_HELP = `  --json            Print JSON
  --stack NAME      Use this deployed pipeline, with your AWS credentials
  --config FILE     Use the deployed pipeline that this file names
  --local           Use only a running \`wardwire dev\`

With none of the last three, it uses the stack that WARDWIRE_STACK names, else a running \`wardwire dev\`, else the stack
of wardwire.config.ts. That last one is changed only if you confirm it at a terminal, and --yes does not.`;

export const parseWholeNumber = (option: string, text: string, least: number, most: number): number => {
  const number = /^\d+$/.test(text) ? Number(text) : Number.NaN;
  if (number >= least && number <= most) return number;
  throw new UsageError(`--${option} takes a whole number from ${least} to ${most}`);
};

export const refuseExtra = ([extra]: readonly string[]): void => {
  if (extra !== undefined) throw new UsageError(`did not expect "${extra}". --help gives the usage`);
};

/** Refuses an option that belongs to another action, since passing over it would not do what was meant. */
export const refuseOptions = <Values extends object>(
  action: string,
  values: Values,
  names: readonly (keyof Values & string)[],
): void => {
  const given = names.find((name) => values[name] !== undefined);
  if (given) throw new UsageError(`--${given} does not go with ${action}`);
};

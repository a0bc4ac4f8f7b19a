import { UsageError } from '../../../core/errors.ts';

/** What every command that calls a running pipeline takes. Pass the values to `connect`. */
export const PIPELINE_OPTIONS = {
  json: { help: 'Print JSON' },
  stack: { value: 'NAME', help: 'Use this deployed pipeline, with your AWS credentials' },
  config: { value: 'FILE', help: 'Use the deployed pipeline that this file names' },
  local: {
    help: 'Use only a running `wardwire dev`',
    footnote: `Without --stack, --config or --local, it uses the stack that WARDWIRE_STACK names, else a running \`wardwire dev\`, else
the stack of wardwire.config.ts. That last one is changed only if you confirm it at a terminal, and --yes does not.`,
  },
} as const;

/** What a command takes that reads a deployment from AWS itself. Pass the values to `loadTarget`. */
export const TARGET_OPTIONS = {
  stack: {
    value: 'NAME',
    help: "The deployment's name (default: WARDWIRE_STACK, else the configuration's, else wardwire)",
  },
  config: { value: 'FILE', help: 'The configuration (default: wardwire.config.ts)' },
} as const;

/** Pass the values to `parsePeriod`. */
export const PERIOD_OPTIONS = {
  since: { value: 'TIME', help: 'From this time: an age (90s, 15m, 2h, 7d), a date, or a date and time' },
  until: { value: 'TIME', help: "Up to this time. Without an offset, a time is in this computer's zone" },
} as const;

export const parseWholeNumber = (option: string, text: string, least: number, most: number): number => {
  const number = /^\d+$/.test(text) ? Number(text) : Number.NaN;
  if (number >= least && number <= most) return number;
  throw new UsageError(`--${option} takes a whole number from ${least} to ${most}`);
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

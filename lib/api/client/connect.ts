import { UsageError } from '../../core/errors.ts';
import { type ApiClient, createClient } from './client.ts';
import { findDev } from './dev-endpoint.ts';

export interface Target {
  /** A deployed pipeline's stack. */
  readonly stack?: string | undefined;
  /** Only a running `wardwire dev` will do. */
  readonly local?: boolean | undefined;
  /** The configuration file that names the stack. */
  readonly config?: string | undefined;
}

export interface Connected extends ApiClient {
  /** Says which pipeline this is, as in "Sent to the local pipeline". */
  readonly name: string;
}

export interface Guarded extends Connected {
  /** `assumed` means a deployed stack that the user did not name. It refuses every change until `confirm` is called. */
  readonly kind: 'local' | 'named' | 'assumed';
  confirm(): void;
}

export const notNamed = ({ name }: Pick<Connected, 'name'>): UsageError =>
  new UsageError(
    `Nothing was changed. No \`wardwire dev\` was found, and ${name} is changed only when --stack, --config or ` +
      'WARDWIRE_STACK names it',
  );

const connectStack = async (target: Target, isNamed: boolean): Promise<Guarded> => {
  // Loaded on demand, so that a command against the local pipeline starts sooner.
  const { findStack, outputOf } = await import('../../runtime/aws/stacks.ts');
  const { loadTarget } = await import('../../pipeline/config/target.ts');
  const { name } = await loadTarget(target);
  const noDev = isNamed ? '' : 'no `wardwire dev` is running. ';
  const stack = await findStack(name).catch((error) => {
    throw new UsageError(noDev + error.message);
  });
  const url = outputOf(stack, 'ApiUrl');
  const region = stack?.StackId?.split(':')[3];
  if (!url || !region)
    throw new UsageError(`${noDev}This account and Region have no pipeline named ${name}. Name another with --stack`);
  let mayChange = isNamed;
  const beforeChange = () => {
    if (!mayChange) throw notNamed(pipeline);
  };
  const pipeline: Guarded = {
    ...createClient({ url, region }, beforeChange),
    name: `the stack ${name} in ${region}`,
    kind: isNamed ? 'named' : 'assumed',
    confirm() {
      mayChange = true;
    },
  };
  return pipeline;
};

/** The named stack; else a running `wardwire dev`; else the stack of `wardwire.config.ts`. */
export const connect = async (target: Target): Promise<Guarded> => {
  const hasOption = (target.stack ?? target.config) !== undefined;
  if (hasOption && target.local) throw new UsageError('--local cannot go with --stack or --config');
  // WARDWIRE_STACK wins over a running `dev`. Otherwise a command that had been reaching `dev` would silently switch to
  // the stack when `dev` stopped.
  const isNamed = hasOption || (!target.local && Boolean(process.env.WARDWIRE_STACK));
  const dev = isNamed ? undefined : findDev();
  if (dev) return { ...createClient(dev), name: 'the local pipeline', kind: 'local', confirm() {} };
  if (target.local) throw new UsageError('no `wardwire dev` is running. Start it in another terminal');
  return connectStack(target, isNamed);
};

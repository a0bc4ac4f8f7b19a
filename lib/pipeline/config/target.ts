import { type Deployment, resolveDeployment } from '../topology/deployment.ts';
import { loadConfig } from './load.ts';

export const TARGET_OPTIONS = { config: { type: 'string' }, stack: { type: 'string' } } as const;

export const TARGET_HELP = `  --stack NAME   The deployment's name (default: WARDWIRE_STACK, else the configuration's, else wardwire)
  --config FILE  The configuration (default: wardwire.config.ts)`;

export const loadTarget = async ({ config, stack }: { config?: string; stack?: string }): Promise<Deployment> => {
  const { deployment } = (await loadConfig(config)).config;
  const variable = (config === undefined && process.env.WARDWIRE_STACK) || undefined;
  return resolveDeployment({ ...deployment, name: stack ?? variable ?? deployment?.name });
};

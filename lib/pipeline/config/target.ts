import { type Deployment, resolveDeployment } from '../topology/deployment.ts';
import { loadConfig } from './load.ts';

/** The deployment that `--stack`, `--config` and WARDWIRE_STACK lead to. */
export const loadTarget = async ({ config, stack }: { config?: string; stack?: string }): Promise<Deployment> => {
  const { deployment } = (await loadConfig(config)).config;
  const variable = (config === undefined && process.env.WARDWIRE_STACK) || undefined;
  return resolveDeployment({ ...deployment, name: stack ?? variable ?? deployment?.name });
};

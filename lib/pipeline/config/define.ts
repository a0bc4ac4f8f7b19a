import type { ConversionConfig } from '../../convert/config.ts';
import type { SearchParameterConfig } from '../../search/custom.ts';
import type { ListenerConfig } from '../listener/config.ts';
import type { RoutesConfig } from '../routes/definition.ts';
import type { DeploymentConfig } from '../topology/deployment.ts';

/**
 * The default export of `wardwire.config.ts`.
 *
 * @example
 * const staging: WardwireConfig = { ...production, deployment: { name: 'staging', partitions: 3 } };
 */
export interface WardwireConfig extends ConversionConfig, RoutesConfig {
  readonly deployment?: DeploymentConfig;
  /** Deploys the MLLP listener. */
  readonly listener?: ListenerConfig;
  /** Parameters that criteria may use beside R4's, such as one on an extension. */
  readonly searchParameters?: readonly SearchParameterConfig[];
}

/**
 * Gives a configuration its type, so that an editor can check and complete it.
 *
 * @example
 * export default defineConfig({ feeds: { CORELAB: { timezone: 'America/Chicago' } } });
 */
export const defineConfig = (config: WardwireConfig): WardwireConfig => config;

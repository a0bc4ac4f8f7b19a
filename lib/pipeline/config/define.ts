import type { ConversionConfig } from '../../convert/config.ts';
import type { ListenerConfig } from '../listener/config.ts';
import type { RoutesConfig } from '../routes/config.ts';
import type { DeploymentConfig } from '../topology/deployment.ts';

/** The default export of `wardwire.config.ts`. */
export interface WardwireConfig extends ConversionConfig, RoutesConfig {
  readonly deployment?: DeploymentConfig;
  /** Deploys the MLLP listener. */
  readonly listener?: ListenerConfig;
}

export const defineConfig = (config: WardwireConfig): WardwireConfig => config;

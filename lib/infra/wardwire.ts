import { resolve } from 'node:path';
import { type App, Stage as CdkStage } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { compileFeeds } from '../convert/feeds.ts';
import { modulePath } from '../core/paths.ts';
import type { WardwireConfig } from '../pipeline/config/define.ts';
import type { LoadedConfig } from '../pipeline/config/load.ts';
import { checkDeployment, type DeploymentConfig } from '../pipeline/topology/deployment.ts';
import { faultsIn } from '../pipeline/topology/faults.ts';
import { BUILT_IN_FUNCTIONS } from '../pipeline/topology/stages.ts';
import { compileSearchParameters } from '../search/custom.ts';
import { Bundles } from './bundling/bundles.ts';
import { DataStack } from './data/stack.ts';
import { PipelineStack, type PipelineStackProps } from './pipeline/stack.ts';

/**
 * All that `loadConfig` returns, and what this environment adds to it.
 *
 * @example
 * addWardwire(app, { ...(await loadConfig()), deployment: { name: 'staging' }, tags: { team: 'integration' } });
 */
export interface WardwireProps
  extends Partial<LoadedConfig>,
    Pick<PipelineStackProps, 'extend' | 'env' | 'tags' | 'permissionsBoundary'> {
  /** Laid over the configuration's own, key by key: for a second environment, or values from other stacks. */
  readonly deployment?: DeploymentConfig;
}

/**
 * The two stacks of one environment: `data` has the state, and `pipeline` the functions.
 *
 * @example
 * const { data, pipeline } = addWardwire(app, await loadConfig());
 */
export interface WardwireStacks {
  readonly data: DataStack;
  readonly pipeline: PipelineStack;
}

/** Finds faults in the feeds that would pass the deployment, and fail only at the first record. */
const codeFaults = (config: WardwireConfig, file: string | undefined): string[] => {
  if (!file && (config.feeds || config.routes))
    return ['file: the functions get their feeds and routes from it. Pass all that loadConfig() returns'];
  try {
    compileFeeds(config, undefined, undefined);
    return [];
  } catch (error) {
    return faultsIn(error);
  }
};

/**
 * Adds one environment to a CDK app, as two stacks.
 *
 * @example
 * const app = new App();
 * addWardwire(app, await loadConfig());
 */
export const addWardwire = (scope: Construct, props: WardwireProps = {}): WardwireStacks => {
  const { config = {}, file, deployment: overrides, extend, ...stackProps } = props;
  const { deployment, faults } = checkDeployment({ ...config.deployment, ...overrides });
  faults.push(...codeFaults(config, file));
  const { outdir } = CdkStage.of(scope) ?? (scope as App);
  const searchParameters = compileSearchParameters(config.searchParameters);
  const bundles = new Bundles(
    { configFile: file, codeMapFiles: config.codeMapFiles, searchParameters },
    resolve(outdir, 'bundles'),
  );
  bundles.prepare(BUILT_IN_FUNCTIONS.map((name) => modulePath(`functions/${name}`)));
  const data = new DataStack(scope, deployment, bundles, stackProps);
  return {
    data,
    pipeline: new PipelineStack(scope, { config, deployment, data, bundles, faults }, { ...stackProps, extend }),
  };
};

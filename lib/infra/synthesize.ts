import { App } from 'aws-cdk-lib';
import { loadConfig } from '../pipeline/config/load.ts';
import type { DeploymentConfig } from '../pipeline/topology/deployment.ts';
import { addWardwire } from './wardwire.ts';

/**
 * The context is set here and not in `cdk.json`, so that the templates are the same with and without the CDK's command
 * line.
 */
const CONTEXT = {
  '@aws-cdk/core:validateAgainstDefaultRules': true,
  // The local runner finds each function's code by it.
  'aws:cdk:enable-asset-metadata': true,
};

export interface SynthesizeOptions {
  /** @default `wardwire.config.ts`, if the working directory has one */
  readonly configFile?: string | undefined;
  readonly outdir: string;
  /** Whether the CDK checks the templates against CloudFormation's schemas, which takes seconds. @default true */
  readonly validate?: boolean | undefined;
  /** Laid over the file's own, key by key. */
  readonly deployment?: DeploymentConfig | undefined;
  /** Sets aside the file's cluster and network, so that a local run never dials real brokers. */
  readonly newCluster?: boolean | undefined;
}

export interface SynthesizedStack {
  readonly stackName: string;
  readonly templateFile: string;
}

export const createApp = ({ outdir, validate = true }: SynthesizeOptions): App =>
  new App({
    outdir,
    context: CONTEXT,
    builtinCloudFormationValidation: validate,
    analyticsReporting: false,
    stackTraces: false,
  });

const onNewCluster = (deployment: DeploymentConfig): DeploymentConfig => ({
  ...deployment,
  cluster: { kind: 'new' },
  network: { kind: 'new' },
  topics: { ...deployment.topics, existing: [] },
});

/** Writes the templates and the bundled functions. It needs no AWS account. */
export const synthesize = async (
  options: SynthesizeOptions,
): Promise<Record<'data' | 'pipeline', SynthesizedStack>> => {
  const app = createApp(options);
  const loaded = await loadConfig(options.configFile);
  const asked = { ...loaded.config.deployment, ...options.deployment };
  const { data, pipeline } = addWardwire(app, {
    ...loaded,
    deployment: options.newCluster ? onNewCluster(asked) : asked,
  });
  const assembly = app.synth();
  const describe = ({ artifactId, stackName }: typeof data | typeof pipeline) => ({
    stackName,
    templateFile: assembly.getStackArtifact(artifactId).templateFullPath,
  });
  return { data: describe(data), pipeline: describe(pipeline) };
};
